import { Failure } from '../../model/failure.ts';
import { type Hazard, invalidField } from '../../model/hazard.ts';
import { remember } from '../../model/memo.ts';
import { type Declared, isTap, type Resource } from '../../model/resource.ts';
import type { Observed, ResourceFacet, Step } from '../../port/broker.ts';
import { misplaced } from '../../port/steps.ts';
import { readExchange } from './exchange.ts';
import { type Management, type Path, whyNotAddressable } from './management.ts';
import type { RabbitNode } from './node.ts';
import { observeBinding, preflightBinding, type Reader } from './routing/exchange-binding.ts';
import { isRabbitRouting, type RabbitRouting } from './routing/model.ts';
import { observePolicy, preflightPolicy } from './routing/policy.ts';
import { applyTapStep, type TapParts } from './taps/apply.ts';
import { validateTap } from './taps/hazards.ts';
import { observeTaps } from './taps/observe.ts';
import { clusterHazards } from './taps/offline.ts';
import { rightsHazards } from './taps/rights.ts';
import { switchTracing } from './taps/tracing.ts';

function validateRouting({ kind, spec }: RabbitRouting): Hazard[] {
  if (kind === 'EXCHANGE_BINDING' && spec.routingKey.includes('~') && Object.keys(spec.arguments).length > 0) {
    const message =
      'With arguments, a key must not hold `~`: the management API could then no longer list or delete bindings there.';
    return [invalidField('UNSAFE_NAME', 'routingKey', message)];
  }
  const names =
    kind === 'POLICY'
      ? { vhost: spec.vhost, name: spec.policy }
      : { vhost: spec.vhost, source: spec.source, destination: spec.destination };
  return Object.entries(names).flatMap(([field, name]) => {
    const isDefault = kind !== 'POLICY' && field !== 'vhost' && name === 'amq.default';
    const why = isDefault ? 'The default exchange cannot be bound.' : whyNotAddressable(name);
    return why
      ? invalidField('UNSAFE_NAME', field, `${JSON.stringify(name)} cannot be used as \`${field}\`. ${why}`)
      : [];
  });
}

/** Reads each path once. */
function readerOf(management: Management): Reader {
  const get = remember((path: string) => management.get(JSON.parse(path) as Path));
  const exchange = remember((vhost: string) => remember((name: string) => readExchange(management, vhost, name)));
  return { get: (path) => get(JSON.stringify(path)) as never, exchange: (vhost, name) => exchange(vhost)(name) };
}

async function observedOf(read: Reader, resource: Declared): Promise<Observed> {
  if (!isRabbitRouting(resource)) return { wanted: [], found: [], hazards: [misplaced(resource)] };
  if (resource.kind === 'EXCHANGE_BINDING') return observeBinding(read, resource);
  return observePolicy(resource, await read.get(['policies', resource.spec.vhost]));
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

/** Taps, exchange bindings and policies as the reconciler sees them. */
export function rabbitResources(named: (node: string) => RabbitNode, on: (node: string) => TapParts): ResourceFacet {
  async function preflight(node: string, resource: Resource): Promise<Hazard[]> {
    const { management, installationId } = on(node);
    if (resource.kind === 'EXCHANGE_BINDING') return preflightBinding(readerOf(management), resource);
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
      const read = readerOf(named(node).management);
      const declared = resources.filter((resource) => !isTap(resource));
      const [observation, byResource] = await Promise.all([
        observeTaps(on(node), resources.filter(isTap)),
        Promise.all(
          declared.map(async (resource) => [resource.id, await observedOf(read, resource).catch(unread)] as const),
        ),
      ]);
      return { ...observation, byResource: new Map([...observation.byResource, ...byResource]) };
    },
    apply(node, step) {
      const { kind } = step.object;
      if (kind === 'POLICY' || kind === 'EXCHANGE_BINDING') return write(named(node).management, step);
      return kind === 'TRACING' ? switchTracing(on(node), step) : applyTapStep(on(node), step);
    },
  };
}
