import { Failure, messageOf } from '../../../model/failure.ts';
import type { Tap } from '../../../model/resource.ts';
import { BUSY_READING_MS, type Drain, type DrainBatch, type DrainRequest } from '../../../port/drain.ts';
import { type Accounted, accountFor, type Checkpoint, withAccepted } from './checkpoint.ts';
import { hasRestarted } from './continuity.ts';
import { heldCopies } from './counts.ts';
import { MAX_CREDIT } from './credit.ts';
import type { Link } from './link.ts';
import type { Reading } from './reading.ts';
import type { Receiver } from './receiver.ts';

export interface Attachment {
  link: Link;
  receiver: Receiver;
  read(): Promise<Reading>;
  releaseScheduled(reading: Reading): Promise<void>;
  scope: string;
  /** Taken just before attaching. */
  before: Reading;
}

interface Sample {
  reading: Reading;
  /** The inbox's running total when the reading began. */
  arrived: number;
}

const READINGS_TO_CONFIRM = 4;
const READINGS_PER_AGE = 3;
/** A loss that goes on gives one gap in this many: a minute, by default. */
const IDLE_READINGS_PER_GAP = 6;

/** The last pass put the tap on other nodes, and not on this one. */
function hasJoinedLate({ status }: Tap, node: string): boolean {
  const placed = status.nodes.filter(({ objects }) => objects.length > 0);
  return placed.length > 0 && !placed.some((each) => each.node === node);
}

/** Reads until the counters hold still, or has tried often enough. */
async function steady(read: () => Promise<Sample>): Promise<Sample> {
  for (let tries = 1; ; tries++) {
    const sample = await read();
    const { low, high } = sample.reading.evicted;
    if (low === high || tries === READINGS_TO_CONFIRM) return sample;
  }
}

export class ArtemisDrain implements Drain<Sample> {
  readonly inbox: Receiver['inbox'];
  readonly #attachment: Attachment;
  readonly #request: DrainRequest;
  readonly #idleCountMs: number;
  #checkpoint: Checkpoint | null;
  /** The last sample that was accounted for; null until the first. */
  #last: Sample | null = null;
  /** The credit just granted for unreadable copies may be lost to more of them. */
  #hasLeaked = false;
  /** Why scheduled copies could not be released. */
  #heldBack: string | null = null;

  constructor(attachment: Attachment, previous: Checkpoint | null, request: DrainRequest, idleCountMs: number) {
    this.inbox = attachment.receiver.inbox;
    this.#attachment = attachment;
    this.#checkpoint = previous;
    this.#request = request;
    this.#idleCountMs = idleCountMs;
    void attachment.link.ended.then((failure) => this.inbox.fail(failure));
  }

  get problem(): string | null {
    return [...(this.#last?.reading.untapped ?? []), this.#heldBack].filter(Boolean).join(' ') || null;
  }

  async read(): Promise<Sample> {
    const { arrived } = this.inbox;
    this.#hasLeaked = false;
    const reading = await this.#attachment.read();
    this.#heldBack = await this.#attachment.releaseScheduled(reading).then(
      () => null,
      (error) => `Copies of scheduled messages wait until they are due, and may expire first. ${messageOf(error)}`,
    );
    return { arrived, reading };
  }

  dueAt(readAt: number): number {
    if (this.#hasLeaked) return readAt;
    const isBusy = this.inbox.arrived !== this.#last?.arrived || this.#last.reading.held > 0;
    const isInDoubt = this.#checkpoint?.counts.doubtedSince || this.#checkpoint?.continuity.absence;
    // Only a reading finds a scheduled copy, and it must do so before the copy expires.
    const idleMs = Math.min(this.#idleCountMs, this.#request.tap().spec.buffer.maxAgeMs / READINGS_PER_AGE);
    const periodMs = isBusy || isInDoubt ? Math.min(BUSY_READING_MS, idleMs) : idleMs;
    // Every drain reads at the same ticks of the clock, so that their readings share one request.
    return (Math.floor(readAt / periodMs) + 1) * periodMs;
  }

  async start(read: () => Promise<Sample>): Promise<DrainBatch> {
    return this.#batchFor(await steady(read));
  }

  /** Moving counters can mislead, so a reading that shows a loss is taken again while no acknowledgement is on its way. */
  async account(landed: Sample, read: () => Promise<Sample>): Promise<DrainBatch | null> {
    const { gaps, checkpoint } = this.#evaluate(landed);
    const isNews = gaps.length > 0 || (checkpoint.continuity.absence && !this.#checkpoint?.continuity.absence);
    const sample = isNews ? await steady(read).catch(() => null) : landed;
    return sample && this.#batchFor(sample);
  }

  take(): DrainBatch {
    const { receiver, scope } = this.#attachment;
    const { copies, messages, isFull, acknowledge } = receiver.take();
    const ids = copies.map(({ id }) => id).filter((id) => id !== null);
    this.#checkpoint = withAccepted(this.#checkpoint as Checkpoint, copies.length);
    return { gaps: [], messages, progress: { checkpoint: this.#checkpoint, scope, ids }, isFull, acknowledge };
  }

  close(): Promise<void> {
    return this.#attachment.link.close();
  }

  #evaluate({ reading }: Sample): Accounted {
    const { receiver, scope, before } = this.#attachment;
    const tap = this.#request.tap();
    const last = this.#last;
    const hasMoved = last && this.#checkpoint && hasRestarted(this.#checkpoint.continuity, reading);
    if (hasMoved || scope !== `${reading.identity}:${reading.queueId}`) {
      throw new Failure('BROKER_UNREACHABLE', "The tap's queue was replaced, or the broker restarted.");
    }
    return accountFor(this.#checkpoint, reading, {
      opening: last ? null : { redelivered: receiver.repeats },
      isQuiet: this.inbox.arrived === last?.arrived && reading.killed === last.reading.killed,
      before,
      isRetiring: this.#request.isRetiring(),
      tapCreatedAt: tap.createdAt.getTime(),
      hasJoinedLate: hasJoinedLate(tap, reading.node),
      gapSpacingMs: IDLE_READINGS_PER_GAP * this.#idleCountMs,
    });
  }

  #batchFor(sample: Sample): DrainBatch {
    const { receiver, link, before } = this.#attachment;
    const { startedAt, killed } = sample.reading;
    const { checkpoint, gaps } = this.#evaluate(sample);
    // Each copy that the broker fails to convert uses a credit that we never see.
    const leaked = killed - (this.#last?.reading ?? before).killed;
    this.#hasLeaked = leaked > 0;
    if (this.#hasLeaked) link.grant(Math.min(leaked, MAX_CREDIT));
    const held = heldCopies(checkpoint.counts, sample.reading);
    const isInDoubt = checkpoint.counts.doubtedSince !== null;
    if (held === 0 && !isInDoubt) receiver.forgetStored();
    this.#checkpoint = checkpoint;
    this.#last = sample;
    return {
      ...this.take(),
      gaps,
      buffer: { startedAt, held, isInDoubt, completeThrough: checkpoint.completeThrough },
    };
  }
}
