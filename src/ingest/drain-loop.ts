import { messageOf } from '../model/failure.ts';
import type { Drain, DrainBatch } from '../port/drain.ts';

const FAILURES_TO_REPORT = 3;

/** Hands out whatever has arrived in a drain, and reads the broker's counters beside it whenever they are due. */
export class DrainLoop {
  readonly #drain: Drain;
  #readAt = 0;
  #isReading = false;
  #isReadingWanted = false;
  /** A reading that has ended, and is not yet accounted for. */
  #landed: { reading: unknown } | null = null;
  /** Of the latest readings, those that failed in a row. */
  #failed = { count: 0, cause: '' };

  constructor(drain: Drain) {
    this.#drain = drain;
  }

  /** What is wrong although copies still come. */
  get problem(): string | null {
    const { count, cause } = this.#failed;
    if (count >= FAILURES_TO_REPORT) return `Messages are captured, but losses cannot be counted. ${cause}`;
    return this.#drain.problem ?? null;
  }

  /** Has the counters read now, in place of when they are next due. */
  readNow(): void {
    this.#isReadingWanted = true;
    this.#drain.inbox.alarm.ring();
  }

  /** Each batch has to be stored and acknowledged before the next is asked for. Throws when the drain fails. */
  async *batches(signal: AbortSignal): AsyncGenerator<DrainBatch, void> {
    const drain = this.#drain;
    if (!signal.aborted) yield await drain.start(this.#read);
    while (!signal.aborted) {
      const { inbox } = drain;
      const landed = this.#landed;
      this.#landed = null;
      const accounted = landed && !inbox.failure && (await drain.account(landed.reading, this.#read));
      if (accounted) {
        yield accounted;
        continue;
      }
      const waitMs = this.#readIfDue();
      // What has arrived is stored even if the connection is gone: the broker may not have it any more.
      if (!inbox.isEmpty) yield drain.take();
      else if (inbox.failure) throw inbox.failure;
      else await inbox.alarm.wait(waitMs, signal);
    }
  }

  /** Returns how long the loop may sleep. */
  #readIfDue(): number {
    if (this.#isReading || this.#drain.inbox.failure) return Number.POSITIVE_INFINITY;
    const now = Date.now();
    const waitMs = this.#drain.dueAt(this.#readAt, this.#failed.count > 0) - now;
    // A clock that was set back must not put the reading off.
    if (waitMs > 0 && now >= this.#readAt && !this.#isReadingWanted) return waitMs;
    this.#isReadingWanted = false;
    this.#isReading = true;
    // Capture goes on while management is away; the next reading that works accounts for the whole time.
    void this.#read()
      .then(
        (reading) => ({ reading }),
        () => null,
      )
      .then((landed) => {
        this.#landed = landed;
        this.#isReading = false;
        this.#drain.inbox.alarm.ring();
      });
    return Number.POSITIVE_INFINITY;
  }

  readonly #read = async (): Promise<unknown> => {
    this.#readAt = Date.now();
    try {
      const reading = await this.#drain.read();
      this.#failed = { count: 0, cause: '' };
      return reading;
    } catch (error) {
      this.#failed = { count: this.#failed.count + 1, cause: messageOf(error) };
      throw error;
    }
  };
}
