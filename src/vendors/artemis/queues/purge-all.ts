import { pause } from '../../../model/waiting.ts';
import { MAX_PURGED, preparedPurge, type WholePurge } from '../../../port/bulk.ts';
import type { PreparedBulk, Selection } from '../../../port/queues.ts';
import type { QueueItem } from '../inventory/model.ts';
import { type Answer, exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { Browser } from './browser.ts';
import { messageCountOf } from './carry-out.ts';
import { IDS_PER_WRITE, takeEach } from './take.ts';

// The broker's own purge also takes what has arrived since the count. So this one lists the ids, and removes those in
// rounds from the head.

const ROUND = 1000;
/** Artemis 2.40 removes only what is in memory, and reads the next page a moment after it has made room. */
const PAGE_WAIT_MS = 100;
const MAX_IDLE_ROUNDS = 20;

async function scheduledIn(node: ArtemisNode, queue: QueueItem): Promise<string[]> {
  if (queue.counters.scheduledCount === 0n) return [];
  const { answers } = await node.query((mbeans) => ({ list: exec(mbeans.queue(queue), 'listScheduledMessages') }));
  return answers.list.value<{ messageID: unknown }[]>().map(({ messageID }) => String(messageID));
}

/** Of the scheduled and waiting messages, the first `most` that are wanted. */
async function idsIn(
  node: ArtemisNode,
  queue: QueueItem,
  most: number,
  wanted?: ReadonlySet<string>,
): Promise<string[]> {
  const ids = new Set((await scheduledIn(node, queue)).filter((id) => wanted?.has(id) ?? true));
  for await (const { id } of new Browser(node, queue).scan(2 * MAX_PURGED)) {
    if ((wanted?.has(id as string) ?? true) && ids.add(id as string).size >= most) break;
  }
  return [...ids];
}

function byIds(node: ArtemisNode, queue: QueueItem, counted: readonly string[]): WholePurge['purge'] {
  return async (onTaken) => {
    const left = new Set(counted);
    for (let idleRounds = 0; left.size > 0 && idleRounds <= MAX_IDLE_ROUNDS; ) {
      const ids = await idsIn(node, queue, Math.min(ROUND, left.size), left);
      // Consumers have had the rest.
      if (ids.length === 0) return 0;
      const taken = new Set<string>();
      try {
        for (let start = 0; start < ids.length; start += IDS_PER_WRITE) {
          const some = ids.slice(start, start + IDS_PER_WRITE);
          const results = await takeEach(node, queue, some, null);
          for (const [index, id] of some.entries()) if (results[index] === true) taken.add(id);
          for (const result of results) if (typeof result !== 'boolean') throw result;
        }
      } finally {
        onTaken(taken.size);
      }
      for (const id of taken) left.delete(id);
      idleRounds = taken.size > 0 ? 0 : idleRounds + 1;
      if (idleRounds > 0) await pause(PAGE_WAIT_MS);
    }
    return left.size;
  };
}

function atOnce(node: ArtemisNode, queue: QueueItem): WholePurge['purge'] {
  return async (onTaken) => {
    const [answer] = await node.writeEach((mbeans) => [exec(mbeans.queue(queue), 'removeAllMessages')]);
    onTaken((answer as Answer).value<number>());
    return 0;
  };
}

export async function preparePurgeOfAll(
  node: ArtemisNode,
  queue: QueueItem,
  undelivered: number,
  selection: Selection,
): Promise<PreparedBulk> {
  const cap = Math.min(selection.maxMessages, MAX_PURGED);
  // One that is over its cap is refused, and needs no list.
  const ids = selection.isAtOnce || undelivered > cap ? null : await idsIn(node, queue, cap + 1);
  const purge = {
    step: `purge queue ${JSON.stringify(queue.name)}`,
    queue: queue.name,
    count: ids?.length ?? undelivered,
    purge: selection.isAtOnce ? atOnce(node, queue) : byIds(node, queue, ids ?? []),
    countAfter: () => messageCountOf(node, queue),
  };
  return preparedPurge(purge, selection);
}
