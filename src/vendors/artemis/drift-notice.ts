import { isTap, type Resource } from '../../model/resource.ts';
import { isRouting } from './routing/model.ts';

export function driftNotice(resource: Resource): string {
  const isRepaired = isTap(resource) || resource.spec.onDrift === 'REPAIR';
  if (resource.status.hazards.some(({ code }) => code === 'NO_PERSISTENCE')) {
    const reaction = isRepaired ? 'a running gateway puts it back' : 'that shows as drift';
    return `is on a broker without persistence, which keeps only its broker.xml over a restart or reload. If the broker loses it, ${reaction}. It is Tapline's until it is removed.`;
  }
  const remedy = isTap(resource)
    ? 'A running gateway puts it on such a broker again.'
    : `To hand it over, add its \`brokerXml\` to that file${isRouting(resource) ? ', or use its `brokerProperties`,' : ''} and release it.`;
  if (resource.kind === 'ARTEMIS_QUEUE' && !resource.spec.durable)
    return `is not durable, so the broker loses it at a restart, and ${isRepaired ? 'a running gateway makes it again' : 'that shows as drift'}. ${remedy}`;
  return `outlives broker restarts, and stays until it is removed. Unless your broker.xml has it, a broker built from that file will lack it. ${remedy}`;
}
