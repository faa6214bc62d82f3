import { continued, Failure } from '../../../model/failure.ts';
import { counted } from '../../../model/plural.ts';
import type { BrokerWrite, BulkAction, BulkOutcome } from '../../../port/queues.ts';
import type { QueueItem } from '../inventory/model.ts';
import { type JolokiaRequest, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { isPaging } from '../sending/capacity.ts';
import type { Browser } from './browser.ts';
import type { Choice } from './choose.ts';

/** One request and one audit event. */
export const IDS_PER_WRITE = 50;
/** Messages of a higher priority may have gone ahead of the chosen ones since. */
const READ_BACK_SLACK = 200;

interface Transfer {
  node: ArtemisNode;
  queue: QueueItem;
  /** By id, where each goes; null for a purge. */
  targets: ReadonlyMap<string, QueueItem> | null;
  /** The addresses that lose a message when they are full. */
  bounded: readonly string[];
}

export interface BulkRun extends Transfer {
  action: BulkAction;
  browser: Browser;
  choice: Choice;
}

/**
 * A retry is a move too. The broker's own `retryMessage` routes by the address, which repeats the message to its other
 * subscriptions and diverts; it also walks the whole queue for each id, and answers `true` when it skips one.
 */
function callFor(mbean: string, id: string, target: QueueItem | undefined): JolokiaRequest {
  return target
    ? { type: 'exec', mbean, operation: 'moveMessage(long,java.lang.String)', arguments: [id, target.name] }
    : { type: 'exec', mbean, operation: 'removeMessage(long)', arguments: [id] };
}

export async function messageCountOf(node: ArtemisNode, queue: QueueItem): Promise<bigint> {
  const { answers } = await node.query((mbeans) => ({ count: read(mbeans.queue(queue), 'MessageCount') }));
  return BigInt(answers.count.value<number>());
}

async function requireRoom({ node, bounded }: Transfer): Promise<void> {
  const areFull = await Promise.all(bounded.map((address) => isPaging(node, address)));
  const full = bounded.find((_, index) => areFull[index]);
  if (full === undefined) return;
  throw new Failure('REFUSED', `Address ${JSON.stringify(full)} is full, and would lose the next message.`);
}

/** The ids that the broker answers `true` for go into `accepted`. */
export async function take(transfer: Transfer, ids: readonly string[], accepted: Set<string>): Promise<void> {
  const { node, queue, targets, bounded } = transfer;
  // A bulk goes on after a failure, so towards an address that can fill up they go one by one.
  for (const some of bounded.length > 0 ? ids.map((id) => [id]) : [ids]) {
    await requireRoom(transfer);
    const answers = await node.writeEach((mbeans) =>
      some.map((id) => callFor(mbeans.queue(queue), id, targets?.get(id))),
    );
    for (const [index, { reply }] of answers.entries()) if (reply.value === true) accepted.add(some[index] as string);
    const thrown = some.filter((_, index) => answers[index]?.reply.status === 500);
    try {
      for (const answer of answers) answer.value();
    } catch (error) {
      if (!(error instanceof Failure) || !targets || thrown.length === 0) throw error;
      const doubt = `It may hold ${thrown.join(', ')} in neither queue until it restarts, and lose one that is not durable.`;
      throw continued(error, doubt);
    }
  }
}

export async function carryOutEach(run: BulkRun, write: BrokerWrite): Promise<BulkOutcome> {
  const { node, queue, action, browser, choice } = run;
  const ids = choice.chosen.map(({ id }) => id);
  const where = `queue ${JSON.stringify(queue.name)}${action.kind === 'move' ? ` to ${JSON.stringify(action.to)}` : ''}`;
  const accepted = new Set<string>();
  try {
    for (let start = 0; start < ids.length; start += IDS_PER_WRITE) {
      const some = ids.slice(start, start + IDS_PER_WRITE);
      await write(`${action.kind} messages of ${where}: ${some.join(', ')}`, () => take(run, some, accepted));
    }
    const waiting = new Set<string | null>();
    for await (const { id } of browser.scan(choice.depth + READ_BACK_SLACK)) waiting.add(id);
    return {
      done: [...accepted].filter((id) => !waiting.has(id)).length,
      left: ids.filter((id) => waiting.has(id)).length,
      messageCount: await messageCountOf(node, queue),
    };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const doubt = error.code === 'BROKER_UNREACHABLE' ? ', and may have done more' : '';
    const progress = `The broker had taken ${accepted.size} of ${counted(ids.length, 'message')} off the queue${doubt}. Browse it to see what is left.`;
    throw continued(error, progress);
  }
}
