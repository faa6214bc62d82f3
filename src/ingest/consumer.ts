import { masked } from '../message/mask/mask.ts';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import type { Tap } from '../model/resource.ts';
import type { MaskMatches } from '../model/tap.ts';
import { Alarm, pause } from '../model/waiting.ts';
import type { Audit, Drain, TapFacet } from '../port/drain.ts';
import type { BrokerWrite } from '../port/queues.ts';
import type { TapLog } from './tap-writer.ts';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;
/**
 * A commit and its acknowledgement cost the store and the broker much the same for one message as for ten, so under
 * steady traffic they start at least this far apart. A full batch never waits, nor does the first message after a lull.
 */
const COMMIT_SPACING_MS = 8;

export interface LaneParts {
  facet: TapFacet;
  log: TapLog;
  write: BrokerWrite;
  logger: Logger;
  /** Called when capture stops working, or works again. */
  onChange(): void;
}

/** Ingest of one tap from one node: commit, then acknowledge; after any failure, attach again from what was stored. */
export class Lane {
  tap: Tap;
  isRetiring = false;
  lastAudit: Audit | null = null;
  /** How many messages this lane has stored. */
  stored = 0;
  readonly maskMatches: MaskMatches = {};

  readonly #node: string;
  readonly #parts: LaneParts;
  readonly #stop = new AbortController();
  readonly #retry = new Alarm();
  readonly #news = new Alarm();
  readonly #running: Promise<void>;
  #drain: Drain | null = null;
  #hasAttached = false;
  /** Why nothing is being captured; null while it is. */
  #problem: string | null = 'Capture is starting.';
  /** When the last attempt that failed had begun. */
  #failedAttemptAt = 0;

  constructor(tap: Tap, node: string, parts: LaneParts) {
    this.tap = tap;
    this.#node = node;
    this.#parts = parts;
    this.#running = this.#run();
  }

  get problem(): string | null {
    return this.#problem ?? this.#drain?.problem ?? null;
  }

  /** Has the broker's counters read and accounted for now. Null if that fails or takes too long. */
  async audit(timeoutMs: number): Promise<Audit | null> {
    const askedAt = Date.now();
    for (let leftMs = timeoutMs; leftMs > 0 && !this.#stop.signal.aborted; leftMs = askedAt + timeoutMs - Date.now()) {
      if (this.lastAudit && this.lastAudit.startedAt > askedAt) return this.lastAudit;
      if (this.#failedAttemptAt > askedAt) return null;
      if (this.#drain) this.#drain.audit();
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
    const { facet, log } = this.#parts;
    const node = this.#node;
    // Before attaching, so that copies wait on the broker undelivered.
    log.requireRoom();
    const drain = await facet.drain({
      node,
      signal,
      tap: () => this.tap,
      isRetiring: () => this.isRetiring,
      resume: () => log.resume(),
      // Only at a takeover, or the gateways of a store and of its copy would throw each other out for ever.
      evict: this.#hasAttached ? undefined : this.#parts.write,
      write: this.#parts.write,
    });
    this.#hasAttached = true;
    this.#drain = drain;
    try {
      while (!signal.aborted) {
        const {
          gaps,
          messages: copies,
          checkpoint,
          receipt,
          audit,
          isFull,
          onStoring,
          acknowledge,
        } = await drain.next();
        const nextDueAt = performance.now() + COMMIT_SPACING_MS;
        const { spec } = this.tap;
        const messages = masked(copies, spec, this.maskMatches);
        await log.append(
          { node, gaps, messages, mask: spec.mask ?? null, progress: { checkpoint, ...receipt } },
          onStoring,
        );
        acknowledge();
        this.stored += messages.length;
        for (const gap of gaps) this.#parts.logger.warn({ gap }, 'gap in capture');
        if (audit) {
          this.lastAudit = audit;
          this.#report(null);
        }
        const restMs = nextDueAt - performance.now();
        if (messages.length > 0 && !isFull && restMs >= 1) await pause(restMs, signal);
      }
    } finally {
      this.#drain = null;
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
