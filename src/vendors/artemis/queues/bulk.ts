import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { counted } from '../../../model/plural.ts';
import { overCap, purgeHazards } from '../../../port/bulk.ts';
import type { BulkAction, PreparedBulk, Selection } from '../../../port/queues.ts';
import { explainSlip, suspectsIn } from '../filter/slips.ts';
import type { QueueItem } from '../inventory/model.ts';
import type { ArtemisNode } from '../node.ts';
import { fullnessOf } from '../sending/capacity.ts';
import { Browser, checkedFilter } from './browser.ts';
import { carryOutEach } from './carry-out.ts';
import { type Choice, choose, MAX_CHOSEN } from './choose.ts';
import { preparePurgeOfAll } from './purge-all.ts';
import { routeOf } from './routes.ts';
import { examineTargets, targetHazards } from './targets.ts';

const PAST_THE_CAP = 'Raise it, choose fewer, or pass `partial: true` to take the first so many.';

function choiceHazards({ isOverCap, matched, skipped, missingIds }: Choice, selection: Selection): Hazard[] {
  const notes = [
    skipped > 0 &&
      `${counted(skipped, 'message')} cannot be retried, for want of an original queue on this node. Use moveMessages.`,
    missingIds.length > 0 &&
      `No waiting message has ${missingIds.length} of the ids. It may be in delivery, scheduled or gone.`,
  ];
  return [
    ...(isOverCap && !selection.isPartial ? [overCap(matched, selection.maxMessages, PAST_THE_CAP)] : []),
    ...notes.flatMap((note) => (note ? hazard('NOTICE', 'MESSAGES_SKIPPED', note) : [])),
  ];
}

/** `moveMessages` promises to move any message, dead letter or not. */
const originAsNotice = (each: Hazard): Hazard => (each.code === 'ORIGIN_LOST' ? { ...each, severity: 'NOTICE' } : each);

async function pagingHazards(node: ArtemisNode, { address }: QueueItem, isHead: boolean): Promise<Hazard[]> {
  if (!(await fullnessOf(node, address)).hasPages) return [];
  const it = `Address ${JSON.stringify(address)} is paging. Artemis 2.40 reaches only the messages that are in memory, and the others are \`left\``;
  if (isHead) return [hazard('NOTICE', 'PAGED_QUEUE', `${it} for another round.`)];
  const message = `${it}. Later versions may read all that lies before a chosen one into memory, which can exhaust it. It is safer to work from the head, with \`all\` and \`partial\`.`;
  return [hazard('HARMFUL', 'PAGED_QUEUE', message)];
}

/** A filter that takes messages must not match them on account of a header that none has. */
async function refuseSlips(node: ArtemisNode, queue: QueueItem, browser: Browser): Promise<void> {
  const suspects = suspectsIn(browser.filter);
  const matchesAny = suspects.length > 0 && (await browser.read(0, 1)).length > 0;
  for (const suspect of suspects) {
    if (!matchesAny && !suspect.isQuoted) continue;
    if ((await new Browser(node, queue, `${suspect.name} IS NOT NULL`).read(0, 1)).length > 0) continue;
    const message = `\`filter\` compares the header ${suspect.name}, which no waiting message has. ${explainSlip(suspect)}`;
    throw new Failure('INVALID_INPUT', message, { field: 'filter' });
  }
}

export async function prepareBulk(
  node: ArtemisNode,
  queue: QueueItem,
  action: BulkAction,
  selection: Selection,
): Promise<PreparedBulk> {
  const { ids, filter, maxMessages, isPartial } = selection;
  const undelivered = Math.max(0, Number(queue.counters.messageCount - queue.counters.deliveringCount));
  if (action.kind === 'purge' && !ids && filter === null && !(isPartial && undelivered > maxMessages)) {
    return preparePurgeOfAll(node, queue, undelivered, selection);
  }
  if (maxMessages > MAX_CHOSEN) {
    const message = `\`maxMessages\` may be ${MAX_CHOSEN} at most, except to purge a whole queue. Go in rounds with \`partial: true\`.`;
    throw new Failure('LIMIT_EXCEEDED', message, { field: 'maxMessages' });
  }

  const browser = new Browser(node, queue, checkedFilter(filter));
  await refuseSlips(node, queue, browser);
  const route = action.kind === 'purge' ? null : await routeOf(node, queue, action);
  const choice = await choose(browser, selection, (message) => !route || route(message) !== undefined);
  const { chosen, matched, skipped, missingIds } = choice;
  const counts = new Map<QueueItem, number>();
  for (const target of chosen.flatMap((message) => route?.(message) ?? []))
    counts.set(target, (counts.get(target) ?? 0) + 1);
  const targets = await examineTargets(node, [...counts.keys()]);
  const hazards = route
    ? targetHazards(targets, action.kind === 'retry', false)
    : purgeHazards(queue.name, chosen.length);
  const isHead = filter === null && choice.depth === chosen.length;
  return {
    tally: {
      count: chosen.length,
      matched,
      skipped,
      missingIds,
      targets: [...counts].map(([{ name }, count]) => ({ name, count })),
    },
    hazards: [
      ...choiceHazards(choice, selection),
      ...hazards.map(originAsNotice),
      ...(await pagingHazards(node, queue, isHead)),
    ],
    reaches: [...counts.keys()].map(({ address }) => address),
    carryOut: (write) => carryOutEach({ node, queue, action, browser, choice, route, targets }, write),
  };
}
