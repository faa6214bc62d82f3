import { messageOf } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { BindingRow } from '../binding-row.ts';
import { readExchange } from '../exchange.ts';
import type { Management, Path } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import type { OwnedEnd } from './model.ts';
import { bindingOf, NO_STATISTICS } from './rows.ts';

// What deleting an exchange or a queue would cost, as of now.

export interface End {
  kind: OwnedEnd['kind'];
  vhost: string;
  name: string;
}

export function pathOf({ kind, vhost, name }: End): Path {
  return [kind === 'EXCHANGE' ? 'exchanges' : 'queues', vhost, name];
}

export function describeEnd({ kind, vhost, name }: End): string {
  return `The ${kind === 'EXCHANGE' ? 'exchange' : 'queue'} ${JSON.stringify(name)} in vhost ${JSON.stringify(vhost)}`;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function isTaps({ destination }: BindingRow): boolean {
  return destination.startsWith(RESERVED_PREFIX);
}

/** From it and to it, but for the one that every queue has. `getExact` keeps their numbers fit to be written back. */
export async function bindingsOf(
  management: Management,
  end: End,
  get: 'get' | 'getExact' = 'get',
): Promise<BindingRow[]> {
  const lists = end.kind === 'EXCHANGE' ? [['source'], ['destination']] : [[]];
  const [first, second] = await Promise.all(
    lists.map((list) => management[get]<BindingRow[]>([...pathOf(end), 'bindings', ...list])),
  );
  const rows = [...(first ?? []), ...(second ?? []).filter(({ source }) => source !== end.name)];
  return rows.filter(({ source }) => source !== '');
}

function holdersOf({ vhost }: End, rows: readonly BindingRow[]): NonNullable<Hazard['heldBy']> {
  const holders = rows.map((row) => {
    // A tap's queue is `tapline.<installation>.<tap>.<number>`.
    const { kind, name } = isTaps(row)
      ? { kind: 'TAP', name: row.destination.split('.')[2] ?? '' }
      : bindingOf(vhost, row);
    return { kind, name };
  });
  return [...new Map(holders.map((each) => [`${each.kind} ${each.name}`, each])).values()];
}

function bindingHazards(end: End, rows: readonly BindingRow[]): Hazard[] {
  if (rows.length === 0) return [];
  const heldBy = holdersOf(end, rows);
  const bindings = counted(rows.filter((row) => !isTaps(row)).length, 'binding');
  if (end.kind !== 'EXCHANGE') {
    const message = `${describeEnd(end)} has ${bindings}, which would go with it.`;
    return [{ ...hazard('HARMFUL', 'BINDINGS_LOST', message), heldBy }];
  }
  const taps = counted(heldBy.filter(({ kind }) => kind === 'TAP').length, 'tap');
  const message = `${describeEnd(end)} has ${bindings} and ${taps}. Without it they route nothing, and the broker closes the channel of whoever publishes to it.`;
  return [{ ...hazard('HARMFUL', 'EXCHANGE_IN_USE', message), heldBy }];
}

/** An auto-delete exchange goes with its last binding. */
async function sourceHazards(management: Management, end: End, rows: readonly BindingRow[]): Promise<Hazard[]> {
  const isToIt = (row: BindingRow): boolean =>
    row.destination === end.name && (row.destination_type === 'exchange') === (end.kind === 'EXCHANGE');
  const hazards: Hazard[] = [];
  for (const source of new Set(rows.filter(isToIt).map((row) => row.source))) {
    if (!(await readExchange(management, end.vhost, source))?.auto_delete) continue;
    const all = (await management.get<BindingRow[]>(['exchanges', end.vhost, source, 'bindings', 'source'])) ?? [];
    if (!all.every((row) => isToIt(row) || isTaps(row))) continue;
    const message = `${describeEnd(end)} has the last binding of ${JSON.stringify(source)}, which is auto-delete and would go too.`;
    hazards.push({ ...hazard('HARMFUL', 'AUTO_DELETE_SOURCE', message), heldBy: holdersOf(end, all.filter(isToIt)) });
  }
  return hazards;
}

/**
 * The management API's count is exact only for a classic queue, and its consumers lag. The queue itself tells those, and
 * its ready messages. Both say 0 for a stream that has messages.
 */
async function contentHazards({ management, dialer }: RabbitNode, end: End): Promise<Hazard[]> {
  const query = { ...NO_STATISTICS, enable_queue_totals: 'true' };
  const row = await management.get<{ type: string; messages_unacknowledged?: number }>(pathOf(end), query);
  if (!row) return [];
  const lost = (has: string): Hazard =>
    hazard('HARMFUL', 'MESSAGES_LOST', `${describeEnd(end)} ${has}, which would be deleted with it.`);
  const inUse = (has: string): Hazard =>
    hazard('HARMFUL', 'QUEUE_IN_USE', `${describeEnd(end)} ${has}, which the broker would cancel.`);
  const now = await dialer.using(end.vhost, ({ channel }) => channel.checkQueue(end.name)).catch(messageOf);
  if (typeof now === 'string')
    return [lost(`cannot be counted (${now}) and may have messages`), inUse('may have consumers')];

  const { messageCount, consumerCount } = now;
  const messages = messageCount + (row.messages_unacknowledged ?? 0);
  const hazards = consumerCount > 0 ? [inUse(`has ${counted(consumerCount, 'consumer')}`)] : [];
  if (row.type === 'stream') return [lost('is a stream, and may have messages'), ...hazards];
  if (messages > 0) return [lost(`has ${counted(messages, 'message')}`), ...hazards];
  const isUnsure = row.type !== 'classic' && consumerCount > 0;
  return isUnsure ? [lost('may have unacknowledged messages'), ...hazards] : hazards;
}

export async function lossesOf(node: RabbitNode, end: End): Promise<Hazard[]> {
  const rows = await bindingsOf(node.management, end);
  const ofBindings = [...bindingHazards(end, rows), ...(await sourceHazards(node.management, end, rows))];
  // Counted last, so that the count is fresh for a deletion that follows.
  return end.kind === 'EXCHANGE' ? ofBindings : [...(await contentHazards(node, end)), ...ofBindings];
}
