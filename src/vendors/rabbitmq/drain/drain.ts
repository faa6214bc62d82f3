import { Failure } from '../../../model/failure.ts';
import { BUSY_READING_MS, type Drain, type DrainBatch, type DrainRequest } from '../../../port/drain.ts';
import type { Management } from '../management.ts';
import type { TapParts } from '../taps/apply.ts';
import { describeRoute } from '../taps/bindings.ts';
import { accountFor, type Checkpoint, completeThrough, handedOver, latestCheckpoint } from './checkpoint.ts';
import { isWhole } from './coverage.ts';
import { queuesOf, type Reading, type ReadingParts, takeReading } from './reading.ts';
import { Receiver } from './receiver.ts';
import { followUnbinds } from './unbinds.ts';

type DrainParts = TapParts & { urgent: Management };

const URGENT_READING_MS = 200;
const BINDING_MS = 15_000;

/** Attaches to the tap's oldest queue that has not been emptied. */
export async function openDrain(parts: DrainParts, request: DrainRequest): Promise<Drain> {
  const [queues, overview] = await Promise.all([
    queuesOf(parts, request.tap()),
    parts.management.get<{ disable_stats?: boolean }>(['overview'], { columns: 'disable_stats' }),
  ]);
  const [oldest] = queues;
  if (!oldest) throw new Failure('BROKER_UNREACHABLE', "The tap's queue is missing.");
  const first = await Receiver.attach(parts, request.tap(), oldest);
  let receiver: Receiver | undefined;
  try {
    const checkpoint = latestCheckpoint((await request.resume()).checkpoints);
    const queue = queues.find(({ birth }) => !checkpoint?.emptied.includes(birth)) ?? oldest;
    receiver = queue === oldest ? first : await Receiver.attach(parts, request.tap(), queue);
    return new RabbitDrain({ ...parts, hasStatistics: !overview?.disable_stats }, request, receiver, checkpoint);
  } finally {
    if (receiver !== first) await first.line.close();
  }
}

class RabbitDrain implements Drain<Reading> {
  readonly #parts: DrainParts & ReadingParts;
  readonly #request: DrainRequest;
  readonly #closed = new AbortController();
  #receiver: Receiver;
  /** Kept until the handover from it is stored. */
  #left: Receiver | null = null;
  #checkpoint: Checkpoint | null;
  /** The last reading that was accounted for; null until the first. */
  #last: Reading | null = null;
  #withAlternate: Reading['withAlternate'] = null;
  /** Begins with the first reading that shows an alternate exchange. */
  #unbinds: Promise<void> | null = null;

  constructor(
    parts: DrainParts & ReadingParts,
    request: DrainRequest,
    receiver: Receiver,
    checkpoint: Checkpoint | null,
  ) {
    this.#parts = parts;
    this.#request = request;
    this.#receiver = receiver;
    this.#checkpoint = checkpoint;
  }

  get inbox(): Receiver['inbox'] {
    return this.#receiver.inbox;
  }

  async read(): Promise<Reading> {
    const reading = await takeReading(this.#parts, this.#request.tap(), this.#receiver);
    this.#withAlternate = reading.withAlternate;
    if (reading.withAlternate) this.#followUnbinds();
    return reading;
  }

  dueAt(readAt: number, hasFailed: boolean): number {
    const { counts, coverage } = this.#checkpoint as Checkpoint;
    const { arrived, ready, successors } = this.#last as Reading;
    const { idleCountMs } = this.#parts;
    if (!hasFailed && (counts.hint > 0 || successors.length > 0)) return readAt + URGENT_READING_MS;
    const isBusy = this.inbox.arrived !== arrived || ready > 0 || counts.doubt || coverage.absence;
    return readAt + (isBusy ? Math.min(BUSY_READING_MS, idleCountMs) : idleCountMs);
  }

  /** A new auto-delete queue is bound only now that it has a consumer, and that moment is no second gap. */
  async start(read: () => Promise<Reading>): Promise<DrainBatch> {
    const { dialer, changes } = this.#parts;
    const { queue } = this.#receiver;
    const { signal, isRetiring } = this.#request;
    const deadline = Date.now() + (queue.settings.auto_delete ? BINDING_MS : 0);
    for (;;) {
      const reading = await read().catch((error: unknown) => Promise.reject(dialer.failureOf(error)));
      const isBound = isWhole(reading) && changes.bound(queue.name, reading.startedAt).length === 0;
      if (isBound || isRetiring() || Date.now() >= deadline) return this.account(reading);
      await this.inbox.alarm.wait(URGENT_READING_MS, signal);
      signal.throwIfAborted();
    }
  }

  async account(reading: Reading): Promise<DrainBatch> {
    const { changes } = this.#parts;
    const { inbox } = this;
    const { witness, queue } = this.#receiver;
    const tap = this.#request.tap();
    const { name } = queue;
    const successor = reading.ready === 0 && inbox.isEmpty ? reading.successors[0] : undefined;
    const rebound = changes.bound(name);
    // A reading that began before a repair ended may show the binding from before its deletion, and end the gap early.
    const unsure = new Set(this.#checkpoint?.birth === reading.birth ? changes.bound(name, reading.startedAt) : []);
    const sure = { ...reading, bound: reading.bound.filter((route) => !unsure.has(describeRoute(route))) };
    const { checkpoint, gaps } = accountFor(this.#checkpoint, sure, {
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
      const next = await Receiver.attach(this.#parts, tap, successor);
      [this.#left, this.#receiver] = [this.#receiver, next];
      changes.forgetBound(successor.name);
      this.#checkpoint = handedOver(checkpoint, successor.birth, next.found);
    }
    const batch = this.take();
    const onBroker = reading.successors.reduce((sum, { messages }) => sum + (messages ?? 1), reading.ready);
    const buffer = {
      startedAt: reading.startedAt,
      held: onBroker + this.inbox.arrived - this.inbox.taken,
      isInDoubt: checkpoint.counts.doubt !== null || checkpoint.counts.hint > 0 || reading.successors.length > 0,
      completeThrough: completeThrough(checkpoint),
    };
    const { emptied } = this.#checkpoint;
    return {
      ...batch,
      gaps,
      buffer,
      acknowledge: () => {
        batch.acknowledge();
        witness.acknowledge();
        void this.#left?.line.close();
        this.#left = null;
        changes.forgetBound(name, reading.startedAt);
        changes.noteEmptied(tap.id, emptied);
      },
    };
  }

  take(): DrainBatch {
    const { messages, isFull, acknowledge } = this.#receiver.take();
    const last = this.#checkpoint as Checkpoint;
    const redelivered =
      (last.counts.redelivered ?? 0) + messages.filter(({ envelope }) => envelope.possibleDuplicate).length;
    const repeats = messages.slice(0, last.overlap);
    for (const { envelope } of repeats) envelope.possibleDuplicate = true;
    const counts = { ...last.counts, redelivered, received: last.counts.received + messages.length };
    const checkpoint = { ...last, counts, overlap: last.overlap - repeats.length };
    this.#checkpoint = checkpoint;
    return { gaps: [], messages, progress: { checkpoint, scope: last.birth, ids: [] }, isFull, acknowledge };
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all([this.#receiver.line.close(), this.#left?.line.close()]);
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
    const { queue, line } = this.#receiver;
    if (!queue.settings.auto_delete || this.inbox.failure) return;
    this.inbox.fail(failure);
    void line.close();
  }
}
