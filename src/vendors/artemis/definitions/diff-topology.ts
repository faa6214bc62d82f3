import { isDeepStrictEqual } from 'node:util';
import type { BrokerObject } from '../../../port/broker.ts';
import { applyStep, fixedChanges } from '../apply.ts';
import { queueFields } from '../export/addresses.ts';
import type { ArtemisNode } from '../node.ts';
import { divertPayload } from '../payloads.ts';
import { chosenRoutingName, type Divert } from '../routing/divert-model.ts';
import { queueDefinition } from '../topology/queue.ts';
import {
  type Change,
  type Comparison,
  conflict,
  type Decision,
  differingKeys,
  isMisread,
  RESERVED,
  UNCHANGED,
} from './change.ts';
import type { Document, SavedQueue } from './document.ts';
import { recordedDivert, recordOf } from './owned.ts';
import { isReserved, isReservedDivert, type NodeState } from './state.ts';

const MISREAD = conflict('Management would split or change its name.');

/** What `updateQueue` cannot change without harm. A filter that it changed is the old one again after a restart. */
const FIXED_IN_QUEUES: (keyof SavedQueue)[] = [
  'address',
  'routingType',
  'filter',
  'lastValue',
  'lastValueKey',
  'autoDelete',
];

function addressDecision({ name, routingTypes }: Document['addresses'][number], state: NodeState): Decision {
  const found = state.addresses.get(name);
  if (isReserved(name) || found?.isSaved === false) return RESERVED;
  if (!found) {
    if (isMisread(name)) return MISREAD;
    return { action: 'CREATE', detail: null, write: (node) => node.write('createAddress', name, routingTypes.join()) };
  }
  const missing = routingTypes.filter((type) => !found.routingTypes.includes(type));
  const surplus = found.routingTypes.filter((type) => !routingTypes.includes(type));
  const kept = surplus.map((type) => `It keeps ${type}, which producers may be using.`);
  if (missing.length === 0) return kept[0] ? conflict(kept.join(' ')) : UNCHANGED;
  return {
    action: 'OVERWRITE',
    detail: [`It gains ${missing.join(', ')}.`, ...kept].join(' '),
    write: (node) => node.write('updateAddress', name, [...found.routingTypes, ...missing].join()),
  };
}

/** Every field is given, so that none comes from the address's defaults. */
function queueJson(queue: SavedQueue): string {
  return JSON.stringify({
    ...queueFields(queue),
    address: queue.address,
    'routing-type': queue.routingType,
    'filter-string': queue.filter ?? '',
    'auto-delete': queue.autoDelete,
    'auto-create-address': false,
    durable: true,
  });
}

function queueDecision(queue: SavedQueue, state: NodeState): Decision {
  if (isReserved(queue.name) || isReserved(queue.address)) return RESERVED;
  const found = state.queues.get(queue.name);
  if (found?.isSaved === false) return conflict('A non-durable, temporary or internal queue has its name.');
  const keys = found ? differingKeys(queue, found.queue) : [];
  if (found && keys.length === 0) return UNCHANGED;
  if (isMisread(queue.name) || isMisread(queue.address)) return MISREAD;
  if (!found) {
    if (state.diverts.has(queue.name)) return conflict('A divert has its name.');
    return { action: 'CREATE', detail: null, write: (node) => node.write('createQueue', queueJson(queue)) };
  }
  // An update can set a group's first key, but not clear it.
  const fixed = keys.filter((key) => FIXED_IN_QUEUES.includes(key) || (key === 'groupFirstKey' && !queue[key]));
  if (fixed.length > 0) return conflict(`It differs in ${fixed.join(', ')}, which only deleting the queue can change.`);
  const write = (node: ArtemisNode): Promise<void> => node.write('updateQueue', queueJson(queue));
  return { action: 'OVERWRITE', detail: `It differs in ${keys.join(', ')}.`, write };
}

/** Its spec holds the transformer's properties, so only its keys may be shown. */
export function divertObject(divert: Divert): BrokerObject {
  const spec = { ...divert, routingName: chosenRoutingName(divert) };
  return { kind: 'DIVERT', name: divert.name, stage: 0, spec, payload: divertPayload(divert) };
}

/** A divert that was destroyed for one that the broker then refused is put back. */
async function replaceDivert(node: ArtemisNode, object: BrokerObject, found: BrokerObject): Promise<void> {
  try {
    await applyStep(node, { action: 'update', object, found });
  } catch (error) {
    if (fixedChanges(object, found, node.dialect).length > 0)
      await applyStep(node, { action: 'create', object: found });
    throw error;
  }
}

function divertDecision(divert: Divert, at: Comparison): Decision {
  const { state } = at;
  const there = state.diverts.get(divert.name);
  if (isReservedDivert(divert) || there?.isSaved === false) return RESERVED;
  const object = divertObject(divert);
  const found = there && divertObject(there.divert);
  const keys = found ? differingKeys(object.spec, found.spec) : [];
  if (found && keys.length === 0) return UNCHANGED;
  const record = recordOf('DIVERT', divert.name, at);
  const isAsRecorded =
    record?.intent === 'present' && isDeepStrictEqual(divertObject(recordedDivert(record)).spec, object.spec);
  if (record && !isAsRecorded) {
    return { action: 'SKIP', detail: 'Tapline owns this divert here. Install it to change it.' };
  }
  if (isMisread(divert.name) || isMisread(divert.address)) return MISREAD;
  if (found) {
    const write = (node: ArtemisNode): Promise<void> => replaceDivert(node, object, found);
    return { action: 'OVERWRITE', detail: `It differs in ${keys.join(', ')}.`, write };
  }
  if (state.queues.has(divert.name)) return conflict('A queue has its name.');
  return { action: 'CREATE', detail: null, write: (node) => applyStep(node, { action: 'create', object }) };
}

export function* topologyChanges(comparison: Comparison): Generator<Change> {
  const { backup, state, owned } = comparison;
  const records = new Map(owned.map((record) => [`${record.kind} ${record.name}`, record]));
  /** The record outranks the backup, so the object is written only where the two agree. */
  const unlessOwned = (key: string, saved: object, decision: Decision): Decision => {
    const record = records.get(key);
    if (!record || !decision.write) return decision;
    const isAsRecorded = record.intent === 'present' && isDeepStrictEqual({ ...record.spec, ...saved }, record.spec);
    return isAsRecorded ? decision : { action: 'SKIP', detail: 'Tapline owns it here. Install it to change it.' };
  };
  for (const each of backup.addresses) {
    const saved = { routingTypes: each.routingTypes.toSorted() };
    yield {
      section: 'addresses',
      name: each.name,
      ...unlessOwned(`ADDRESS ${each.name}`, saved, addressDecision(each, state)),
    };
  }
  for (const each of backup.queues) {
    const decision = unlessOwned(
      `ARTEMIS_QUEUE ${each.name}`,
      queueDefinition({ ...each, durable: true }),
      queueDecision(each, state),
    );
    yield { section: 'queues', name: each.name, ...decision };
  }
  for (const each of backup.diverts) yield { section: 'diverts', name: each.name, ...divertDecision(each, comparison) };
}
