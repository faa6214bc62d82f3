import { Failure } from '../../../model/failure.ts';
import type { QueueItem } from '../inventory/model.ts';
import { type Answer, exec, type JolokiaRequest } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { isPaging } from '../sending/capacity.ts';
import { Browser } from './browser.ts';
import { hasPlainId, IS_NOT_AMQP, type Wanted, withUserIds } from './whole.ts';

/** In one request. The broker commits each by itself, which takes some milliseconds. */
export const IDS_PER_WRITE = 50;

/** Whether the broker found the message, or why it failed. */
export type Taken = boolean | Failure;

/**
 * A retry is a move too. The broker's own `retryMessage` routes by the address, which repeats the message to its other
 * subscriptions and diverts; it also walks the whole queue for each id, and answers `true` when it skips one.
 */
function callFor(mbean: string, id: string, to: string | null): JolokiaRequest {
  return to === null
    ? { type: 'exec', mbean, operation: 'removeMessage(long)', arguments: [id] }
    : { type: 'exec', mbean, operation: 'moveMessage(long,java.lang.String)', arguments: [id, to] };
}

function failureIn(answer: Answer, what: string, to: string | null): Failure | null {
  try {
    answer.value();
    return null;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const doubt = ` It may hold ${what} in neither queue until it restarts, and lose it if it is not durable.`;
    return answer.reply.status === 500 && to !== null ? new Failure(error.code, error.message + doubt) : error;
  }
}

/** Moves each to a queue, or with null deletes it. It stops after the request in which one fails. */
export async function takeEach(
  node: ArtemisNode,
  queue: QueueItem,
  ids: readonly string[],
  to: string | null,
): Promise<Taken[]> {
  const taken: Taken[] = [];
  for (let start = 0, failure: Failure | undefined; start < ids.length; start += IDS_PER_WRITE) {
    const some = ids.slice(start, start + IDS_PER_WRITE);
    const answers = failure
      ? []
      : await node.writeEach((mbeans) => some.map((id) => callFor(mbeans.queue(queue), id, to)));
    for (const [index, id] of some.entries()) {
      const answer = answers[index];
      taken.push(answer ? (failureIn(answer, id, to) ?? answer.reply.value === true) : (failure as Failure));
    }
    failure ??= taken.find((each) => each instanceof Failure);
  }
  return taken;
}

/**
 * As `takeEach`, in one call where a selector names just these messages. The broker would read all of a paged queue into
 * memory for that, and would take scheduled messages too, which no listing shows.
 */
export async function takeAll(
  node: ArtemisNode,
  queue: QueueItem,
  listed: readonly Wanted[],
  to: string | null,
): Promise<Taken[]> {
  const ids = listed.map(({ id }) => id);
  const areNamed = listed.every((each) => hasPlainId(each) && !each.listing.isAmqp);
  if (
    ids.length <= IDS_PER_WRITE ||
    !areNamed ||
    queue.counters.scheduledCount > 0n ||
    (await isPaging(node, queue.address))
  )
    return takeEach(node, queue, ids, to);
  const selector = `${withUserIds(listed)} AND ${IS_NOT_AMQP}`;
  const matching = async (): Promise<string[]> =>
    (await new Browser(node, queue, selector).read(0, ids.length + 1)).map(({ id }) => id);
  if (`${await matching()}` !== `${ids}`) return takeEach(node, queue, ids, to);
  const [answer] = (await node.writeEach((mbeans) => [
    to === null
      ? exec(mbeans.queue(queue), 'removeMessages', selector)
      : exec(mbeans.queue(queue), 'moveMessages', ids.length, selector, to, false, ids.length),
  ])) as [Answer];
  const failure = failureIn(answer, 'a message', to);
  if (Number(answer.reply.value) >= ids.length) return ids.map(() => true);
  // The broker tells only how many it took. If a consumer had some, none that has gone is claimed.
  const left = new Set(await matching());
  const areOurs = failure !== null || ids.length - left.size <= Number(answer.reply.value);
  return ids.map((id) => (left.has(id) ? (failure ?? false) : areOurs));
}
