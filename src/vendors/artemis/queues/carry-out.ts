import { continued, Failure } from '../../../model/failure.ts';
import { counted } from '../../../model/plural.ts';
import type { BrokerWrite, BulkAction, BulkOutcome } from '../../../port/queues.ts';
import { InDoubt } from '../../../port/sending.ts';
import type { QueueItem } from '../inventory/model.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { Browser } from './browser.ts';
import type { Choice, Chosen } from './choose.ts';
import { Mover } from './mover.ts';
import type { Route } from './routes.ts';
import { IDS_PER_WRITE } from './take.ts';
import type { Target } from './targets.ts';
import { fetchable, fetchWhole } from './whole.ts';

/** Messages of a higher priority may have gone ahead of the chosen ones since. */
const READ_BACK_SLACK = 200;

export interface BulkRun {
  node: ArtemisNode;
  queue: QueueItem;
  action: BulkAction;
  browser: Browser;
  choice: Choice;
  /** Null for a purge. */
  route: Route | null;
  targets: readonly Target[];
}

export async function messageCountOf(node: ArtemisNode, queue: QueueItem): Promise<bigint> {
  const { answers } = await node.query((mbeans) => ({ count: read(mbeans.queue(queue), 'MessageCount') }));
  return BigInt(answers.count.value<number>());
}

/** The ids of those that have left go into `accepted`. */
async function take(
  { node, queue, action, route }: BulkRun,
  mover: Mover,
  some: Chosen[],
  accepted: Set<string>,
): Promise<void> {
  const isRetry = action.kind === 'retry';
  const all = some.map((listed, index) => ({
    listed,
    transfer: { index, to: route?.(listed)?.name ?? null, isRetry, mending: null },
  }));
  const wanted = all.filter((each) => mover.wantsCopy(each)).map(({ listed }) => listed);
  const wholes = await fetchWhole({ node, queue, maxBodyBytes: Infinity }, wanted);
  const outcomes = await mover.byId(all.map((each) => ({ ...each, whole: wholes.get(each.listed.id) })));
  for (const [index, { id }] of some.entries()) if (outcomes[index] === null) accepted.add(id);
  const failure = outcomes.find((outcome) => outcome instanceof Failure);
  const doubted = outcomes.filter((outcome) => outcome instanceof InDoubt).length;
  if (failure)
    throw doubted > 0 ? continued(failure, `${counted(doubted, 'message')} may be in both queues.`) : failure;
}

export async function carryOutEach(run: BulkRun, write: BrokerWrite): Promise<BulkOutcome> {
  const { node, queue, action, browser, choice } = run;
  const ids = choice.chosen.map(({ id }) => id);
  const where = `queue ${JSON.stringify(queue.name)}${action.kind === 'move' ? ` to ${JSON.stringify(action.to)}` : ''}`;
  const [accepted, mover] = [new Set<string>(), new Mover(node, queue, run.targets)];
  try {
    for (let start = 0; start < ids.length; start += IDS_PER_WRITE) {
      const some = choice.chosen.slice(start, start + IDS_PER_WRITE);
      await write(`${action.kind} messages of ${where}: ${some.map(({ id }) => id).join(', ')}`, async () => {
        for (const group of fetchable(some)) await take(run, mover, group, accepted);
      });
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
  } finally {
    await mover.close();
  }
}
