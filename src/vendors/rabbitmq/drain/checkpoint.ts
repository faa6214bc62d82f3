import type { Gap } from '../../../model/log.ts';
import { INSTALL_MS, uncounted } from '../../../port/losses.ts';
import { type Counts, type CountsContext, type Drop, followCounts, newCounts } from './counts.ts';
import { type Coverage, type CoverageContext, followCoverage, newCoverage } from './coverage.ts';
import type { Reading, ServerRun } from './reading.ts';

/** A queue that has taken over, and holds copies sent after `from`. */
interface Awaited {
  birth: string;
  number: number;
  from: number;
}

/** Stored with each batch, so that the next drain, in any gateway, accounts for the time between. */
export interface Checkpoint {
  /** Of the queue that is being read. */
  birth: string;
  readAt: number;
  /** `through` is how far the server is known not to have lost anything by a restart. */
  life: (ServerRun & { through: number }) | null;
  /** The birth of the last witness that was read. */
  witness?: string | undefined;
  counts: Counts;
  coverage: Coverage;
  /** The births of the last queues that were left: emptied, or given up within a gap. */
  emptied: string[];
  /** So many of the next copies were waiting while an earlier queue was fed too. */
  overlap: number;
  /** The successors that were seen and are still to be read. */
  awaited?: Awaited[];
}

export interface AccountContext extends Omit<CountsContext, 'drop'>, CoverageContext {
  isOpening: boolean;
  tapCreatedAt: number;
}

/** The uptime is a statistic, and lags like the rest. */
const UPTIME_SLACK_MS = 120_000;

const RESTART_LOSES = 'Persistent copies in the buffer are kept over a restart; any others are lost uncounted.';
const RESTARTED = `The broker restarted. ${RESTART_LOSES}`;
const MAY_HAVE_RESTARTED = `Capture was interrupted, and Tapline cannot tell whether the broker restarted: that takes the broker's statistics, and the monitoring tag. ${RESTART_LOSES}`;
const UNWITNESSED = "The tap's witness queue was deleted or could not be read, so copies may have been dropped unseen.";
const TRACELESS = "Copies may have waited for longer than the queue's age limit, and left no trace.";
const FULL = "The tap's queue was full and had no witness, so it may have dropped its oldest copies.";
const ABSENT =
  "For part of this time the tap's queue was not there: removed, deleted by hand, expired, gone with its gateway, or on a node that was down.";
const SKIPPED =
  "The tap's queue was replaced, and the one that took over was deleted, or its node went down, before it could be read.";

/** Every node of a cluster shows the same queues, so the newest counts, whichever node it came through. */
export function latestCheckpoint(checkpoints: ReadonlyMap<string, unknown>): Checkpoint | null {
  const all = [...checkpoints.values()] as Checkpoint[];
  return all.sort((a, b) => a.readAt - b.readAt).at(-1) ?? null;
}

export function completeThrough({ counts, coverage }: Checkpoint): number {
  return Math.min(counts.doubt?.from ?? counts.emptiedThrough, coverage.wholeAt);
}

function leaving(last: Checkpoint, nextBirth: string): string[] {
  return [...last.emptied.slice(-20), last.birth].filter((birth) => birth !== nextBirth);
}

function isAnotherRun(last: ServerRun | null, now: Reading['life']): boolean {
  if (!last || !now || now === 'hidden') return false;
  const expectedMs = last.uptimeMs + now.readAt - last.readAt;
  return now.process !== last.process || now.uptimeMs < Math.max(last.uptimeMs, expectedMs - UPTIME_SLACK_MS);
}

function restartDetail(last: Checkpoint, reading: Reading, { isOpening }: AccountContext): string | null {
  const hasNewCounter = isOpening && reading.hasStatistics && (reading.published ?? 0) < last.counts.published;
  if (hasNewCounter || isAnotherRun(last.life, reading.life)) return RESTARTED;
  return isOpening && reading.life === 'hidden' ? MAY_HAVE_RESTARTED : null;
}

/** What the witness saw, or else what it can have missed. */
function dropOf(last: Checkpoint, reading: Reading, { isOpening, isRetiring }: AccountContext): Drop | null {
  if (reading.dropped) return { reason: reading.dropped };
  if (last.witness && last.witness !== reading.witness && !isRetiring)
    return { reason: 'DROPPED', detail: UNWITNESSED };
  if (isOpening && !last.witness && reading.wasFull) return { reason: 'OVERFLOW', detail: FULL };
  const couldWait = isOpening || reading.wasSaturated;
  return couldWait && reading.endedAt - last.readAt > reading.traceMs ? { reason: 'EXPIRED', detail: TRACELESS } : null;
}

/** The drain passes over a successor that is not there when it is next, and so over what that holds. */
function followSuccessors(
  { awaited: known = [] }: Checkpoint,
  { successors }: Reading,
  { isLeaving }: AccountContext,
  since: number,
): { awaited: Awaited[]; skipped: Awaited[] } {
  const added = successors.filter(({ birth }) => !known.some((each) => each.birth === birth));
  const all = [...known, ...added.map(({ birth, number }) => ({ birth, number, from: since }))];
  const next = isLeaving ? successors[0] : undefined;
  if (!next) return { awaited: all, skipped: [] };
  const isSkipped = ({ birth, number }: Awaited): boolean => birth !== next.birth && number <= next.number;
  return { awaited: all.filter((each) => !isSkipped(each)), skipped: all.filter(isSkipped) };
}

export function accountFor(
  previous: Checkpoint | null,
  reading: Reading,
  context: AccountContext,
): { checkpoint: Checkpoint; gaps: Gap[] } {
  const { birth, endedAt: to } = reading;
  const { tapCreatedAt } = context;
  const gaps: Gap[] = [];
  const addGap = (reason: Gap['reason'], from: number, detail: string): number =>
    gaps.push({ ...uncounted(reason, detail), from, to });

  const since = previous ? completeThrough(previous) : tapCreatedAt;
  let last = previous;
  if (last?.birth !== birth) {
    const isLate = previous !== null || to - tapCreatedAt > INSTALL_MS;
    if (isLate) addGap('TAP_ABSENT', Math.min(since, ...(previous?.awaited ?? []).map(({ from }) => from)), ABSENT);
    const counts = newCounts(isLate ? to : since);
    // The gap covers what the last queue held. Should it come back with its node, it is not read again.
    const emptied = previous ? leaving(previous, birth) : [];
    last = { birth, readAt: to, life: null, counts, coverage: newCoverage(reading), emptied, overlap: 0 };
    context = { ...context, rebound: [], isOpening: false };
  }
  const restart = restartDetail(last, reading, context);
  if (restart) addGap('BROKER_RESTART', Math.min(since, last.life?.through ?? since), restart);
  // Found any later, the new counter has begun with copies that are already stored.
  if (restart === RESTARTED && context.isOpening) {
    // The counter starts again, and a doubt from before is covered by this gap.
    last = { ...last, life: null, counts: { ...newCounts(to), emptiedThrough: last.counts.emptiedThrough } };
  }

  const counted = followCounts(last.counts, reading, { ...context, drop: dropOf(last, reading, context) });
  const covered = followCoverage(last.coverage, reading, context);
  const { awaited, skipped } = followSuccessors(last, reading, context, since);
  if (skipped.length > 0) addGap('TAP_ABSENT', Math.min(...skipped.map(({ from }) => from)), SKIPPED);
  const emptied = [...last.emptied, ...skipped.map((each) => each.birth)];
  const witness = reading.witness ?? last.witness;
  const next = { ...last, readAt: to, witness, counts: counted.counts, coverage: covered.coverage, awaited, emptied };
  // The queues of a tap share one witness, so the drop may have been a successor's.
  const drops = counted.gaps.map((gap) => ({ ...gap, from: Math.min(gap.from, ...awaited.map(({ from }) => from)) }));
  const { life } = reading;
  return {
    checkpoint: life && life !== 'hidden' ? { ...next, life: { ...life, through: completeThrough(next) } } : next,
    gaps: [...gaps, ...drops, ...covered.gaps].map((gap) => ({
      ...gap,
      from: Math.max(gap.from, tapCreatedAt),
    })),
  };
}

/** For the queue that took over, which held `waiting` copies when the last one had been unbound and emptied. */
export function handedOver(last: Checkpoint, birth: string, waiting: number): Checkpoint {
  const emptied = leaving(last, birth);
  // What waits in it is older than the moment at which the last one was seen empty.
  const fedFrom = last.awaited?.find((each) => each.birth === birth)?.from ?? Number.POSITIVE_INFINITY;
  const counts = newCounts(Math.min(last.counts.emptiedThrough, fedFrom));
  const awaited = (last.awaited ?? []).filter((each) => each.birth !== birth);
  return { ...last, birth, counts, emptied, awaited, overlap: waiting };
}
