import { Failure } from '../../../model/failure.ts';
import { type Hazard, type HazardCode, hazard, unaccepted } from '../../../model/hazard.ts';
import { counted } from '../../../model/plural.ts';
import { someOf } from '../definitions/wording.ts';
import type { QueueRow } from '../inventory/queues.ts';
import type { DivertRow } from '../routing/read-diverts.ts';
import type { Survey } from '../survey.ts';
import { ownerOf } from '../taps/names.ts';

// What deleting a queue or an address would cost.

type Holder = NonNullable<Hazard['heldBy']>[number];

function held(code: HazardCode, message: string, heldBy: Holder[]): Hazard {
  return { ...hazard('HARMFUL', code, message), heldBy };
}

function listed(kind: string, holders: readonly Holder[], noun: string): string[] {
  const names = holders.filter((each) => each.kind === kind).map(({ name }) => name);
  if (names.length === 0) return [];
  return [kind === 'TAP' ? counted(names.length, noun) : `${counted(names.length, noun)} (${someOf(names)})`];
}

function holdersOf(diverts: readonly DivertRow[], installationId: string): Holder[] {
  const holders = diverts.map(({ UniqueName }): [string, Holder] => {
    const tapId = ownerOf(installationId, UniqueName)?.tapId;
    return tapId ? [`TAP ${tapId}`, { kind: 'TAP', name: tapId }] : [UniqueName, { kind: 'DIVERT', name: UniqueName }];
  });
  return [...new Map(holders).values()];
}

export function lostMessages({ name, messageCount }: QueueRow): Hazard[] {
  const message = `The queue ${JSON.stringify(name)} holds ${counted(BigInt(messageCount), 'message')}, which deleting it loses. Move or consume what it holds first.`;
  return messageCount === '0' ? [] : [hazard('HARMFUL', 'MESSAGES_LOST', message)];
}

export async function queueRemovalHazards(survey: Survey, name: string): Promise<Hazard[]> {
  const row = await survey.queue(name);
  if (!row) return [];
  const [bridges, diverts, siblings] = await Promise.all([
    survey.bridgesFrom(name),
    survey.diverts(),
    survey.queuesOn(row.address),
  ]);
  const queue = `The queue ${JSON.stringify(name)}`;
  const hazards = lostMessages(row);
  const consumers = Number(row.consumerCount);
  const readers = bridges.map((bridge) => ({ kind: 'BRIDGE', name: bridge.name }));
  // A bridge is a consumer only while it is connected, and older brokers do not tell whether it is.
  if (consumers > bridges.filter(({ connected }) => connected !== false).length) {
    const message = `${queue} has ${counted(consumers, 'consumer')}, which deleting it disconnects.`;
    hazards.push(hazard('HARMFUL', 'QUEUE_IN_USE', message));
  }
  if (readers.length > 0) {
    const message = `${queue} is read by ${listed('BRIDGE', readers, 'bridge')}. Remove that first.`;
    hazards.push(held('QUEUE_IN_USE', message, readers));
  }
  const feeders = diverts.to(row.address).map(({ UniqueName }) => ({ kind: 'DIVERT', name: UniqueName }));
  // A topic without subscribers is in order.
  if (feeders.length > 0 && siblings.length === 1 && row.routingType === 'ANYCAST') {
    const message = `${queue} is the only one that takes the messages of ${listed('DIVERT', feeders, 'divert')}. Remove that first.`;
    hazards.push(held('QUEUE_IN_USE', message, feeders));
  }
  return hazards;
}

export async function addressRemovalHazards(survey: Survey, name: string, installationId: string): Promise<Hazard[]> {
  const [queues, diverts] = await Promise.all([survey.queuesOn(name), survey.diverts()]);
  const ofQueues = queues.map((row) => ({ kind: 'ARTEMIS_QUEUE', name: row.name }));
  const touching = [...diverts.from(name).filter(({ Address }) => Address === name), ...diverts.to(name)];
  const holders = [...ofQueues, ...holdersOf(touching, installationId)];
  if (holders.length === 0) return [];
  const sum = (key: keyof QueueRow): bigint => queues.reduce((total, row) => total + BigInt(row[key]), 0n);
  const address = `The address ${JSON.stringify(name)}`;
  const users = [
    ...listed('ARTEMIS_QUEUE', holders, 'queue'),
    ...listed('DIVERT', holders, 'divert'),
    ...listed('TAP', holders, 'tap'),
  ];
  const ofTheQueues =
    queues.length > 0 ? ` Its queues are deleted with it, and have ${counted(sum('consumerCount'), 'consumer')}.` : '';
  const inUse = `${address} is needed by ${users.join(', ')}.${ofTheQueues} Remove what needs it first.`;
  const lost = `${address} has ${counted(sum('messageCount'), 'message')} in its queues, which deleting it loses.`;
  return [
    held('ADDRESS_IN_USE', inUse, holders),
    ...(sum('messageCount') > 0n ? [held('MESSAGES_LOST', lost, ofQueues)] : []),
  ];
}

/** The broker deletes messages without asking, and a removal may have been recorded long ago: look again just before. */
export function requireCovered(hazards: readonly Hazard[], accepted: readonly string[]): void {
  const open = unaccepted(hazards, accepted as HazardCode[]);
  if (open.length === 0) return;
  const codes = [...new Set([...accepted, ...open.map(({ code }) => code)])].join(', ');
  const causes = open.map(({ message }) => message).join(' ');
  throw new Failure(
    'REFUSED',
    `${causes} Nobody has accepted that. To do so, ask again with acceptHazards: [${codes}].`,
  );
}
