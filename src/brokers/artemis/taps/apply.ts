import { isDeepStrictEqual } from 'node:util';
import { Failure, messageOf } from '../../../model/failure.ts';
import type { BrokerObject, Step } from '../../port.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';

/** Always the whole configuration: after an update that lacks `address`, Artemis 2.40 no longer starts. */
function divertJson({ name, spec }: BrokerObject): string {
  return JSON.stringify({
    name,
    'routing-name': spec.routingName,
    address: spec.address,
    'forwarding-address': spec.forwardingAddress,
    exclusive: spec.exclusive,
    'routing-type': spec.routingType,
    'filter-string': spec.filter,
  });
}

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
    enabled: spec.enabled,
    'filter-string': '',
    'auto-create-address': false,
    'auto-delete': false,
    'non-destructive': false,
    'consumers-before-dispatch': 0,
  });
}

/** The twelve role lists of `addSecuritySettings`, in its order; the JSON form needs 2.50. */
function roleLists({ spec }: BrokerObject): string[] {
  const [consume, recreate] = [(spec.consume as string[]).join(','), (spec.recreate as string[]).join(',')];
  const createDurableQueue = recreate;
  const createAddress = recreate;
  return ['', consume, createDurableQueue, '', '', '', '', '', createAddress, '', '', ''];
}

function create(node: ArtemisNode, object: BrokerObject): Promise<void> {
  switch (object.kind) {
    case 'ADDRESS_SETTING':
      return node.write('addAddressSettings', object.name, JSON.stringify(object.spec));
    case 'SECURITY_SETTING':
      return node.write('addSecuritySettings', object.name, ...roleLists(object));
    case 'ADDRESS':
      return node.write('createAddress', object.name, 'MULTICAST');
    case 'QUEUE':
      return node.write('createQueue', queueJson(object));
    case 'DIVERT':
      return node.write('createDivert', divertJson(object));
    case 'BINDING':
      throw new Failure('UNSUPPORTED', 'Artemis has no bindings of this kind.');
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
      return node.write('destroyQueue', name, true);
    case 'DIVERT':
      return removeDivert(node, object);
    case 'BINDING':
      throw new Failure('UNSUPPORTED', 'Artemis has no bindings of this kind.');
  }
}

async function update(node: ArtemisNode, object: BrokerObject, found: BrokerObject): Promise<void> {
  const changed = Object.keys(object.spec).filter((key) => !isDeepStrictEqual(object.spec[key], found.spec[key]));
  if (object.kind === 'DIVERT' && changed.every((key) => key === 'filter')) {
    return node.write('updateDivert', divertJson(object));
  }
  if (object.kind === 'QUEUE' && !changed.some((key) => ['routingType', 'durable', 'lastValue'].includes(key))) {
    if (found.spec.paused) {
      await node.writeTo((mbeans) => exec(mbeans.multicastQueue(String(object.spec.address), object.name), 'resume'));
    }
    return node.write('updateQueue', queueJson(object));
  }
  // Adding a setting replaces it; the rest cannot be changed in place.
  if (object.kind === 'DIVERT' || object.kind === 'QUEUE') await remove(node, found);
  return create(node, object);
}

export async function applyStep(node: ArtemisNode, step: Step): Promise<void> {
  if (step.action === 'update') await update(node, step.object, step.found);
  else await (step.action === 'create' ? create : remove)(node, step.object);
}
