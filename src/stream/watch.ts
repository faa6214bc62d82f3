import type { LogEntry } from '../model/log.ts';
import { repeat } from '../model/part.ts';
import type { Alarm } from '../model/waiting.ts';
import type { LogState } from '../store/log/reader.ts';
import type { Tail } from './tail.ts';

const POLL_MS = 1000;

/**
 * A frame costs much the same for one message as for ten. So a tap's readers, once woken, are left alone for this long,
 * and what arrives meanwhile makes one batch. The first message after a lull never waits.
 */
function restMsFor(readers: number): number {
  return Math.min(readers * 0.4, 45 + readers * 0.04, 500);
}

function summaryOf(state: LogState | null): string {
  return state ? `${state.era} ${state.head.sequence} ${state.isStopped}` : 'deleted';
}

/** Wakes one tap's readers. A notice only makes that quick; the poll is the guarantee. */
export class Watch {
  /** One for each reader. It rings whenever the tap's log may have changed. */
  readonly alarms = new Set<Alarm>();
  readonly tail: Tail;
  readonly #closed = new AbortController();
  #lastSeen = '';
  #rest: NodeJS.Timeout | null = null;
  #isWakeDue = false;

  constructor(tail: Tail) {
    this.tail = tail;
    const { signal } = this.#closed;
    void repeat({ name: 'watching a tap', intervalMs: POLL_MS, waitsFirst: true, signal }, () => this.#check());
  }

  wake(): void {
    this.#isWakeDue = this.#rest !== null;
    if (this.#isWakeDue) return;
    for (const alarm of this.alarms) alarm.ring();
    const restMs = restMsFor(this.alarms.size);
    if (restMs < 1) return;
    this.#rest = setTimeout(() => {
      this.#rest = null;
      if (this.#isWakeDue) this.wake();
    }, restMs).unref();
  }

  append(entries: readonly LogEntry[]): void {
    this.tail.append(entries);
    const { state } = this.tail;
    // So that the next poll does not wake them, and start a rest, for what they have.
    if (state) this.#lastSeen = summaryOf(state);
    this.wake();
  }

  close(): void {
    this.#closed.abort();
  }

  async #check(): Promise<void> {
    this.tail.age();
    const seen = await this.tail.refresh().then(summaryOf, () => 'unreadable');
    if (seen !== this.#lastSeen) this.wake();
    this.#lastSeen = seen;
  }
}
