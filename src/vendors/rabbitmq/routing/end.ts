import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'lossless-json';
import { Failure, messageOf } from '../../../model/failure.ts';
import { type Hazard, type HazardCode, hazard, unaccepted } from '../../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { BrokerObject, Observed, Step } from '../../../port/broker.ts';
import { differingKeys } from '../../../port/steps.ts';
import type { Management } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import { remove } from '../taps/apply.ts';
import { bindingsOf, describeEnd, type End, isTaps, lossesOf, pathOf } from './losses.ts';
import type { ExchangeDefinition, OwnedEnd, QueueDefinition } from './model.ts';
import { type VhostReader, vhostReader } from './reader.ts';
import { bindingPath, declarationOf, exchangeOf, queueOf } from './rows.ts';

// Exchanges and queues. The broker changes neither: another declaration is refused, or answered with success and ignored.

/**
 * The lists of accepted hazards that came with a caller's request. A record that is read from the store has another
 * list, so what was once accepted lets no repair, and no undoing of a later install, delete what is there now.
 */
const justAccepted = new WeakSet<HazardCode[]>();

const RECREATED = { EXCHANGE: 'EXCHANGE_RECREATED', RABBITMQ_QUEUE: 'QUEUE_RECREATED' } as const;

function endOf({ kind, spec: { vhost, name } }: OwnedEnd): End {
  return { kind, vhost, name };
}

/** Its payload is the vhost, the name, the declaration, and the hazards that deleting it may have. */
function asObject(resource: OwnedEnd, definition: ExchangeDefinition | QueueDefinition): BrokerObject {
  const { kind, intent, acceptedHazards } = resource;
  const { vhost, name, type, durable, autoDelete } = definition;
  const args = Object.entries(definition.arguments).map(([key, value]) => [`arguments.${key}`, value]);
  const internal = 'internal' in definition && { internal: definition.internal };
  const accepted = intent !== 'present' || justAccepted.has(acceptedHazards) ? acceptedHazards : [];
  return {
    kind,
    name: resource.name,
    stage: 0,
    spec: { type, durable, autoDelete, ...internal, ...Object.fromEntries(args) },
    payload: [vhost, name, JSON.stringify(declarationOf(definition)), ...accepted],
  };
}

async function objectsOf(read: VhostReader, resource: OwnedEnd): Promise<[BrokerObject, BrokerObject | null]> {
  const { vhost, name } = resource.spec;
  if (resource.kind === 'EXCHANGE') {
    const row = await read.exchange(name);
    return [asObject(resource, resource.spec), row && asObject(resource, exchangeOf(vhost, row))];
  }
  const row = await read.queue(name);
  if (!row) return [asObject(resource, resource.spec), null];
  const running = queueOf(vhost, row);
  const found = asObject(resource, running);
  if (row.exclusive) found.spec.exclusive = true;
  return [asObject(resource, { ...resource.spec, type: resource.spec.type ?? running.type }), found];
}

export async function observeEnd(read: VhostReader, resource: OwnedEnd): Promise<Observed> {
  const [wanted, found] = await objectsOf(read, resource);
  if (!found) return { wanted: [wanted], found: [], hazards: await read.absence() };
  if (isDeepStrictEqual(wanted.spec, found.spec)) return { wanted: [wanted], found: [found], hazards: [] };
  const message = `${describeEnd(endOf(resource))} differs in ${differingKeys(wanted, found).join(', ')}, which RabbitMQ cannot change. It has to be deleted and made anew. That drops its bindings, and until Tapline has put them back, what is sent to it is lost. Clients that declare it the old way are then refused.`;
  // One that went missing and came back otherwise is somebody else's.
  return {
    wanted: [wanted],
    found: [{ ...found, anchor: 'other' }],
    hazards: [hazard('HARMFUL', RECREATED[resource.kind], message)],
  };
}

/** Its bindings are put back, so those are no loss; but an auto-delete source would be gone by then. */
async function lossesOfRemaking(node: RabbitNode, end: End): Promise<Hazard[]> {
  return (await lossesOf(node, end)).flatMap(({ heldBy: _, ...loss }) => {
    if (loss.code === 'BINDINGS_LOST') return [];
    return loss.code === 'AUTO_DELETE_SOURCE' ? { ...loss, severity: 'BLOCKING' } : loss;
  });
}

export async function preflightEnd(node: RabbitNode, resource: OwnedEnd): Promise<Hazard[]> {
  if (resource.intent !== 'present') return lossesOf(node, endOf(resource));
  justAccepted.add(resource.acceptedHazards);
  const [wanted, found] = await objectsOf(vhostReader(node.management, resource.spec.vhost), resource);
  return found && !isDeepStrictEqual(wanted.spec, found.spec) ? lossesOfRemaking(node, endOf(resource)) : [];
}

async function declare(management: Management, end: End, body: string): Promise<void> {
  await management.call({ method: 'PUT', path: pathOf(end), body });
}

/** `losses` are as of now: a removal may have been recorded long ago, while the broker could not be asked. */
async function destroy(
  management: Management,
  end: End,
  found: BrokerObject,
  losses: Hazard[],
  accepted: HazardCode[],
): Promise<void> {
  const open = unaccepted(losses, accepted);
  if (open.length > 0) {
    const [why, codes] = [open.map(({ message }) => message).join(' '), open.map(({ code }) => code).join(', ')];
    throw new Failure('REFUSED', `${why} So it is kept. To go ahead anyway, ask again with acceptHazards: [${codes}].`);
  }
  // These close the moment since the count. They overlook unacknowledged messages, and other types of queue take neither.
  const conditions: [string, HazardCode][] = [];
  if (end.kind === 'EXCHANGE') conditions.push(['if-unused', 'EXCHANGE_IN_USE']);
  else if (found.spec.type === 'CLASSIC') conditions.push(['if-empty', 'MESSAGES_LOST'], ['if-unused', 'QUEUE_IN_USE']);
  const query = conditions.filter(([, code]) => !accepted.includes(code)).map(([name]) => [name, 'true']);
  await remove(management, { path: pathOf(end), query: Object.fromEntries(query) });
}

async function remake(
  node: RabbitNode,
  end: End,
  found: BrokerObject,
  body: string,
  accepted: HazardCode[],
): Promise<void> {
  const { management } = node;
  if (!accepted.includes(RECREATED[end.kind])) {
    const message = `${describeEnd(end)} would have to be made anew, which Tapline never does by itself. Install it again, and accept ${RECREATED[end.kind]}.`;
    throw new Failure('REFUSED', message);
  }
  // Only a declaration tells whether the broker takes it, and after the deletion that would be too late.
  const trial = { ...end, name: `${RESERVED_PREFIX}trial.${randomUUID()}` };
  await declare(management, trial, body);
  await remove(management, { path: pathOf(trial) });

  // A tap binds itself again, and reports the gap.
  const bindings = (await bindingsOf(management, end, 'getExact')).filter((row) => !isTaps(row));
  await destroy(management, end, found, await lossesOfRemaking(node, end), accepted);
  const left = new Set(bindings);
  try {
    await declare(management, end, body);
    for (const row of bindings) {
      const kind = row.destination_type === 'queue' ? 'QUEUE_BINDING' : 'EXCHANGE_BINDING';
      const binding = stringify({ routing_key: row.routing_key, arguments: row.arguments }) as string;
      await management.call({ method: 'POST', path: bindingPath(kind, { ...row, vhost: end.vhost }), body: binding });
      left.delete(row);
    }
  } catch (cause) {
    const names = [...left].map(
      (row) => `${row.source} to ${row.destination} with key ${JSON.stringify(row.routing_key)}`,
    );
    const lost = `${describeEnd(end)} was deleted, and ${left.size} of its bindings are not back: ${names.slice(0, 20).join('; ')}.`;
    throw new Failure('REFUSED', `${messageOf(cause)} ${lost}`, { cause });
  }
}

export async function writeEnd(node: RabbitNode, step: Step): Promise<void> {
  const [vhost = '', name = '', body = '', ...codes] = step.object.payload ?? [];
  const [end, accepted] = [{ kind: step.object.kind, vhost, name } as End, codes as HazardCode[]];
  if (step.action === 'create') return declare(node.management, end, body);
  if (step.action === 'update') return remake(node, end, step.found, body, accepted);
  return destroy(node.management, end, step.object, await lossesOf(node, end), accepted);
}
