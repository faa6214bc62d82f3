import { Failure, messageOf } from '../../../model/failure.ts';
import type { Gap } from '../../../model/log.ts';
import type { Audit, CaptureOptions, Drain, DrainRequest, Intake } from '../../../port/drain.ts';
import type { Management } from '../management.ts';
import type { ApplyParts } from './apply.ts';
import { type Attachment, attach } from './attachment.ts';
import { describeRoute } from './bindings.ts';
import { audit, type Checkpoint, completeThrough, handedOver, latestCheckpoint } from './checkpoint.ts';
import { isWhole } from './coverage.ts';
import { queuesOf, type Reading, type ReadingParts, takeReading } from './reading.ts';
import { followUnbinds } from './unbinds.ts';

type DrainParts = ApplyParts & CaptureOptions & { urgent: Management };

const BUSY_AUDIT_MS = 2000;
const URGENT_AUDIT_MS = 200;
const BINDING_MS = 15_000;
const FAILURES_TO_REPORT = 3;

/** Attaches to the tap's oldest queue that has not been emptied. */
export async function openDrain(parts: DrainParts, request: DrainRequest): Promise<Drain> {
  const [queues, overview] = await Promise.all([
    queuesOf(parts.management, parts.installationId, request.tap()),
    parts.management.get<{ disable_stats?: boolean }>(['overview'], { columns: 'disable_stats' }),
  ]);
  const [oldest] = queues;
  if (!oldest) throw new Failure('BROKER_UNREACHABLE', "The tap's queue is missing.");
  const first = await attach(parts, oldest);
  let attachment: Attachment | undefined;
  try {
    const checkpoint = latestCheckpoint((await request.resume()).checkpoints);
    const queue = queues.find(({ birth }) => !checkpoint?.emptied.includes(birth)) ?? oldest;
    attachment = queue === oldest ? first : await attach(parts, queue);
    return new RabbitDrain({ ...parts, hasStatistics: !overview?.disable_stats }, request, attachment, checkpoint);
  } finally {
    if (attachment !== first) await first.line.close();
  }
}

/** Hands out whatever has arrived, and reads the counters and bindings beside it: often under traffic, rarely when idle. */
class RabbitDrain implements Drain {
  readonly #parts: DrainParts & ReadingParts;
  readonly #request: DrainRequest;
  readonly #closed = new AbortController();
  #attachment: Attachment;
  /** Kept until the handover from it is stored. */
  #left: Attachment | null = null;
  #checkpoint: Checkpoint | null;
  /** The last reading that was accounted for; null until the first. */
  #last: Reading | null = null;
  #landed: Reading | null = null;
  #withAlternate: Reading['withAlternate'] = null;
  /** Begins with the first reading that shows an alternate exchange. */
  #unbinds: Promise<void> | null = null;
  #isReading = false;
  #isAuditWanted = false;
  #readAt = 0;
  /** Of the latest readings, those that failed in a row. */
  #failed = { count: 0, cause: '' };

  constructor(
    parts: DrainParts & ReadingParts,
    request: DrainRequest,
    attachment: Attachment,
    checkpoint: Checkpoint | null,
  ) {
    this.#parts = parts;
    this.#request = request;
    this.#attachment = attachment;
    this.#checkpoint = checkpoint;
  }

  async next(): Promise<Intake> {
    const { inbox } = this.#attachment;
    if (!this.#last) return this.#account(await this.#firstReading());
    for (;;) {
      this.#request.signal.throwIfAborted();
      const landed = this.#landed;
      this.#landed = null;
      if (landed && !inbox.failure) return this.#account(landed);
      const waitMs = this.#readIfDue();
      // What has arrived is stored even if the connection is gone: the broker may not have it any more.
      if (!inbox.isEmpty) return this.#intake([], null);
      if (inbox.failure) throw inbox.failure;
      await inbox.alarm.wait(waitMs, this.#request.signal);
    }
  }

  get problem(): string | null {
    const { count, cause } = this.#failed;
    return count < FAILURES_TO_REPORT ? null : `Messages are captured, but losses cannot be counted. ${cause}`;
  }

  audit(): void {
    this.#isAuditWanted = true;
    this.#attachment.inbox.alarm.ring();
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all([this.#attachment.line.close(), this.#left?.line.close()]);
  }

  #followUnbinds(): void {
    this.#unbinds ??= followUnbinds({ ...this.#parts, management: this.#parts.urgent }, this.#request, {
      exchange: () => this.#withAlternate,
      onBehind: (failure) => this.#giveUp(failure),
      signal: this.#closed.signal,
    });
  }

  /** The broker deletes an auto-delete queue with its consumer, whatever else is out of order. */
  #giveUp(failure: Failure): void {
    const { queue, inbox, line } = this.#attachment;
    if (!queue.settings.auto_delete || inbox.failure) return;
    inbox.fail(failure);
    void line.close();
  }

  /** A new auto-delete queue is bound only now that it has a consumer, and that moment is no second gap. */
  async #firstReading(): Promise<Reading> {
    const { queue, inbox } = this.#attachment;
    const { signal, isRetiring } = this.#request;
    const deadline = Date.now() + (queue.settings.auto_delete ? BINDING_MS : 0);
    for (;;) {
      const reading = await this.#read();
      const isBound = isWhole(reading) && this.#parts.notes.bound(queue.name, reading.startedAt).length === 0;
      if (isBound || isRetiring() || Date.now() >= deadline) return reading;
      await inbox.alarm.wait(URGENT_AUDIT_MS, signal);
      signal.throwIfAborted();
    }
  }

  async #read(): Promise<Reading> {
    this.#readAt = Date.now();
    try {
      const reading = await takeReading(this.#parts, this.#request.tap(), this.#attachment);
      this.#failed = { count: 0, cause: '' };
      this.#withAlternate = reading.withAlternate;
      if (reading.withAlternate) this.#followUnbinds();
      return reading;
    } catch (error) {
      this.#failed = { count: this.#failed.count + 1, cause: messageOf(error) };
      throw this.#parts.dialer.failureOf(error);
    }
  }

  #periodMs(): number {
    const { counts, coverage } = this.#checkpoint as Checkpoint;
    const { arrived, ready, successors } = this.#last as Reading;
    const { idleCountMs } = this.#parts;
    if (this.#failed.count === 0 && (counts.hint > 0 || successors.length > 0)) return URGENT_AUDIT_MS;
    const isBusy = this.#attachment.inbox.arrived !== arrived || ready > 0 || counts.doubt || coverage.absence;
    return isBusy ? Math.min(BUSY_AUDIT_MS, idleCountMs) : idleCountMs;
  }

  /** Returns how long it is until the next reading. */
  #readIfDue(): number {
    const periodMs = this.#periodMs();
    const waitMs = this.#readAt + periodMs - Date.now();
    if (this.#isReading || this.#attachment.inbox.failure) return periodMs;
    if (waitMs > 0 && waitMs <= periodMs && !this.#isAuditWanted) return waitMs;
    this.#isAuditWanted = false;
    this.#isReading = true;
    // Capture goes on while management is away; the next reading that works accounts for the whole time.
    void this.#read()
      .catch(() => null)
      .then((reading) => {
        this.#landed = reading;
        this.#isReading = false;
        this.#attachment.inbox.alarm.ring();
      });
    return periodMs;
  }

  async #account(reading: Reading): Promise<Intake> {
    const { notes } = this.#parts;
    const { inbox, witness, queue } = this.#attachment;
    const tap = this.#request.tap();
    const { name } = queue;
    const successor = reading.ready === 0 && inbox.isEmpty ? reading.successors[0] : undefined;
    const rebound = notes.bound(name);
    // A reading that began before a repair ended may show the binding from before its deletion, and end the gap early.
    const unsure = new Set(this.#checkpoint?.birth === reading.birth ? notes.bound(name, reading.startedAt) : []);
    const sure = { ...reading, bound: reading.bound.filter((route) => !unsure.has(describeRoute(route))) };
    const { checkpoint, gaps } = audit(this.#checkpoint, sure, {
      unstored: reading.arrived - inbox.taken,
      isOpening: this.#last === null,
      isLeaving: successor !== undefined,
      isRetiring: this.#request.isRetiring(),
      rebound,
      tapCreatedAt: tap.createdAt.getTime(),
    });
    this.#checkpoint = checkpoint;
    this.#last = reading;
    if (successor) {
      const next = await attach(this.#parts, successor);
      [this.#left, this.#attachment] = [this.#attachment, next];
      notes.forgetBound(successor.name);
      this.#checkpoint = handedOver(checkpoint, successor.birth, next.inbox.found);
    }
    const intake = this.#intake(gaps, {
      startedAt: reading.startedAt,
      held: reading.successors.reduce((sum, { messages }) => sum + (messages ?? 1), reading.ready),
      isInDoubt: checkpoint.counts.doubt !== null || checkpoint.counts.hint > 0 || reading.successors.length > 0,
      completeThrough: completeThrough(checkpoint),
    });
    const { emptied } = this.#checkpoint;
    return {
      ...intake,
      acknowledge: () => {
        intake.acknowledge();
        witness.acknowledge();
        void this.#left?.line.close();
        this.#left = null;
        notes.forgetBound(name, reading.startedAt);
        notes.noteEmptied(tap.id, emptied);
      },
    };
  }

  #intake(gaps: Gap[], audited: Audit | null): Intake {
    const { inbox } = this.#attachment;
    const { messages, isFull, acknowledge } = inbox.take();
    const last = this.#checkpoint as Checkpoint;
    const redelivered =
      (last.counts.redelivered ?? 0) + messages.filter(({ envelope }) => envelope.possibleDuplicate).length;
    const repeats = messages.slice(0, last.overlap);
    for (const { envelope } of repeats) envelope.possibleDuplicate = true;
    const counts = { ...last.counts, redelivered, received: last.counts.received + messages.length };
    const checkpoint = { ...last, counts, overlap: last.overlap - repeats.length };
    this.#checkpoint = checkpoint;
    const audit = audited && { ...audited, held: audited.held + inbox.arrived - inbox.taken };
    return { gaps, messages, checkpoint, receipt: { scope: last.birth, ids: [] }, audit, isFull, acknowledge };
  }
}
