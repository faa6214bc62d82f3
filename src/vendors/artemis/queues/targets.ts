import { matchesAddress } from '../../../access/address-pattern.ts';
import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { addressProblem, isInternal } from '../address-names.ts';
import type { QueueItem } from '../inventory/model.ts';
import { listQueues, queueRows } from '../inventory/queues.ts';
import { READ_AS_EMPTY, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { type DivertRow, exclusiveDivertsOn, listDiverts } from '../routing/read-diverts.ts';
import {
  crowdingHazards,
  displacementIn,
  type Fullness,
  fullnessOf,
  lossHazards,
  whyClosed,
} from '../sending/capacity.ts';
import { effectiveSettings } from '../settings/effective.ts';
import { fullName, isAttachable } from './receiver.ts';

/** A queue that messages go to, and the safe ways into it. */
export interface Target {
  queue: QueueItem;
  fullness: Fullness;
  /** The broker's own move loses a message that the address drops or refuses. */
  takesMoves: boolean;
  /** Where a copy is sent to reach it alone. Null if there is no such place. */
  copyAddress: string | null;
  /** Those that are no tap's. Later versions give them even what is sent to a queue's full name. */
  diverts: string[];
  /** Its address gives every message a lifetime, and has nowhere to put those that expire. */
  discardsOld: boolean;
  /** It accepts a copy that it then drops. */
  mayDrop: boolean;
}

type Settings = Awaited<ReturnType<typeof effectiveSettings>>;

const BY_ADDRESS = /ORIG.ADDRESS/;

export function isClients({ name, address, internal }: QueueItem): boolean {
  return !internal && !isInternal(name) && !isInternal(address);
}

export async function findQueue(node: ArtemisNode, name: string): Promise<QueueItem | undefined> {
  return (await listQueues(node, name)).find((each) => each.name === name);
}

export const canBeTarget = (queue: QueueItem): boolean => isClients(queue) && !READ_AS_EMPTY.test(queue.name);

/** Whether its dead letters or expired messages are sorted into queues by the address that they were sent to. */
async function sortsByAddress(node: ArtemisNode, settings: Settings): Promise<boolean> {
  if (settings.autoCreateDeadLetterResources === true || settings.autoCreateExpiryResources === true) return true;
  const places = [settings.deadLetterAddress, settings.expiryAddress].filter(Boolean);
  const rows = await Promise.all(places.map((value) => queueRows(node, { field: 'address', value: String(value) })));
  return rows.flat().some(({ filter }) => BY_ADDRESS.test(filter));
}

/**
 * A message that is sent to a queue's full name keeps that as its address. A filter on `_AMQ_ORIG_ADDRESS` would then
 * miss it when it fails again, and it would be lost. An exclusive divert takes even what is sent to a full name.
 */
async function copyAddressOf(
  node: ArtemisNode,
  queue: QueueItem,
  diverts: DivertRow[],
  settings: Settings,
): Promise<string | null> {
  const { wildcards } = node.dialect;
  const isDiverted = exclusiveDivertsOn(queue.address, diverts, wildcards).length > 0;
  if (!isAttachable(queue) || addressProblem(queue.address, wildcards) || isDiverted) return null;
  const { answers } = await node.query((mbeans) => ({ names: read(mbeans.address(queue.address), 'BindingNames') }));
  const others = answers.names.value<string[]>().filter((name) => name !== queue.name);
  if (others.length === 0) return queue.address;
  const isSorted =
    diverts.some(({ Filter }) => BY_ADDRESS.test(Filter ?? '')) || (await sortsByAddress(node, settings));
  if (!isSorted) return fullName(queue);
  return others.every((name) => name.startsWith(RESERVED_PREFIX)) ? queue.address : null;
}

export async function examineTargets(node: ArtemisNode, queues: readonly QueueItem[]): Promise<Target[]> {
  const diverts = queues.length > 0 ? await listDiverts(node) : [];
  return Promise.all(
    queues.map(async (queue) => {
      const [fullness, settings] = await Promise.all([
        fullnessOf(node, queue.address),
        effectiveSettings(node, queue.address),
      ]);
      const hasLifetime = Number(settings.expiryDelay) >= 0 || Number(settings.maxExpiryDelay) >= 0;
      const policies = [fullness.policy, fullness.pagePolicy];
      return {
        queue,
        fullness,
        takesMoves: !policies.includes('DROP') && !policies.includes('FAIL'),
        copyAddress: await copyAddressOf(node, queue, diverts, settings),
        diverts: diverts
          .filter(
            ({ UniqueName, Address }) =>
              matchesAddress(Address, queue.address, node.dialect.wildcards) && !UniqueName.startsWith(RESERVED_PREFIX),
          )
          .map(({ UniqueName }) => UniqueName),
        discardsOld: hasLifetime && !settings.expiryAddress,
        mayDrop: policies.includes('DROP') || queue.filter !== null || queue.purgeOnNoConsumers,
      };
    }),
  );
}

export async function targetsNamed(node: ArtemisNode, names: readonly string[]): Promise<Target[]> {
  const queues = names.map(async (name) => {
    const queue = await findQueue(node, name);
    if (queue) return queue;
    throw new Failure('NOT_FOUND', `Node ${node.name} no longer has a queue ${JSON.stringify(name)}.`);
  });
  return examineTargets(node, await Promise.all(queues));
}

/** Whether the broker's own move would lose a message, its origin or its mending, and a copy can be sent instead. */
export function getsCopy({ copyAddress, takesMoves, diverts }: Target, isParked: boolean, isMended: boolean): boolean {
  return copyAddress !== null && (isMended || !takesMoves || (isParked && diverts.length === 0));
}

function hazardsOfQueue(target: Target, isRetry: boolean, isMended: boolean): Hazard[] {
  const { queue, copyAddress, diverts, takesMoves, discardsOld, mayDrop } = target;
  const [it, closed] = [`Queue ${JSON.stringify(queue.name)}`, whyClosed(queue)];
  const hazards = displacementIn(queue);
  if (closed) hazards.push(hazard('BLOCKING', 'TARGET_MAY_DROP', `${it} ${closed}, so the messages would be lost.`));
  if (!queue.durable || queue.temporary)
    hazards.push(
      hazard('HARMFUL', 'TARGET_MAY_DROP', `${it} is temporary or not durable, so the messages end with it.`),
    );
  if (discardsOld) hazards.push(hazard('HARMFUL', 'TARGET_MAY_DROP', `${it} drops messages that wait too long.`));
  const needsCopies = isMended || !takesMoves;
  if (mayDrop && getsCopy(target, !isRetry, isMended)) {
    const message = `${it} may drop a copy, so each is scheduled until Tapline has seen it there. The broker puts those that come due at the head of the queue.`;
    hazards.push(hazard('NOTICE', 'ORDER_CHANGES', message));
  }
  if (copyAddress !== null && diverts.length === 0) return hazards;
  if (copyAddress !== null && needsCopies) {
    const message = `${it} gets copies by an ordinary send, so the diverts of its address may get them too: ${diverts.map((name) => JSON.stringify(name)).join(', ')}.`;
    return [...hazards, hazard('HARMFUL', 'DELIVERED_AGAIN', message)];
  }
  const only = `${it} is reached alone only by the broker's own move: its address has a divert, or has other queues and sorts dead letters by address, or cannot be sent to over AMQP.`;
  const lack = isMended ? 'cannot mend a message' : 'loses a message that finds the address full';
  if (needsCopies) return [...hazards, hazard('BLOCKING', 'TARGET_MAY_DROP', `${only} That move ${lack}.`)];
  return isRetry
    ? hazards
    : [...hazards, hazard('HARMFUL', 'ORIGIN_LOST', `${only} That move overwrites a message's origin.`)];
}

export function targetHazards(targets: readonly Target[], isRetry: boolean, isMended: boolean): Hazard[] {
  const addresses = new Map(targets.map(({ fullness }) => [fullness.address, fullness]));
  return [
    ...targets.flatMap((target) => hazardsOfQueue(target, isRetry, isMended)),
    ...[...addresses.values()].flatMap((each) => [...lossHazards(each, 'move'), ...crowdingHazards(each)]),
  ];
}
