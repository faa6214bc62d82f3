import type { MessageFilter } from '../../message/filter/filter.ts';
import { type Matcher, matcherOf } from '../../message/filter/matcher.ts';
import type { LoggedGap, LoggedMessage, Position } from '../../model/log.ts';
import type { Paging } from '../../model/paging.ts';
import type { Tap } from '../../model/resource.ts';
import { Turn } from '../../model/turns.ts';
import { positionOf } from '../../store/log/cursor.ts';
import type { KeyIndex, KeyQuery } from '../../store/log/key-index.ts';
import type { LogState } from '../../store/log/reader.ts';
import type { LogSearch, Mark, Method, Step } from '../../store/log/search.ts';
import { decodeEntry, sizeOf } from '../../store/log/segment.ts';
import type { Range } from '../../store/log/segment-queries.ts';
import { retentionGap } from '../batch.ts';
import { Findings, MAX_GAPS } from './findings.ts';
import type { SearchLimits } from './limits.ts';

export interface HistoryRequest extends Paging {
  tap: Tap;
  /** With `GAPS` no message is wanted, and `size` counts gaps. */
  filter: MessageFilter | null | 'GAPS';
  /** In place of `before`: the last position that it reaches. */
  through?: Position | null;
  /** Decides in place of the filter. */
  matcher?: Matcher;
  /** Any message that matches has one of these. */
  keys?: KeyQuery | undefined;
}

/** Its lists are oldest first, in whichever direction it was read. */
export interface HistoryPage {
  messages: LoggedMessage[];
  gaps: LoggedGap[];
  start: Position | null;
  end: Position;
  hasPreviousPage: boolean;
  hasNextPage: boolean;
  scanned: number;
  unsearched: number;
  timedOut: boolean;
}

/** A scan begins with a page's worth of entries, and takes more at each step up to this many. */
const LONGEST_SCAN = 20_000;
const FIRST_FILTERED_SCAN = 1000;
const ORIGIN: Position = { sequence: 0, messages: 0 };

function placeBefore({ position, isGap }: Mark): Position {
  return { sequence: position.sequence - 1, messages: position.messages - (isGap ? 0 : 1) };
}

/** Whether it asks for a range of time from which retention has taken something. */
function reachesTrimmed({ capturedFrom, capturedBefore }: MessageFilter, { trimmedThrough }: LogState): boolean {
  if (capturedFrom === undefined) return capturedBefore !== undefined;
  return trimmedThrough !== null && capturedFrom <= trimmedThrough.getTime();
}

/**
 * One page's walk over a log. What is left lies between `#low` and `#high`, and each step moves one of them. A step
 * counts only if retention has not reached it by the time that it was read, so nothing is passed over unseen.
 */
export class Search {
  readonly #log: LogSearch;
  readonly #keys: KeyIndex;
  readonly #readState: () => Promise<LogState>;
  readonly #request: HistoryRequest;
  readonly #filter: MessageFilter;
  readonly #limits: SearchLimits;
  readonly #findings: Findings;
  #state: LogState;
  #low: Position;
  #high: Position;
  /** The entry last passed. */
  #last: Position | null = null;
  #scanned = 0;
  #scanLength: number;

  constructor(
    { search, keys }: { search: LogSearch; keys: KeyIndex },
    readState: () => Promise<LogState>,
    state: LogState,
    request: HistoryRequest,
    limits: SearchLimits,
  ) {
    const { tap, filter, size } = request;
    const after = request.after === null ? null : positionOf(tap, state, request.after);
    this.#log = search;
    this.#keys = keys;
    this.#readState = readState;
    this.#state = state;
    this.#request = request;
    this.#limits = limits;
    this.#filter = filter === 'GAPS' ? {} : (filter ?? {});
    const { matcher = matcherOf(this.#filter) } = request;
    const room = filter === 'GAPS' ? { messages: 0, gaps: size } : { messages: size, gaps: MAX_GAPS };
    this.#findings = new Findings((message) => matcher(message, tap.spec), room, limits);
    this.#scanLength = Math.max(size + 1, filter ? FIRST_FILTERED_SCAN : 0);
    this.#low = after ?? (reachesTrimmed(this.#filter, state) ? ORIGIN : state.trimmed);
    this.#high = state.head;
  }

  async run(): Promise<HistoryPage> {
    const { tap, before: cursor, through, isBackward } = this.#request;
    const before = cursor === null ? null : positionOf(tap, this.#state, cursor, 'before');
    if (before) await this.#stopBefore(before);
    else if (through && through.sequence < this.#high.sequence) this.#stopAt(through);
    const [from, to] = [this.#low, this.#high];
    const timedOut = await this.#walk();
    const { messages, gaps, unsearched } = this.#findings;
    if (isBackward) for (const list of [messages, gaps]) list.reverse();
    const [first] = [...messages.slice(0, 1), ...gaps.slice(0, 1)]
      .map(({ position }) => position)
      .sort((a, b) => a.sequence - b.sequence);
    return {
      ...{ messages, gaps, unsearched, timedOut, scanned: this.#scanned },
      start: isBackward ? (this.#last ?? before) : (first ?? null),
      end: isBackward ? to : this.#low,
      hasPreviousPage: isBackward ? !this.#isDone : from.sequence > this.#state.trimmed.sequence,
      hasNextPage: isBackward ? to.sequence < this.#state.head.sequence : !this.#isDone,
    };
  }

  get #isDone(): boolean {
    return this.#low.sequence >= this.#high.sequence;
  }

  async #stopBefore(before: Position): Promise<void> {
    const mark = await this.#log.mark(this.#state.key, before.sequence);
    // Of a deleted entry the kind is not known; it is taken for a message.
    this.#stopAt(
      before.sequence === 0 ? before : placeBefore(mark ?? { position: before, isGap: before.messages === 0 }),
    );
  }

  #stopAt(high: Position): void {
    this.#high = high;
    if (!this.#request.after && high.sequence < this.#state.trimmed.sequence) this.#low = ORIGIN;
  }

  /** True if it ran out of time. */
  async #walk(): Promise<boolean> {
    let methods: [through: number, method: Method][] | undefined;
    while (!this.#isDone && !this.#limits.isFull) {
      if (this.#limits.isLate) return true;
      const { isBackward } = this.#request;
      const next = isBackward ? this.#high.sequence : this.#low.sequence + 1;
      if (next <= this.#state.trimmed.sequence) {
        if (!this.#passTrimmed()) break;
        continue;
      }
      methods ??= await this.#methods();
      const index = methods.findIndex(([through]) => next <= through);
      const [through, method] = methods[index] ?? [next, 'SCAN'];
      // A full page still takes the cheap steps, which may show that nothing follows.
      if (method === 'SCAN' && !this.#findings.hasRoom) break;
      const after = Math.max(methods[index - 1]?.[0] ?? 0, this.#low.sequence, this.#state.trimmed.sequence);
      const range = { log: this.#state.key, after, through: Math.min(through, this.#high.sequence), isBackward };
      const { keys } = this.#request;
      const step = method === 'SCAN' ? this.#nextScan(range) : keys ? await this.#keys.narrow(range, keys) : range;
      if (!(await this.#step(step, method))) break;
    }
    return false;
  }

  /** The log in parts, each up to a sequence number. */
  async #methods(): Promise<[number, Method][]> {
    const rest: [number, Method] = [Number.POSITIVE_INFINITY, 'SKIP'];
    const { filter, keys } = this.#request;
    if (filter === 'GAPS') return [rest];
    if (keys)
      return [
        [await this.#keys.indexedThrough(this.#state.key, keys.rule), 'INDEX'],
        [rest[0], 'SCAN'],
      ];
    const { capturedFrom, capturedBefore, messageId, correlationId } = this.#filter;
    const sequenceAt = async (time: number): Promise<number> =>
      (await this.#log.positionAt(this.#state, new Date(time))).sequence;
    const from = capturedFrom === undefined ? 0 : await sequenceAt(capturedFrom);
    const to = Math.max(from, capturedBefore === undefined ? this.#high.sequence : await sequenceAt(capturedBefore));
    const hasId = messageId !== undefined || correlationId !== undefined;
    return [[from, 'SKIP'], [to, hasId ? 'INDEX' : 'SCAN'], rest];
  }

  #passTrimmed(): boolean {
    const { tap, filter, isBackward } = this.#request;
    const trimmed = this.#high.sequence < this.#state.trimmed.sequence ? this.#high : this.#state.trimmed;
    const gap = retentionGap(tap, this.#low, { ...this.#state, trimmed }, filter !== null && filter !== 'GAPS');
    if (!this.#findings.offer(gap, 0)) return false;
    if (isBackward) this.#high = this.#low;
    else this.#low = trimmed;
    this.#last = trimmed;
    this.#limits.noteStep();
    return true;
  }

  #nextScan(range: Range): Range {
    const length = Math.min(this.#scanLength, range.through - range.after);
    this.#scanLength = Math.min(this.#scanLength * 8, LONGEST_SCAN);
    return range.isBackward ? { ...range, after: range.through - length } : { ...range, through: range.after + length };
  }

  /** False once the page is full. */
  async #step(range: Step, method: Method): Promise<boolean> {
    const { found, stop } = await this.#log.candidates(range, method, this.#filter, this.#request.tap.spec);
    const reached = stop ?? (await this.#farEnd(range));
    this.#state = await this.#readState();
    if (this.#state.trimmed.sequence > range.after) return true;
    if (!reached) throw new Error(`Log ${range.log} lacks an entry that retention has not trimmed.`);
    const turn = new Turn();
    for await (const { entries, preview } of found) {
      for (const raw of entries) {
        const isRuledOut = preview !== null && this.#findings.matcher(preview(raw)) === 'NO_MATCH';
        if (!isRuledOut && !this.#findings.offer(decodeEntry(raw), sizeOf(raw))) return false;
        if (method === 'INDEX' && !raw.isGap) this.#scanned++;
        this.#pass({ position: { sequence: raw.sequence, messages: raw.messages }, isGap: raw.isGap }, method);
        if (this.#limits.isLate) return true;
        if (turn.isOver) await turn.next();
      }
    }
    this.#pass(reached, method);
    return true;
  }

  async #farEnd({ log, after, through, isBackward }: Range): Promise<Mark | undefined> {
    // Going forward, the kind of an entry is not needed.
    if (!isBackward && through === this.#high.sequence) return { position: this.#high, isGap: false };
    return this.#log.mark(log, isBackward ? after + 1 : through);
  }

  #pass(mark: Mark, method: Method): void {
    const left = this.#high.messages - this.#low.messages;
    if (this.#request.isBackward) this.#high = placeBefore(mark);
    else this.#low = mark.position;
    if (method === 'SCAN') this.#scanned += left - (this.#high.messages - this.#low.messages);
    this.#last = mark.position;
    this.#limits.noteStep();
  }
}
