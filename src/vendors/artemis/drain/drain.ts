import { Failure, messageOf } from '../../../model/failure.ts';
import type { Gap } from '../../../model/log.ts';
import type { Tap } from '../../../model/resource.ts';
import type { Audit, Drain, DrainRequest, Intake } from '../../../port/drain.ts';
import { type Audited, audit, type Checkpoint, withAccepted } from './checkpoint.ts';
import { hasRestarted } from './continuity.ts';
import { heldCopies } from './counts.ts';
import { MAX_CREDIT } from './credit.ts';
import type { Inbox } from './inbox.ts';
import type { Link } from './link.ts';
import type { Reading } from './reading.ts';

export interface Attachment {
  link: Link;
  inbox: Inbox;
  read(): Promise<Reading>;
  scope: string;
  /** Taken just before attaching. */
  before: Reading;
}

interface Sample {
  reading: Reading;
  /** The inbox's running total when the reading began. */
  arrived: number;
}

const BUSY_AUDIT_MS = 2000;
const READINGS_TO_CONFIRM = 4;
const FAILURES_TO_REPORT = 3;
/** A loss that goes on gives one gap in this many: a minute, by default. */
const IDLE_AUDITS_PER_GAP = 6;

/** The last pass put the tap on other nodes, and not on this one. */
function hasJoinedLate({ status }: Tap, node: string): boolean {
  const placed = status.nodes.filter(({ objects }) => objects.length > 0);
  return placed.length > 0 && !placed.some((each) => each.node === node);
}

/**
 * Hands out whatever has arrived, and reads the counters beside it: often under traffic, rarely when idle. A reading
 * that shows a loss is taken again while no acknowledgement is on its way, since moving counters can mislead.
 */
export class ArtemisDrain implements Drain {
  readonly #attachment: Attachment;
  readonly #request: DrainRequest;
  readonly #idleCountMs: number;
  #checkpoint: Checkpoint | null;
  #failure: Failure | null = null;
  /** The last sample that was accounted for; null until the first. */
  #last: Sample | null = null;
  #landed: Sample | null = null;
  #isSampling = false;
  #sampledAt = 0;
  #isAuditWanted = false;
  /** Of the latest readings, those that failed in a row. */
  #failedReadings = { count: 0, cause: '' };

  constructor(attachment: Attachment, previous: Checkpoint | null, request: DrainRequest, idleCountMs: number) {
    this.#attachment = attachment;
    this.#checkpoint = previous;
    this.#request = request;
    this.#idleCountMs = idleCountMs;
    void attachment.link.ended.then((failure) => {
      this.#failure = failure;
      attachment.inbox.alarm.ring();
    });
  }

  async next(): Promise<Intake> {
    const { inbox } = this.#attachment;
    if (!this.#last) return this.#account(await this.#confirm());
    for (;;) {
      this.#request.signal.throwIfAborted();
      const waitMs = this.#sampleIfDue();
      const landed = this.#landed;
      this.#landed = null;
      if (landed && !this.#failure) {
        const { gaps, checkpoint } = this.#evaluate(landed);
        const isNews = gaps.length > 0 || (checkpoint.continuity.absence && !this.#checkpoint?.continuity.absence);
        const sample = isNews ? await this.#confirm().catch(() => null) : landed;
        if (sample) return this.#account(sample);
      }
      // What has arrived is stored even if the link is gone: the broker may not have it any more.
      if (!inbox.isEmpty) return this.#intake([], null);
      if (this.#failure) throw this.#failure;
      await inbox.alarm.wait(waitMs, this.#request.signal);
    }
  }

  get problem(): string | null {
    const { count, cause } = this.#failedReadings;
    if (count >= FAILURES_TO_REPORT) return `Messages are captured, but losses cannot be counted. ${cause}`;
    return this.#last?.reading.untapped.join(' ') || null;
  }

  audit(): void {
    this.#isAuditWanted = true;
    this.#attachment.inbox.alarm.ring();
  }

  close(): Promise<void> {
    return this.#attachment.link.close();
  }

  async #sample(): Promise<Sample> {
    const { arrived } = this.#attachment.inbox;
    this.#sampledAt = Date.now();
    try {
      const reading = await this.#attachment.read();
      this.#failedReadings = { count: 0, cause: '' };
      return { arrived, reading };
    } catch (error) {
      this.#failedReadings = { count: this.#failedReadings.count + 1, cause: messageOf(error) };
      throw error;
    }
  }

  /** Returns how long it is until the next reading. */
  #sampleIfDue(): number {
    const { inbox } = this.#attachment;
    const isBusy = inbox.arrived !== this.#last?.arrived || this.#last.reading.held > 0;
    const isInDoubt = this.#checkpoint?.counts.doubtedSince || this.#checkpoint?.continuity.absence;
    const periodMs = isBusy || isInDoubt ? Math.min(BUSY_AUDIT_MS, this.#idleCountMs) : this.#idleCountMs;
    // Every drain reads at the same ticks of the clock, so that their readings share one request.
    const waitMs = (Math.floor(this.#sampledAt / periodMs) + 1) * periodMs - Date.now();
    if (this.#isSampling || this.#landed) return periodMs;
    if (waitMs > 0 && waitMs <= periodMs && !this.#isAuditWanted) return waitMs;
    this.#isAuditWanted = false;
    this.#isSampling = true;
    // Capture goes on while management is away; the next reading that works accounts for the whole time.
    void this.#sample()
      .catch(() => null)
      .then((sample) => {
        this.#landed = sample;
        this.#isSampling = false;
        inbox.alarm.ring();
      });
    return periodMs;
  }

  async #confirm(): Promise<Sample> {
    for (let tries = 1; ; tries++) {
      const sample = await this.#sample();
      const { low, high } = sample.reading.evicted;
      if (low === high || tries === READINGS_TO_CONFIRM) return sample;
    }
  }

  #evaluate({ reading }: Sample): Audited {
    const { inbox, scope, before } = this.#attachment;
    const tap = this.#request.tap();
    const last = this.#last;
    const hasMoved = last && this.#checkpoint && hasRestarted(this.#checkpoint.continuity, reading);
    if (hasMoved || scope !== `${reading.identity}:${reading.queueId}`) {
      throw new Failure('BROKER_UNREACHABLE', "The tap's queue was replaced, or the broker restarted.");
    }
    return audit(this.#checkpoint, reading, {
      opening: last ? null : { redelivered: inbox.repeats },
      isQuiet: inbox.arrived === last?.arrived && reading.killed === last.reading.killed,
      before,
      isRetiring: this.#request.isRetiring(),
      tapCreatedAt: tap.createdAt.getTime(),
      hasJoinedLate: hasJoinedLate(tap, reading.node),
      gapSpacingMs: IDLE_AUDITS_PER_GAP * this.#idleCountMs,
    });
  }

  #account(sample: Sample): Intake {
    const { inbox, link, before } = this.#attachment;
    const { startedAt, killed } = sample.reading;
    const { checkpoint, gaps } = this.#evaluate(sample);
    // Each copy that the broker fails to convert uses a credit that we never see.
    const leaked = killed - (this.#last?.reading ?? before).killed;
    if (leaked > 0) {
      link.grant(Math.min(leaked, MAX_CREDIT));
      this.#isAuditWanted = true;
    }
    const held = heldCopies(checkpoint.counts, sample.reading);
    const isInDoubt = checkpoint.counts.doubtedSince !== null;
    if (held === 0 && !isInDoubt) inbox.forgetStored();
    this.#checkpoint = checkpoint;
    this.#last = sample;
    return this.#intake(gaps, { startedAt, held, isInDoubt, completeThrough: checkpoint.completeThrough });
  }

  #intake(gaps: Gap[], audited: Audit | null): Intake {
    const { messages, ids, copies, ...steps } = this.#attachment.inbox.take();
    const checkpoint = withAccepted(this.#checkpoint as Checkpoint, copies);
    this.#checkpoint = checkpoint;
    return { gaps, messages, checkpoint, receipt: { scope: this.#attachment.scope, ids }, audit: audited, ...steps };
  }
}
