import { maskerOf } from '../message/mask/mask.ts';
import { Failure } from '../model/failure.ts';
import type { Gap } from '../model/log.ts';
import type { Logger } from '../model/logger.ts';
import type { Tap } from '../model/resource.ts';
import type { MaskMatches } from '../model/tap.ts';
import { mapInTurns } from '../model/turns.ts';
import { Alarm, pause } from '../model/waiting.ts';
import type { BufferState, TapFacet } from '../port/drain.ts';
import type { BrokerWrite } from '../port/queues.ts';
import { DrainLoop } from './drain-loop.ts';
import type { TapWriter } from './tap-writer.ts';

const READING_MS = 5000;
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;
/**
 * A commit and its acknowledgement cost the store and the broker much the same for one message as for ten, so under
 * steady traffic they start at least this far apart. A full batch never waits, nor does the first message after a lull.
 */
const COMMIT_SPACING_MS = 8;

export interface ConsumerParts {
  facet: TapFacet;
  writer: TapWriter;
  write: BrokerWrite;
  maxBodyBytes: number;
  logger: Logger;
  /** Called when capture stops working, or works again. */
  onChange(): void;
}

/** Ingest of one tap from one node: commit, then acknowledge; after any failure, attach again from what was stored. */
export class Consumer {
  tap: Tap;
  isRetiring = false;
  /** As of the last reading that was stored. */
  buffer: BufferState | null = null;
  /** How many messages this consumer has stored. */
  stored = 0;
  readonly maskMatches: MaskMatches = {};

  readonly #node: string;
  readonly #parts: ConsumerParts;
  readonly #stop = new AbortController();
  readonly #retry = new Alarm();
  readonly #news = new Alarm();
  readonly #running: Promise<void>;
  #loop: DrainLoop | null = null;
  #hasAttached = false;
  /** Why nothing is being captured; null while it is. */
  #problem: string | null = 'Capture is starting.';
  /** When the last attempt that failed had begun. */
  #failedAttemptAt = 0;

  constructor(tap: Tap, node: string, parts: ConsumerParts) {
    this.tap = tap;
    this.#node = node;
    this.#parts = parts;
    this.#running = this.#run();
  }

  get problem(): string | null {
    return this.#problem ?? this.#loop?.problem ?? null;
  }

  /** Has the broker's counters read and accounted for now. Null if that fails or takes too long. */
  async readBuffer(): Promise<BufferState | null> {
    const askedAt = Date.now();
    for (
      let leftMs = READING_MS;
      leftMs > 0 && !this.#stop.signal.aborted;
      leftMs = askedAt + READING_MS - Date.now()
    ) {
      if (this.buffer && this.buffer.startedAt > askedAt) return this.buffer;
      if (this.#failedAttemptAt > askedAt) return null;
      if (this.#loop) this.#loop.readNow();
      else this.#retry.ring();
      await this.#news.wait(leftMs, this.#stop.signal);
    }
    return null;
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted; retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)) {
      const attemptAt = Date.now();
      try {
        await this.#ingest(signal);
      } catch (error) {
        if (signal.aborted) return;
        if (this.#problem === null) retryMs = FIRST_RETRY_MS;
        this.#failedAttemptAt = attemptAt;
        this.#report(
          error instanceof Failure ? error.message : "Messages cannot be stored; the gateway's log has the cause.",
          error,
        );
      }
      await this.#retry.wait(retryMs, signal);
    }
  }

  async #ingest(signal: AbortSignal): Promise<void> {
    const { facet, writer, maxBodyBytes } = this.#parts;
    const node = this.#node;
    const logGap = (gap: Gap): void => this.#parts.logger.warn({ gap }, 'gap in capture');
    // Before attaching, so that copies wait on the broker undelivered.
    writer.requireRoom();
    const drain = await facet.drain({
      node,
      signal,
      tap: () => this.tap,
      isRetiring: () => this.isRetiring,
      resume: () => writer.resume(node, logGap),
      // Only at a takeover, or the gateways of a store and of its copy would throw each other out for ever.
      evict: this.#hasAttached ? undefined : this.#parts.write,
      write: this.#parts.write,
    });
    this.#hasAttached = true;
    this.#loop = new DrainLoop(drain);
    try {
      for await (const { gaps, messages: copies, progress, buffer, isFull, acknowledge } of this.#loop.batches(
        signal,
      )) {
        const nextDueAt = performance.now() + COMMIT_SPACING_MS;
        const { spec } = this.tap;
        const { mask = null, decode } = spec;
        const messages =
          mask && copies[0] ? await mapInTurns(copies, maskerOf(mask, decode, this.maskMatches, maxBodyBytes)) : copies;
        const storedGaps = await writer.append({ node, gaps, messages, mask, idRules: spec, progress });
        acknowledge();
        this.stored += messages.length;
        for (const gap of storedGaps) logGap(gap);
        if (buffer) {
          this.buffer = buffer;
          this.#report(null);
        }
        const restMs = nextDueAt - performance.now();
        if (messages.length > 0 && !isFull && restMs >= 1) await pause(restMs, signal);
      }
    } finally {
      this.#loop = null;
      await drain.close();
    }
  }

  #report(problem: string | null, err?: unknown): void {
    const hasChanged = problem !== this.#problem;
    this.#problem = problem;
    this.#news.ring();
    if (!hasChanged) return;
    if (problem) this.#parts.logger.warn({ err }, 'capture interrupted');
    else this.#parts.logger.info({}, 'capturing');
    this.#parts.onChange();
  }
}
