import { type Hazard, invalidField } from '../../model/hazard.ts';
import type { Resource } from '../../model/resource.ts';
import { indexBy } from '../../queues/listing/index-by.ts';
import type { OwnedDivert } from './routing/model.ts';

/** The certain contradictions among resources that are installed together. A preflight finds the rest, one by one. */
export function conflictsAmong(resources: readonly Resource[]): Hazard[][] {
  const addresses = new Map(resources.flatMap((each) => (each.kind === 'ADDRESS' ? [[each.name, each.spec]] : [])));
  const unfiltered = resources.filter((each): each is OwnedDivert => each.kind === 'DIVERT' && !each.spec.filter);
  const divertsFrom = indexBy(unfiltered, ({ spec }) => [spec.address]);

  function leadsBack({ spec }: OwnedDivert): boolean {
    const reached = new Set([spec.forwardingAddress]);
    for (const address of reached) for (const next of divertsFrom(address)) reached.add(next.spec.forwardingAddress);
    return reached.has(spec.address);
  }

  return resources.map((resource): Hazard[] => {
    if (resource.kind === 'DIVERT' && !resource.spec.filter && leadsBack(resource)) {
      const message = "The file's diverts would lead its messages back to its source, without end.";
      return [invalidField('DIVERT_LOOP', 'forwardingAddress', message)];
    }
    if (resource.kind === 'ARTEMIS_QUEUE') {
      const { address, routingType } = resource.spec;
      const message = `It is ${routingType}, and the file does not give its address that routing type.`;
      if (addresses.get(address)?.routingTypes.includes(routingType) === false)
        return [invalidField('ROUTING_TYPE_ADDED', 'routingType', message)];
    }
    if (resource.kind === 'TAP') {
      const taker = divertsFrom(resource.spec.source.artemis?.address ?? '').find(({ spec }) => spec.exclusive);
      const message = `The file's exclusive divert ${JSON.stringify(taker?.name)} would take every message before the tap sees it.`;
      if (taker) return [invalidField('EXCLUSIVE_DIVERT', 'source', message)];
    }
    return [];
  });
}
