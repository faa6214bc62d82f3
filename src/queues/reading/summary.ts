import { checkedText, MAX_WHERE_LENGTH } from '../../message/filter/filter.ts';
import { evaluatorOf } from '../../message/filter/matcher.ts';
import { Failure } from '../../model/failure.ts';
import type { Maybe } from '../../model/input.ts';
import type { MessageOrigin } from '../../model/message.ts';
import type { PlacedMessage } from './choice.ts';

export const MAX_GROUPS = 1000;
const MAX_VALUE_LENGTH = 1000;
/** Once the samples take this much, further ones are cut. */
const [SAMPLES_BYTES, CUT_SAMPLE_BYTES] = [4 * 2 ** 20, 1024];
/** What differs between two errors of one cause: UUIDs, and numbers of four digits or more. */
const VARYING = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{4,}/gi;

export interface Group extends Pick<MessageOrigin, 'address' | 'queue' | 'reason' | 'error'> {
  value: string | null;
  count: number;
  oldestAt: number | null;
  newestAt: number | null;
  sample: PlacedMessage;
}

type Label = Pick<Group, 'address' | 'queue' | 'reason' | 'error' | 'value'>;

const NO_LABEL: Label = { address: null, queue: null, reason: null, error: null, value: null };

/** A copy, since a slice would keep the whole text in memory. */
const shortened = (text: Maybe<string>): string | null =>
  typeof text === 'string' ? Buffer.from(text.slice(0, MAX_VALUE_LENGTH)).toString() : null;

function checkedEvaluator(by: string): ReturnType<typeof evaluatorOf> {
  try {
    return evaluatorOf(checkedText(by, 'by', MAX_WHERE_LENGTH));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure(error.code, error.message.replace('`where`', '`by`'), { field: 'by' });
  }
}

/** Counts messages by their origin, reason and error, or by the value of an expression. */
export class Summary {
  /** Those past the last group, or whose value could not be known. */
  ungrouped = 0;
  readonly #groups = new Map<string, Group>();
  readonly #evaluate: ReturnType<typeof evaluatorOf> | null;
  #sampleBytes = 0;

  constructor(by: Maybe<string>) {
    this.#evaluate = by?.trim() ? checkedEvaluator(by) : null;
  }

  /** The largest first. */
  get groups(): Group[] {
    return [...this.#groups.values()].sort((a, b) => b.count - a.count);
  }

  add(message: PlacedMessage): void {
    const label = this.#labelOf(message);
    const pattern = label?.error?.replace(VARYING, '…') ?? null;
    const key = label && JSON.stringify([label.address, label.queue, label.reason, pattern, label.value]);
    const group = label && key && (this.#groups.get(key) ?? this.#open(key, label, message));
    if (!group) return void this.ungrouped++;
    group.count++;
    if (group.error !== label.error) group.error = pattern;
    const time = message.origin?.at ?? message.envelope.sentAt;
    if (time === undefined) return;
    group.oldestAt = Math.min(group.oldestAt ?? time, time);
    group.newestAt = Math.max(group.newestAt ?? time, time);
  }

  #labelOf(message: PlacedMessage): Label | null {
    if (this.#evaluate) {
      const value = this.#evaluate(message, message);
      return value === undefined ? null : { ...NO_LABEL, value: shortened(value) };
    }
    const { address = null, queue = null, reason = null, error } = message.origin ?? {};
    return { address, queue, reason, error: shortened(error), value: null };
  }

  #open(key: string, label: Label, message: PlacedMessage): Group | null {
    if (this.#groups.size === MAX_GROUPS) return null;
    const isCut = this.#sampleBytes + message.body.length > SAMPLES_BYTES && message.body.length > CUT_SAMPLE_BYTES;
    const body = Buffer.from(isCut ? message.body.subarray(0, CUT_SAMPLE_BYTES) : message.body);
    this.#sampleBytes += body.length;
    const sample = { ...message, body, envelope: { ...message.envelope, ...(isCut && { truncated: true as const }) } };
    const group = { ...label, count: 0, oldestAt: null, newestAt: null, sample };
    this.#groups.set(key, group);
    return group;
  }
}
