import type { QueueItem } from '../../../model/inventory.ts';
import type { PreparedBulk } from '../../../model/queued.ts';
import { pause } from '../../../model/waiting.ts';
import { overCap, PAST_THE_CAP, purged, purgeHazards } from '../../bulk.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { Browser } from './browser.ts';
import { IDS_PER_WRITE, messageCountOf, take } from './carry-out.ts';
import { MAX_CHOSEN, MAX_SCANNED } from './choose.ts';

// The broker's own purge also takes what has arrived since the count, so this one goes by id, in rounds from the head.
// The broker's ids rise, so a message is one of those counted if its id is no higher than the highest seen then.

const ROUND = 1000;
/** Artemis 2.40 removes only what is in memory, and reads the next page a moment after it has made room. */
const PAGE_WAIT_MS = 100;
const MAX_IDLE_ROUNDS = 20;

async function scheduledIn(node: ArtemisNode, queue: QueueItem): Promise<string[]> {
  if (queue.counters.scheduledCount === 0n) return [];
  const { answers } = await node.query((mbeans) => ({ list: exec(mbeans.queue(queue), 'listScheduledMessages') }));
  return answers.list.value<{ messageID: unknown }[]>().map(({ messageID }) => String(messageID));
}

async function firstIds(browser: Browser, most: number, highest?: bigint): Promise<string[]> {
  const ids: string[] = [];
  for await (const { id } of browser.scan(MAX_SCANNED)) {
    if (highest !== undefined && BigInt(id as string) > highest) continue;
    if (ids.push(id as string) >= most) break;
  }
  return ids;
}

/** Each page walks the queue from its head, so of a long one only the two ends are listed. */
async function count(node: ArtemisNode, queue: QueueItem, browser: Browser) {
  const scheduled = await scheduledIn(node, queue);
  const head = await firstIds(browser, MAX_CHOSEN);
  const waiting = head.length < MAX_CHOSEN ? head.length : ((await browser.count(head.length)) as number);
  const tail = waiting > head.length ? (await browser.read(waiting - ROUND, ROUND)).map(({ id }) => id as string) : [];
  const highest = [...head, ...tail].reduce((most, id) => (BigInt(id) > most ? BigInt(id) : most), 0n);
  // One that has fallen due meanwhile is in both lists.
  const due = new Set(head);
  return { scheduled: scheduled.filter((id) => !due.has(id)), waiting, highest };
}

export async function preparePurgeOfAll(
  node: ArtemisNode,
  queue: QueueItem,
  undelivered: number,
  maxMessages: number,
): Promise<PreparedBulk> {
  const browser = new Browser(node, queue, null);
  const { scheduled, waiting, highest } =
    undelivered > maxMessages
      ? { scheduled: [], waiting: undelivered, highest: 0n }
      : await count(node, queue, browser);
  const matched = scheduled.length + waiting;

  async function purge(onTaken: (count: number) => void): Promise<number> {
    async function remove(ids: readonly string[]): Promise<number> {
      const accepted = new Set<string>();
      try {
        for (let start = 0; start < ids.length; start += IDS_PER_WRITE)
          await take({ node, queue, targets: null, bounded: [] }, ids.slice(start, start + IDS_PER_WRITE), accepted);
      } finally {
        onTaken(accepted.size);
      }
      return accepted.size;
    }
    await remove(scheduled);
    for (let left = waiting, idleRounds = 0; left > 0; ) {
      const ids = await firstIds(browser, Math.min(ROUND, left), highest);
      if (ids.length === 0) break;
      const taken = await remove(ids);
      left -= taken;
      idleRounds = taken > 0 ? 0 : idleRounds + 1;
      if (idleRounds > MAX_IDLE_ROUNDS) return left;
      if (taken === 0) await pause(PAGE_WAIT_MS);
    }
    return 0;
  }

  return {
    tally: { count: Math.min(matched, maxMessages), matched, skipped: 0, missingIds: [], targets: [] },
    hazards: [
      ...(matched > maxMessages ? [overCap(matched, maxMessages, PAST_THE_CAP)] : []),
      ...purgeHazards(queue.name, matched),
    ],
    reaches: [],
    carryOut: (write) =>
      purged(write, `purge queue ${JSON.stringify(queue.name)}`, purge, () => messageCountOf(node, queue)),
  };
}
