import { Failure } from '../../model/failure.ts';
import type { Hazard } from '../../model/hazard.ts';
import { isTap, type Resource } from '../../model/resource.ts';
import type { Observed, ResourceFacet, Step } from '../../port/broker.ts';
import { misplaced } from '../../port/steps.ts';
import type { Management } from './management.ts';
import type { RabbitNode } from './node.ts';
import { listAdoptable, readRunning } from './routing/adoptable.ts';
import { observeBinding, preflightBinding } from './routing/binding.ts';
import { observeEnd, preflightEnd, writeEnd } from './routing/end.ts';
import { isBinding, isEnd, isRabbitRouting } from './routing/model.ts';
import { observePolicy, preflightPolicy } from './routing/policy.ts';
import { readersFor, type VhostReader } from './routing/reader.ts';
import { validateRouting } from './routing/validate.ts';
import { applyTapStep, type TapParts } from './taps/apply.ts';
import { validateTap } from './taps/hazards.ts';
import { observeTaps } from './taps/observe.ts';
import { clusterHazards } from './taps/offline.ts';
import { rightsHazards } from './taps/rights.ts';
import { switchTracing } from './taps/tracing.ts';

async function observedOf(readerOf: (vhost: string) => VhostReader, resource: Resource): Promise<Observed> {
  if (!isRabbitRouting(resource)) return { wanted: [], found: [], hazards: [misplaced(resource)] };
  const read = readerOf(resource.spec.vhost);
  if (isBinding(resource)) return observeBinding(read, resource);
  return isEnd(resource) ? observeEnd(read, resource) : observePolicy(read, resource);
}

/** A vhost or exchange that the broker will not show must not hide the others. */
function unread(failure: unknown): Observed {
  if (!(failure instanceof Failure) || failure.code === 'BROKER_UNREACHABLE') throw failure;
  return { wanted: [], found: [], hazards: [], failure };
}

/** A payload is a path, and then a body or a binding's key. */
async function write(management: Management, { action, object: { kind, payload = [] } }: Step): Promise<void> {
  const path = kind === 'POLICY' ? ['policies', ...payload.slice(0, -1)] : payload.slice(0, -1);
  const last = payload.at(-1) ?? '';
  if (action === 'remove')
    await management.call({ method: 'DELETE', path: kind === 'POLICY' ? path : [...path, last] });
  else await management.call({ method: kind === 'POLICY' ? 'PUT' : 'POST', path, body: last });
}

/** Taps, exchanges, queues, bindings and policies as the reconciler sees them. */
export function rabbitResources(named: (node: string) => RabbitNode, on: (node: string) => TapParts): ResourceFacet {
  async function preflight(node: string, resource: Resource): Promise<Hazard[]> {
    const { management, installationId } = on(node);
    if (isBinding(resource)) return preflightBinding(management, resource);
    if (isEnd(resource)) return preflightEnd(named(node), resource);
    if (resource.kind === 'POLICY') return preflightPolicy(management, resource);
    if (!isTap(resource) || resource.intent !== 'present') return [];
    // No publisher waits for the firehose, so none is nacked.
    const ofCluster = resource.spec.source.rabbitmq?.exchange === '' ? [] : clusterHazards(management);
    return (await Promise.all([rightsHazards(named(node), installationId, resource), ofCluster])).flat();
  }

  return {
    validate(resource) {
      if (isTap(resource)) return validateTap(resource.spec);
      return isRabbitRouting(resource) ? validateRouting(resource) : [misplaced(resource)];
    },
    preflight,
    async observe(node, resources) {
      const read = readersFor(named(node).management, resources.filter(isRabbitRouting));
      const declared = resources.filter((resource) => !isTap(resource));
      const [observation, byResource] = await Promise.all([
        observeTaps(on(node), resources.filter(isTap)),
        Promise.all(
          declared.map(async (resource) => [resource.id, await observedOf(read, resource).catch(unread)] as const),
        ),
      ]);
      return { ...observation, byResource: new Map([...observation.byResource, ...byResource]) };
    },
    running: (node, which) => readRunning(named(node).management, which),
    adoptable: (node) => listAdoptable(named(node).management),
    apply(node, step) {
      const { kind, payload } = step.object;
      if (kind === 'POLICY' || kind === 'EXCHANGE_BINDING' || kind === 'QUEUE_BINDING')
        return write(named(node).management, step);
      // A tap's own exchange has no payload.
      if (kind === 'RABBITMQ_QUEUE' || (kind === 'EXCHANGE' && payload)) return writeEnd(named(node), step);
      return kind === 'TRACING' ? switchTracing(on(node), step) : applyTapStep(on(node), step);
    },
  };
}
