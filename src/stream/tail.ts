import pLimit from 'p-limit';
import { isGap, type LogEntry, type Position } from '../model/log.ts';
import type { Tap } from '../model/resource.ts';
import { eraOf } from '../store/log/forks.ts';
import type { LogReader, LogState, PageLimits } from '../store/log/reader.ts';

/** Of a tap's newest entries, this much at most is kept in memory. */
const TAIL_BYTES = 8 * 1024 * 1024;
/** A head that has moved further than this is left to each reader. */
const CATCH_UP: PageLimits = { entries: 500, bytes: 1024 * 1024 };
const ENVELOPE_BYTES = 512;

/** Near enough to the stored size, without encoding it again. */
function weigh(entry: LogEntry): number {
  if (isGap(entry)) return ENVELOPE_BYTES;
  const { headers, brokerHeaders, messageId, correlationId, replyTo, subject, groupId } = entry.envelope;
  let bytes = ENVELOPE_BYTES + entry.body.length;
  for (const text of [messageId, correlationId, replyTo, subject, groupId]) bytes += text?.length ?? 0;
  for (const { name, value } of headers) bytes += name.length + (value?.length ?? 0);
  for (const { name, value } of brokerHeaders) bytes += name.length + (value?.length ?? 0);
  return bytes;
}

/**
 * The state and the newest entries of one tap's log, for all its readers on this gateway. It holds only what is
 * committed, without a break, and the store has all of it: whatever is not here is read there.
 */
export class Tail {
  /** As of the last read, since its spec says how the entries are decoded. */
  tap: Tap;
  readonly #reader: LogReader;
  readonly #serially = pLimit(1);
  #state: LogState | null = null;
  #entries: LogEntry[] = [];
  #weights: number[] = [];
  #bytes = 0;
  /** The state is in doubt until a read that began after the last notice has ended. */
  #notices = 1;
  #noticesRead = 0;
  #queued: Promise<LogState | null> | null = null;
  /** The head of an append since the last read began, which may have overtaken that read. */
  #appended: Position | null = null;
  #agedThrough = 0;

  constructor(reader: LogReader, tap: Tap) {
    this.#reader = reader;
    this.tap = tap;
  }

  /** The log has changed in a way that only the store knows. */
  invalidate(): void {
    this.#notices++;
  }

  /** Takes entries that are committed, in order. */
  append(entries: readonly LogEntry[]): void {
    const head = entries.at(-1)?.position;
    if (!head) return;
    if (head.sequence > (this.#appended?.sequence ?? 0)) this.#appended = head;
    // After a break, or an overlap with what a read brought first, it starts anew.
    if (entries[0]?.position.sequence !== this.#end + 1) this.#dropThrough(Number.POSITIVE_INFINITY);
    for (const entry of entries) {
      const weight = weigh(entry);
      this.#entries.push(entry);
      this.#weights.push(weight);
      this.#bytes += weight;
    }
    let excess = 0;
    for (let bytes = this.#bytes; bytes > TAIL_BYTES; ) bytes -= this.#weights[excess++] ?? bytes;
    this.#dropThrough(this.#start + excess);
    if (this.#state && head.sequence > this.#state.head.sequence) this.#state = { ...this.#state, head };
  }

  /** Lets go of what was here at the last call already, so that a quiet tap holds nothing. */
  age(): void {
    this.#dropThrough(this.#agedThrough);
    this.#agedThrough = this.#end;
  }

  /** Null if it is in doubt, or the tap is deleted. */
  get state(): LogState | null {
    return this.#noticesRead === this.#notices ? this.#state : null;
  }

  /** Asks the store. All who ask before that read begins share it. Null once the tap is deleted. */
  refresh(): Promise<LogState | null> {
    this.#queued ??= this.#serially(() => {
      this.#queued = null;
      return this.#read().catch((error: unknown) => {
        this.invalidate();
        throw error;
      });
    });
    return this.#queued;
  }

  /** The entries that follow `sequence`; none if the next one is not here. */
  after(sequence: number, limits: PageLimits): LogEntry[] {
    const first = sequence - this.#start;
    if (first < 0 || first >= this.#entries.length) return [];
    const most = Math.min(first + limits.entries, this.#entries.length);
    let end = first + 1;
    for (let bytes = 0; end < most; end++) {
      bytes += this.#weights[end] ?? 0;
      if (bytes > limits.bytes) break;
    }
    return this.#entries.slice(first, end);
  }

  /** The sequence number before its first entry. */
  get #start(): number {
    return this.#end - this.#entries.length;
  }

  get #end(): number {
    return this.#entries.at(-1)?.position.sequence ?? 0;
  }

  #dropThrough(sequence: number): void {
    const count = sequence - this.#start;
    if (count <= 0) return;
    this.#entries.splice(0, count);
    for (const weight of this.#weights.splice(0, count)) this.#bytes -= weight;
  }

  async #read(): Promise<LogState | null> {
    const [notices, before, endBefore] = [this.#notices, this.#state, this.#end];
    this.#appended = null;
    const stored = await this.#reader.state(this.tap.id);
    const era = eraOf(this.tap);
    if (stored && (stored.generation !== this.tap.generation || stored.era !== era))
      this.tap = (await this.#reader.tap(this.tap.id)) ?? this.tap;
    // A head that went back belongs to a store that was restored, or has failed over.
    const isSetBack = !stored || stored.head.sequence < endBefore || eraOf(this.tap) !== era;
    if (isSetBack) this.#dropThrough(Number.POSITIVE_INFINITY);
    else if (before) await this.#catchUp(stored, this.#state?.head.sequence ?? 0);
    const head = this.#appended as Position | null;
    this.#state = stored && head && head.sequence > stored.head.sequence ? { ...stored, head } : stored;
    this.#dropThrough(stored?.trimmed.sequence ?? 0);
    this.#noticesRead = notices;
    return this.#state;
  }

  /** Reads what another gateway has written, once for all readers. */
  async #catchUp({ key, head }: LogState, known: number): Promise<void> {
    if (head.sequence <= known || head.sequence - known > CATCH_UP.entries) return;
    const entries = await this.#reader.after(key, known, CATCH_UP);
    if (this.#end <= known) this.append(entries);
  }
}
