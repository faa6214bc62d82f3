import { Failure } from '../../model/failure.ts';
import type { Position } from '../../model/log.ts';
import type { Logger } from '../../model/logger.ts';
import type { Tap } from '../../model/resource.ts';
import type { Subscription } from '../../model/subscription.ts';
import { pause, stoppable, Turns } from '../../model/waiting.ts';
import type { SubscriptionRecords } from '../../store/subscriptions.ts';
import type { Batch } from '../batch.ts';
import { type Feed, patiently } from '../feed.ts';
import { Reader } from './reader.ts';
import type { Uptime } from './uptime.ts';

const SAVE_UPTIME_MS = 60_000;

export interface AttachmentsParts {
  records: SubscriptionRecords;
  feed: Feed;
  uptime: Uptime;
  logger: Logger;
}

/** Who is reading which durable subscription, and the reclaiming of those that nobody reads. */
export class Attachments {
  /** Whatever depends on whether a reader is attached takes turns here. */
  readonly turns = new Turns();

  readonly #parts: AttachmentsParts;
  readonly #readers = new Map<string, Reader>();
  readonly #stripes = new Map<string, Turns>();
  #savedUptime: number;

  constructor(parts: AttachmentsParts) {
    this.#parts = parts;
    this.#savedUptime = parts.uptime.now();
  }

  readerOf(id: string): Reader | undefined {
    return this.#readers.get(id);
  }

  /** Call it in a turn. */
  attach(tap: Tap, subscription: Subscription): AsyncIterableIterator<Batch> {
    const { id, name } = subscription;
    const reader = new Reader(subscription);
    const older = this.#readers.get(id);
    this.#readers.set(id, reader);
    older?.end(
      new Failure(
        'SUPERSEDED',
        `A newer reader took over ${JSON.stringify(name)}. Give each reader a name of its own.`,
      ),
    );
    reader.signal.addEventListener('abort', () => this.#detach(id, reader));
    return stoppable((signal) => {
      signal.addEventListener('abort', () => reader.end(null));
      return this.#deliver(tap, subscription, reader);
    });
  }

  /** Work on one subscription's position takes turns, so that no acknowledgement straddles a seek or an attachment. */
  onPosition<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    // Ids are hashes, so their first digits spread them over a bounded number of queues.
    const stripe = id.slice(0, 2);
    const turns = this.#stripes.get(stripe) ?? new Turns();
    this.#stripes.set(stripe, turns);
    return turns.take(work);
  }

  /** Null if there is no such subscription. */
  acknowledge(id: string, through: Position): Promise<Subscription | null> {
    const { records, uptime } = this.#parts;
    return this.onPosition(id, async () => {
      const current = (await records.acknowledge(id, through, uptime.now())) ?? (await records.find(id));
      if (current) this.#readers.get(id)?.update(current);
      return current;
    });
  }

  /** Acknowledges what a filter passed over, or all in automatic mode, so that it is no backlog. Null if none is. */
  async settle(id: string): Promise<Subscription | null> {
    const settled = this.#readers.get(id)?.settled;
    return settled ? this.acknowledge(id, settled) : null;
  }

  async run(intervalMs: number, signal: AbortSignal): Promise<void> {
    const { logger, records, uptime } = this.#parts;
    while (!signal.aborted) {
      await this.reclaim().catch((err: unknown) => logger.warn({ err }, 'reclaiming subscriptions failed'));
      await pause(intervalMs, signal);
    }
    // At worst, idle subscriptions live a minute longer.
    await this.turns.take(() => records.saveUptime(uptime.now())).catch(() => undefined);
  }

  reclaim(): Promise<void> {
    const { records, uptime, logger } = this.#parts;
    return this.turns.take(async () => {
      const now = uptime.now();
      const reclaimed = await records.reclaim(now, [...this.#readers.keys()]).catch((error: unknown) => {
        // Nobody could have attached meanwhile.
        uptime.settle(false);
        throw error;
      });
      uptime.settle(true);
      for (const { principal, name, tapId } of reclaimed)
        logger.warn({ principal, name, tapId }, 'idle subscription reclaimed');
      if (now - this.#savedUptime < SAVE_UPTIME_MS) return;
      await records.saveUptime(now);
      this.#savedUptime = now;
    });
  }

  async *#deliver(tap: Tap, { id, acknowledged, filter }: Subscription, reader: Reader): AsyncGenerator<Batch, void> {
    const { signal } = reader;
    try {
      for await (const batch of this.#parts.feed.follow(
        tap,
        acknowledged,
        filter,
        (at) => reader.allowance(at),
        signal,
      )) {
        reader.sending(batch);
        yield batch;
        if (signal.aborted) break;
        reader.sent(batch);
        await patiently(() => this.settle(id), signal);
      }
      if (reader.dismissal) throw reader.dismissal;
    } finally {
      reader.end(null);
    }
  }

  #detach(id: string, reader: Reader): void {
    if (this.#readers.get(id) !== reader) return;
    this.#readers.delete(id);
    const { records, uptime } = this.#parts;
    const idleSince = uptime.now();
    // If this fails, the next reclaiming starts the clock.
    this.turns.take(async () => this.#readers.has(id) || records.change(id, { idleSince })).catch(() => undefined);
  }
}
