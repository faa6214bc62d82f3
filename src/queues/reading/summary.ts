import type { Maybe } from '../../model/input.ts';
import type { PlacedMessage } from './choice.ts';
import { type Grouping, groupingBy, groupKeyOf, type Label, type Membership } from './grouping.ts';

export const MAX_GROUPS = 1000;
/** Once the samples take this much, further ones are cut. */
const [SAMPLES_BYTES, CUT_SAMPLE_BYTES] = [4 * 2 ** 20, 1024];

export interface Group extends Label {
  key: string;
  count: number;
  oldestAt: number | null;
  newestAt: number | null;
  sample: PlacedMessage;
}

/** Counts messages by their origin, reason and error, or by the value of an expression. */
export class Summary {
  /** Those past the last group, or whose value could not be known. */
  ungrouped = 0;
  readonly #groups = new Map<string, Group>();
  readonly #grouping: Grouping;
  #sampleBytes = 0;

  constructor(by: Maybe<string>) {
    this.#grouping = groupingBy(by);
  }

  /** The largest first. */
  get groups(): Group[] {
    return [...this.#groups.values()].sort((a, b) => b.count - a.count);
  }

  add(message: PlacedMessage): void {
    const member = this.#grouping(message);
    const group = member && (this.#groups.get(member.identity) ?? this.#open(member, message));
    if (!member || !group) return void this.ungrouped++;
    group.count++;
    if (group.error !== member.label.error) group.error = member.pattern;
    const time = message.origin?.at ?? message.envelope.sentAt;
    if (time === undefined) return;
    group.oldestAt = Math.min(group.oldestAt ?? time, time);
    group.newestAt = Math.max(group.newestAt ?? time, time);
  }

  #open(member: Membership, message: PlacedMessage): Group | null {
    if (this.#groups.size === MAX_GROUPS) return null;
    const isCut = this.#sampleBytes + message.body.length > SAMPLES_BYTES && message.body.length > CUT_SAMPLE_BYTES;
    const body = Buffer.from(isCut ? message.body.subarray(0, CUT_SAMPLE_BYTES) : message.body);
    this.#sampleBytes += body.length;
    const sample = { ...message, body, envelope: { ...message.envelope, ...(isCut && { truncated: true as const }) } };
    const group = { ...member.label, key: groupKeyOf(member), count: 0, oldestAt: null, newestAt: null, sample };
    this.#groups.set(member.identity, group);
    return group;
  }
}
