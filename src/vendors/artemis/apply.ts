import { Failure, messageOf } from '../../model/failure.ts';
import { pause } from '../../model/waiting.ts';
import type { BrokerObject, Step } from '../../port/broker.ts';
import { differingKeys } from '../../port/steps.ts';
import type { Dialect } from './dialect.ts';
import { requireReadable } from './drain/link.ts';
import { exec, read } from './jolokia/protocol.ts';
import type { ArtemisNode } from './node.ts';
import { addAddressSettings, addSecuritySettings, createDivert } from './writes.ts';

/** What `updateQueue` cannot change. */
const FIXED_IN_QUEUE = ['routingType', 'durable', 'lastValue', 'lastValueKey'];
const EMPTYING_MS = 5000;

function queueJson({ name, spec }: BrokerObject): string {
  return JSON.stringify({
    name,
    address: spec.address,
    'routing-type': spec.routingType,
    durable: spec.durable,
    'ring-size': spec.ringSize,
    'max-consumers': spec.maxConsumers,
    'purge-on-no-consumers': spec.purgeOnNoConsumers,
    'last-value': spec.lastValue,
    'last-value-key': '',
    exclusive: spec.exclusive,
    'group-buckets': spec.groupBuckets,
    'group-rebalance': spec.groupRebalance,
    enabled: spec.enabled,
    'filter-string': '',
    'auto-create-address': false,
    'auto-delete': false,
    'non-destructive': false,
    'consumers-before-dispatch': 0,
  });
}

/** No broker tells all of a user's roles, so `tapRole` is tried out on the new buffer, before anything feeds it. */
async function createBuffer(node: ArtemisNode, queue: BrokerObject): Promise<void> {
  await node.write('createQueue', queueJson(queue));
  await requireReadable(node.amqp, `${queue.spec.address}::${queue.name}`);
}

function create(node: ArtemisNode, object: BrokerObject): Promise<void> {
  const { payload = [] } = object;
  switch (object.kind) {
    case 'ADDRESS_SETTING':
      return addAddressSettings(node, object.name, payload[0] as string);
    case 'SECURITY_SETTING':
      return addSecuritySettings(node, object.name, payload);
    case 'ADDRESS':
      return node.write('createAddress', object.name, ...payload);
    case 'QUEUE':
      return createBuffer(node, object);
    case 'DIVERT':
      return createDivert(node, payload[0] as string);
    default:
      throw new Failure('UNSUPPORTED', 'Artemis has no objects of this kind.');
  }
}

/**
 * After its source is deleted by force, Artemis 2.57 still lists a divert but has no binding to destroy.
 * Creating it again gives it one.
 */
async function removeDivert(node: ArtemisNode, divert: BrokerObject): Promise<void> {
  try {
    await node.write('destroyDivert', divert.name);
  } catch (error) {
    if (!messageOf(error).includes('AMQ229012')) throw error;
    if (divert.spec.isBound) return;
    await create(node, divert);
    await node.write('destroyDivert', divert.name);
  }
}

function remove(node: ArtemisNode, object: BrokerObject): Promise<void> {
  const { kind, name } = object;
  switch (kind) {
    case 'ADDRESS_SETTING':
      return node.write('removeAddressSettings', name);
    case 'SECURITY_SETTING':
      return node.write('removeSecuritySettings', name);
    case 'ADDRESS':
      return node.write('deleteAddress', name, true);
    case 'QUEUE':
      return node.write('destroyQueue', name, !object.sparesConsumers);
    case 'DIVERT':
      return removeDivert(node, object);
    default:
      throw new Failure('UNSUPPORTED', 'Artemis has no objects of this kind.');
  }
}

/** The changes to a divert that `updateDivert` cannot make. */
export function fixedChanges(divert: BrokerObject, found: BrokerObject, { takesDivertJson }: Dialect): string[] {
  const updatable = takesDivertJson ? ['filter', 'forwardingAddress', 'routingType'] : [];
  return differingKeys(divert, found).filter((key) => !updatable.includes(key));
}

/** Gives capture a moment with the copies of a buffer that has to be made anew. A gap covers any that are left. */
async function letEmpty(node: ArtemisNode, { name, spec }: BrokerObject): Promise<void> {
  const queue = { name, address: String(spec.address), routingType: String(spec.routingType) };
  for (const deadline = Date.now() + EMPTYING_MS; Date.now() < deadline; await pause(50)) {
    const { answers } = await node.query((mbeans) => ({ held: read(mbeans.queue(queue), 'MessageCount') }));
    if (!answers.held.optional<number>()) return;
  }
}

async function update(node: ArtemisNode, object: BrokerObject, found: BrokerObject): Promise<void> {
  if (object.kind === 'DIVERT' && fixedChanges(object, found, node.dialect).length === 0) {
    return node.write('updateDivert', ...(object.payload ?? []));
  }
  const changed = differingKeys(object, found);
  if (object.kind === 'QUEUE' && !changed.some((key) => FIXED_IN_QUEUE.includes(key))) {
    if (found.spec.paused) {
      await node.writeTo((mbeans) => exec(mbeans.multicastQueue(String(object.spec.address), object.name), 'resume'));
    }
    return node.write('updateQueue', queueJson(object));
  }
  if (object.kind === 'QUEUE') await letEmpty(node, found);
  // Adding a setting replaces it; the rest cannot be changed in place.
  if (object.kind === 'DIVERT' || object.kind === 'QUEUE') await remove(node, found);
  return create(node, object);
}

export async function applyStep(node: ArtemisNode, step: Step): Promise<void> {
  if (step.action === 'update') await update(node, step.object, step.found);
  else await (step.action === 'create' ? create : remove)(node, step.object);
}
