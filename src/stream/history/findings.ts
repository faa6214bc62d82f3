import type { Verdict } from '../../message/filter/matcher.ts';
import { isGap, type LogEntry, type LoggedGap, type LoggedMessage } from '../../model/log.ts';
import { PAGE_BYTES, type SearchLimits } from './limits.ts';

type Matcher = (message: LoggedMessage) => Verdict;

export const MAX_GAPS = 1000;

/** What a search has found, in the order of reading. */
export class Findings {
  readonly messages: LoggedMessage[] = [];
  readonly gaps: LoggedGap[] = [];
  unsearched = 0;
  readonly matcher: Matcher;
  readonly #room: { messages: number; gaps: number };
  readonly #limits: SearchLimits;
  #bytes = 0;

  constructor(matcher: Matcher, room: { messages: number; gaps: number }, limits: SearchLimits) {
    this.matcher = matcher;
    this.#room = room;
    this.#limits = limits;
  }

  get hasRoom(): boolean {
    return this.messages.length < this.#room.messages && this.#hasBytes;
  }

  /** False if the entry belongs on the page and does not fit, so that the search has to stop before it. */
  offer(entry: LogEntry, bytes: number): boolean {
    if (isGap(entry)) {
      if (this.gaps.length >= this.#room.gaps || !this.#hasBytes) return false;
      this.gaps.push(entry);
    } else {
      const verdict = this.matcher(entry);
      if (verdict === 'UNSURE') this.unsearched++;
      if (verdict !== 'MATCH') return true;
      if (!this.hasRoom) return false;
      this.messages.push(entry);
    }
    this.#bytes += bytes;
    this.#limits.noteReturned(bytes);
    return true;
  }

  get #hasBytes(): boolean {
    return this.#bytes < PAGE_BYTES && !this.#limits.isFull;
  }
}
