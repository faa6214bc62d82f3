import { continued, Failure } from '../../../model/failure.ts';
import { type Hazard, type HazardCode, hazard } from '../../../model/hazard.ts';
import { counted } from '../../../model/plural.ts';
import type { BrokerObject, Observed, Step } from '../../../port/broker.ts';
import type { RoutingType } from '../inventory/model.ts';
import type { QueueRow } from '../inventory/queues.ts';
import type { ArtemisNode } from '../node.ts';
import { Survey } from '../survey.ts';
import { awaited, type OwnedQueue, type QueueDefinition } from './model.ts';
import { lostMessages, queueRemovalHazards, requireCovered } from './removal.ts';

/**
 * `updateQueue` answers success and ignores the first three. It does change the routing type, but the queue's MBean
 * keeps the old one in its name, so that nothing finds it. A filter that it changes or clears is back after a restart.
 */
const FIXED = ['address', 'durable', 'lastValueKey', 'routingType', 'filter'] as const;
const STOCK_LAST_VALUE_KEY = '_AMQ_LVQ_NAME';

/**
 * The queues, by node and id, that an install's check has seen. A record keeps its accepted hazards, but making a
 * queue anew is accepted for one call only. So the key is that call's own list: a record that is read from the store,
 * for a repair or to undo a failed install, has another.
 */
const checked = new WeakMap<readonly HazardCode[], Set<string>>();

/** From a row of the broker's list, whose values are text, or from a backup. */
export function queueDefinition(row: Record<keyof QueueDefinition | 'lastValue', unknown>): QueueDefinition {
  const limit = (value: unknown): number | null => (Number(value) < 0 ? null : Number(value));
  const flag = (value: unknown): boolean => String(value) === 'true';
  const text = (value: unknown): string | null => (value ? String(value) : null);
  return {
    address: String(row.address),
    routingType: row.routingType as RoutingType,
    durable: flag(row.durable),
    filter: text(row.filter),
    maxConsumers: limit(row.maxConsumers),
    ringSize: limit(row.ringSize),
    exclusive: flag(row.exclusive),
    lastValueKey: text(row.lastValueKey) ?? (flag(row.lastValue) ? STOCK_LAST_VALUE_KEY : null),
    purgeOnNoConsumers: flag(row.purgeOnNoConsumers),
    enabled: flag(row.enabled),
  };
}

/** The attributes of `<queue>`, which the JSON of `createQueue` has too. */
export function queueAttributes(name: string, queue: QueueDefinition): Record<string, string | number | boolean> {
  return {
    name,
    'max-consumers': queue.maxConsumers ?? -1,
    'ring-size': queue.ringSize ?? -1,
    exclusive: queue.exclusive,
    'last-value': queue.lastValueKey !== null,
    ...(queue.lastValueKey !== null && { 'last-value-key': queue.lastValueKey }),
    'purge-on-no-consumers': queue.purgeOnNoConsumers,
    enabled: queue.enabled,
  };
}

/** Always all of it: an update erases a filter that it is not given, and a new queue takes its address's defaults. */
function queueJson(name: string, queue: QueueDefinition): string {
  return JSON.stringify({
    'last-value-key': '',
    ...queueAttributes(name, queue),
    address: queue.address,
    'routing-type': queue.routingType,
    durable: queue.durable,
    'filter-string': queue.filter ?? '',
    'auto-create-address': true,
    'auto-delete': false,
  });
}

function fixedChanges(wanted: Partial<QueueDefinition>, found: Partial<QueueDefinition>): string[] {
  return FIXED.filter((key) => wanted[key] !== found[key]);
}

async function recreationHazards(survey: Survey, row: QueueRow, fixed: readonly string[]): Promise<Hazard[]> {
  const cause = `The broker cannot change ${fixed.join(', ')} of the queue ${JSON.stringify(row.name)} in place`;
  const [bridge] = await survey.bridgesFrom(row.name);
  if (bridge) {
    const message = `${cause}, and the bridge ${JSON.stringify(bridge.name)} reads it. Remove the bridge first.`;
    return [hazard('BLOCKING', 'QUEUE_RECREATED', message)];
  }
  const pause = row.paused === 'true' ? ' The new queue is not paused.' : '';
  const message = `${cause}, so it has to be deleted and made anew. It has ${counted(BigInt(row.messageCount), 'message')} and ${counted(BigInt(row.consumerCount), 'consumer')}. What is sent in that moment does not reach it.${pause}`;
  return [hazard('HARMFUL', 'QUEUE_RECREATED', message), ...lostMessages(row)];
}

async function changeHazards(survey: Survey, wanted: QueueDefinition, row: QueueRow): Promise<Hazard[]> {
  const found = queueDefinition(row);
  const fixed = fixedChanges(wanted, found);
  if (fixed.length > 0) return recreationHazards(survey, row, fixed);
  const narrowed = [
    (wanted.ringSize ?? Infinity) < (found.ringSize ?? Infinity) && 'ringSize',
    wanted.purgeOnNoConsumers && !found.purgeOnNoConsumers && 'purgeOnNoConsumers',
    !wanted.enabled && found.enabled && 'enabled',
  ].filter(Boolean);
  const message = `With this ${narrowed.join(', ')}, the queue ${JSON.stringify(row.name)} can drop messages that it keeps now.`;
  return narrowed.length > 0 ? [hazard('HARMFUL', 'QUEUE_DROPS_MESSAGES', message)] : [];
}

/** What it does to its address to gain this queue. */
async function arrivalHazards(survey: Survey, { name, spec }: OwnedQueue): Promise<Hazard[]> {
  const [address, diverts] = await Promise.all([survey.address(spec.address), survey.diverts()]);
  const hazards: Hazard[] = [];
  if (diverts.named(name)) {
    const message = `A divert is named ${JSON.stringify(name)}, and queues share their names with diverts. Choose another name.`;
    hazards.push(hazard('BLOCKING', 'NAME_TAKEN', message));
  }
  if (address && !address.RoutingTypes.includes(spec.routingType)) {
    const message = `The address ${JSON.stringify(spec.address)} is not ${spec.routingType}. It would gain that routing type, which can change where its producers' messages go. Check \`routingType\`, or give the address that type first.`;
    const awaits = awaited.address(spec.address, spec.routingType);
    hazards.push({ ...hazard('HARMFUL', 'ROUTING_TYPE_ADDED', message), awaits });
  }
  return hazards;
}

export async function observeQueue(survey: Survey, resource: OwnedQueue): Promise<Observed> {
  const { name, acceptedHazards } = resource;
  const { onDrift: _, ...wanted } = resource.spec;
  const row = await survey.queue(name);
  const object = (queue: QueueDefinition, payload: string[]): BrokerObject => ({
    kind: 'ARTEMIS_QUEUE',
    name,
    stage: 0,
    spec: { ...queue },
    anchor: queue.address,
    payload,
  });
  const isChecked = checked.get(acceptedHazards)?.has(`${survey.node.name} ${row?.id}`);
  const accepted = acceptedHazards.filter((code) => isChecked || code !== 'QUEUE_RECREATED');
  const isInPlace = row?.address === wanted.address && row.routingType === wanted.routingType;
  return {
    wanted: [object(wanted, [queueJson(name, wanted)])],
    found: row ? [object(queueDefinition(row), accepted)] : [],
    hazards: [
      ...(row ? await changeHazards(survey, wanted, row) : []),
      ...(isInPlace ? [] : await arrivalHazards(survey, resource)),
    ],
  };
}

export async function preflightQueue(survey: Survey, { name, spec, acceptedHazards }: OwnedQueue): Promise<Hazard[]> {
  const row = await survey.queue(name);
  if (row)
    checked.set(acceptedHazards, new Set([...(checked.get(acceptedHazards) ?? []), `${survey.node.name} ${row.id}`]));
  if (row?.temporary === 'true') {
    const message = `${JSON.stringify(name)} is a client's temporary queue. Choose another name.`;
    return [hazard('BLOCKING', 'NAME_TAKEN', message)];
  }
  if (spec.routingType !== 'ANYCAST' || (row?.address === spec.address && row.routingType === 'ANYCAST')) return [];
  const others = (await survey.queuesOn(spec.address)).filter(({ routingType }) => routingType === 'ANYCAST');
  const message = `The address ${JSON.stringify(spec.address)} has ${counted(others.length, 'anycast queue')}, and this one takes its share of the messages.`;
  return others.length > 0 ? [hazard('NOTICE', 'TAKES_FROM_CONSUMERS', message)] : [];
}

async function recreate(node: ArtemisNode, object: BrokerObject, found: BrokerObject): Promise<void> {
  const survey = new Survey(node);
  const row = await survey.queue(object.name);
  if (row) {
    requireCovered(await recreationHazards(survey, row, fixedChanges(object.spec, found.spec)), found.payload ?? []);
    await node.write('destroyQueue', object.name, true, false);
  }
  await node.write('createQueue', ...(object.payload ?? [])).catch((error: unknown) => {
    throw error instanceof Failure ? continued(error, 'The old queue had been deleted, with all that it held.') : error;
  });
}

export async function applyQueue(node: ArtemisNode, step: Step): Promise<void> {
  const { name, spec, payload = [] } = step.object;
  if (step.action === 'update' && fixedChanges(spec, step.found.spec).length > 0)
    return recreate(node, step.object, step.found);
  if (step.action !== 'remove') return node.write(`${step.action}Queue`, ...payload);
  requireCovered(await queueRemovalHazards(new Survey(node), name), payload);
  // The address stays: a tap, a divert or a record may need it.
  return node.write('destroyQueue', name, payload.includes('QUEUE_IN_USE'), false);
}
