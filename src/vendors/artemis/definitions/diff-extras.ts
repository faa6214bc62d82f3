import { Failure } from '../../../model/failure.ts';
import { applyStep } from '../apply.ts';
import { queueRows } from '../inventory/queues.ts';
import type { ArtemisNode } from '../node.ts';
import { sourceOf, targetsOf } from '../places.ts';
import type { Divert } from '../routing/divert-model.ts';
import { type Change, type Comparison, type Decision, isMisread } from './change.ts';
import { divertObject } from './diff-topology.ts';
import { isInUse } from './state.ts';

const OURS = 'Tapline owns it.';
const MISREAD = 'Management would take its name for another.';

/** The addresses that pruning leaves, with their queues, though the backup lacks them; each with the reason. */
function neededAddresses({ backup, state, owned }: Comparison, staying: readonly Divert[]): Map<string, string> {
  const needed = new Map<string, string>();
  for (const { deadLetterAddress, expiryAddress } of [...state.settings.values(), ...backup.effectiveSettings]) {
    for (const address of [deadLetterAddress, expiryAddress]) {
      if (address) needed.set(String(address), 'Dead or expired messages go to this address.');
    }
  }
  for (const address of staying.flatMap((divert) => [sourceOf(divert), ...targetsOf(divert)])) {
    needed.set(address, 'A tap, or a divert that stays, uses this address.');
  }
  for (const { kind, intent, spec } of owned) {
    const source = kind === 'TAP' && intent === 'present' && 'artemis' in spec.source && spec.source.artemis;
    if (source) needed.set(source.address, 'This address is tapped.');
  }
  for (const { name } of backup.addresses) needed.delete(name);
  return needed;
}

/** The broker guards consumers but not messages, and the plan may be old by now. */
async function deleteQueue(node: ArtemisNode, name: string, force: boolean): Promise<void> {
  const rows = force ? [] : await queueRows(node, { field: 'name', value: name });
  if (rows.some((row) => row.name === name && isInUse(row))) {
    throw new Failure('REFUSED', 'The queue has messages or consumers by now.');
  }
  await node.write('destroyQueue', name, force, false);
}

/** What is only on the broker: diverts, then queues, then addresses. */
export function* extraChanges(comparison: Comparison): Generator<Change> {
  const { backup, state, owned, prune, force } = comparison;
  const extra = (name: string, why: string | null | undefined, write: NonNullable<Decision['write']>): Decision => {
    const detail = prune ? (why ?? (isMisread(name) ? MISREAD : null)) : null;
    return prune && !detail ? { action: 'DELETE', detail, write } : { action: 'EXTRA', detail };
  };
  const namesIn = (objects: readonly { name: string }[]): Set<string> => new Set(objects.map(({ name }) => name));

  const [diverts, ours] = [namesIn(backup.diverts), namesIn(owned.filter(({ kind }) => kind === 'DIVERT'))];
  const staying: Divert[] = [...backup.diverts];
  for (const [name, { divert, isSaved }] of state.diverts) {
    if (!isSaved || ours.has(name)) staying.push(divert);
    if (!isSaved || diverts.has(name)) continue;
    const write = (node: ArtemisNode): Promise<void> =>
      applyStep(node, { action: 'remove', object: divertObject(divert) });
    yield { section: 'diverts', name, ...extra(name, ours.has(name) ? OURS : null, write) };
  }

  const needed = neededAddresses(comparison, staying);
  const ownedOf = (wanted: string): Set<string> => namesIn(owned.filter(({ kind }) => kind === wanted));
  const [ourQueues, ourAddresses] = [ownedOf('ARTEMIS_QUEUE'), ownedOf('ADDRESS')];
  const bridged = new Set(owned.flatMap(({ kind, spec }) => (kind === 'BRIDGE' ? [spec.queue] : [])));
  const queues = namesIn(backup.queues);
  const occupied = new Set<string>();
  for (const [name, { queue, isSaved }] of state.queues) {
    const why = ourQueues.has(name) ? OURS : bridged.has(name) ? 'A bridge reads it.' : needed.get(queue.address);
    const decision = extra(name, why, (node) => deleteQueue(node, name, force));
    const isExtra = isSaved && !queues.has(name);
    if (isExtra) yield { section: 'queues', name, ...decision };
    if (!isExtra || !decision.write) occupied.add(queue.address);
  }

  const addresses = namesIn(backup.addresses);
  for (const [name, { isSaved }] of state.addresses) {
    if (!isSaved || addresses.has(name)) continue;
    const why =
      (ourAddresses.has(name) ? OURS : needed.get(name)) ?? (occupied.has(name) ? 'It has a queue that stays.' : null);
    yield { section: 'addresses', name, ...extra(name, why, (node) => node.write('deleteAddress', name, false)) };
  }
}
