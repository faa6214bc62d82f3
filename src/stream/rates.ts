import { Failure } from '../model/failure.ts';
import { invalid, type Maybe } from '../model/input.ts';
import { coarseBefore, floorTo, HOUR_MS, keptFrom, SLOT_MS, SLOTS_KEPT_HOURS, type Tally } from '../model/rates.ts';
import type { Store } from '../store/store.ts';

export const MAX_BUCKETS = 1500;
export const USUAL_BUCKETS = 360;
const DAY_MS = 24 * HOUR_MS;
/** Without a step, the finest of these that divides the range into no more than `USUAL_BUCKETS`. */
const USUAL_STEPS_MS = [SLOT_MS, 60_000, 300_000, 900_000, HOUR_MS, 6 * HOUR_MS];
const LONGEST_STEP_MS = 30 * DAY_MS;
const NOTHING: Tally = { messages: 0, bytes: 0, gaps: 0, missed: 0 };

export interface RateRequest {
  from?: Maybe<Date>;
  to?: Maybe<Date>;
  /** Durations are in milliseconds. */
  last?: Maybe<number>;
  step?: Maybe<number>;
}

/** The buckets that answer a request. */
export interface Frame {
  first: number;
  stepMs: number;
  count: number;
  now: number;
}

export interface RateBucket extends Tally {
  from: number;
  to: number;
  isPartial: boolean;
  messagesPerSecond: number;
}

export interface RateSeries {
  stepMs: number;
  buckets: RateBucket[];
}

/** The part of the range that is past and still known. It may be empty. */
function rangeOf({ from, to, last }: RateRequest, now: number): { start: number; end: number } {
  if (from && typeof last === 'number') throw invalid('last', 'cannot be given with `from`');
  if (last === 0) throw invalid('last', 'must be longer than zero');
  const end = to?.getTime() ?? now;
  const start = from?.getTime() ?? end - (last ?? HOUR_MS);
  if (to && start >= end) throw invalid('from', 'must be before `to`');
  return { start: Math.max(start, keptFrom(now)), end: Math.min(end, now) };
}

function stepFor(asked: RateRequest['step'], start: number, end: number, now: number): number {
  const isKnown = (stepMs: number): boolean => stepMs % HOUR_MS === 0 || floorTo(start, stepMs) >= coarseBefore(now);
  if (typeof asked !== 'number') {
    return USUAL_STEPS_MS.find((each) => isKnown(each) && end - start <= each * USUAL_BUCKETS) ?? DAY_MS;
  }
  if (asked < SLOT_MS || asked % SLOT_MS !== 0 || asked > LONGEST_STEP_MS) {
    throw invalid(
      'step',
      `must be a multiple of ${SLOT_MS / 1000} seconds, and ${LONGEST_STEP_MS / DAY_MS} days at most`,
    );
  }
  if (isKnown(asked)) return asked;
  throw invalid('step', `must be whole hours for a range that starts over ${SLOTS_KEPT_HOURS} hours ago`);
}

/** Buckets start at multiples of the step, so that a chart which polls sees the same ones again. */
export function frameOf(request: RateRequest, now: number): Frame {
  const { start, end } = rangeOf(request, now);
  const stepMs = stepFor(request.step, start, end, now);
  // A bucket that is partly forgotten would read too low.
  const first = floorTo(start, stepMs) + (floorTo(start, stepMs) < keptFrom(now) ? stepMs : 0);
  const count = Math.max(start, first) < end ? Math.ceil((end - first) / stepMs) : 0;
  if (count <= MAX_BUCKETS) return { first, stepMs, count, now };
  const message = `This range has ${count} buckets, and ${MAX_BUCKETS} is the most. Give a longer \`step\`, or none.`;
  throw new Failure('LIMIT_EXCEEDED', message, { field: 'step' });
}

/** What taps stored over time, for charts. */
export class Rates {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async series(tapId: string, { first, stepMs, count, now }: Frame): Promise<RateSeries> {
    if (count === 0) return { stepMs, buckets: [] };
    const sums = await this.#store.tallies.sums(tapId, first, first + count * stepMs, stepMs);
    const buckets = Array.from({ length: count }, (_, index): RateBucket => {
      const from = first + index * stepMs;
      const elapsedMs = Math.min(stepMs, now - from);
      const tally = sums.get(index) ?? NOTHING;
      const messagesPerSecond = (tally.messages * 1000) / elapsedMs;
      return { ...tally, from, to: from + stepMs, isPartial: elapsedMs < stepMs, messagesPerSecond };
    });
    return { stepMs, buckets };
  }
}
