// AMQP messages are read over one link, which is quick. Any other is listed by management first, since only some of
// those can be asked for safely, and is acted on by its id.
import { Failure } from '../../../model/failure.ts';
import { FIRST_BATCH, nextBatchSize } from '../../../port/bulk.ts';
import type { QueueBatch, QueueReading, Transfer, TransferOutcome } from '../../../port/queues.ts';
import { InDoubt } from '../../../port/sending.ts';
import type { QueueItem } from '../inventory/model.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings } from '../settings/effective.ts';
import { Browser } from './browser.ts';
import { reaches } from './copier.ts';
import { Mover } from './mover.ts';
import { type Delivered, deliveredFrom, isAttachable, Receiver } from './receiver.ts';
import type { ListedMessage } from './shown.ts';
import { findQueue, type Target, targetsNamed } from './targets.ts';
import { fetchable, fetchWhole, IS_AMQP, IS_NOT_AMQP, MAX_FETCHED, QUIET_MS, wholeOr } from './whole.ts';

/** After this long without a message, the rest are looked for by management. */
const SHORT_QUIET_MS = 100;
/** A crash counts as one delivery of the batch in hand. */
const LEAST_ATTEMPTS = 5;

export const waitingIn = ({ counters }: QueueItem): number =>
  Math.max(0, Number(counters.messageCount - counters.deliveringCount - counters.scheduledCount));

/** Whether a consumer of Tapline's would get every message, and disturb nobody. */
async function takesConsumer(node: ArtemisNode, queue: QueueItem): Promise<boolean> {
  const [settings, { answers }] = await Promise.all([
    effectiveSettings(node, queue.address),
    node.query((mbeans) => ({ needed: read(mbeans.queue(queue), 'ConsumersBeforeDispatch') })),
  ]);
  const attempts = Number(settings.maxDeliveryAttempts ?? LEAST_ATTEMPTS);
  return !(
    queue.counters.consumerCount > 0n ||
    queue.paused ||
    queue.purgeOnNoConsumers ||
    queue.maxConsumers === 0 ||
    queue.lastValueKey !== null ||
    queue.ringSize !== null ||
    answers.needed.value<number>() > 1 ||
    settings.defaultNonDestructive === true ||
    (attempts >= 0 && attempts < LEAST_ATTEMPTS) ||
    (queue.autoDelete && Number(settings.autoDeleteQueuesMessageCount ?? 0) !== 0)
  );
}

class Reader {
  #seen = 0;
  #accepted = 0;
  readonly #node: ArtemisNode;
  readonly #queue: QueueItem;
  readonly #mover: Mover;
  readonly #reading: QueueReading;
  #size: number;

  constructor(node: ArtemisNode, queue: QueueItem, mover: Mover, reading: QueueReading) {
    this.#node = node;
    this.#queue = queue;
    this.#mover = mover;
    this.#reading = reading;
    this.#size = Math.min(FIRST_BATCH, reading.size);
  }

  get #left(): number {
    return waitingIn(this.#queue) - this.#seen;
  }

  async *all(targets: readonly Target[]): AsyncGenerator<QueueBatch, void> {
    const [node, queue, isLook] = [this.#node, this.#queue, this.#reading.targets === null];
    const isDirect =
      isLook ||
      (targets.every(({ copyAddress, diverts }) => copyAddress && diverts.length === 0) &&
        (await takesConsumer(node, queue)));
    if (!isDirect || !isAttachable(queue)) return yield* this.#listed('', waitingIn(queue));
    const right = isLook ? 'BROWSE' : 'CONSUME';
    const receiver = await Receiver.open(node, queue, { selector: IS_AMQP, right, maxBodyBytes: Infinity });
    try {
      yield* this.#direct(receiver, SHORT_QUIET_MS);
      // What has arrived since the count may have been read in place of older messages of other protocols.
      const now = await findQueue(node, queue.name);
      if (this.#left === 0 && now?.counters.messagesAdded === queue.counters.messagesAdded) return;
      yield* this.#listed(IS_NOT_AMQP, waitingIn(queue));
      yield* this.#direct(receiver, QUIET_MS);
    } finally {
      await receiver.close();
      await this.#requireLetGo();
    }
  }

  /** The broker confirms no acknowledgement, and does not show that a queue is non-destructive. */
  async #hasLetGo(): Promise<boolean> {
    const wanted = Number(this.#queue.counters.messagesAcknowledged) + this.#accepted;
    return reaches(wanted, async () => {
      const { answers } = await this.#node.query((mbeans) => ({
        count: read(mbeans.queue(this.#queue), 'MessagesAcknowledged'),
      }));
      return answers.count.optional<number>() ?? Infinity;
    });
  }

  async #requireLetGo(): Promise<void> {
    if (this.#accepted === 0 || (await this.#hasLetGo())) return;
    throw new Failure('BROKER_UNREACHABLE', 'The broker has not taken every acknowledgement.');
  }

  async *#direct(receiver: Receiver, quietMs: number): AsyncGenerator<QueueBatch, void> {
    while (this.#left > 0) {
      const raws = await receiver.take(Math.min(this.#size, this.#left), quietMs);
      if (raws.length === 0) return;
      const wholes = raws.map((raw) => deliveredFrom(raw, false, Infinity));
      const messages = wholes.map(({ message }) => message);
      this.#seen += raws.length;
      this.#size = nextBatchSize(messages, this.#reading.size);
      receiver.ask(Math.min(this.#size, this.#left));
      const kept = new Set(raws);
      const act = async (transfers: readonly Transfer[]): Promise<TransferOutcome[]> => {
        const copies = transfers.map((transfer) => ({ whole: wholes[transfer.index] as Delivered, transfer }));
        const outcomes = await this.#mover.copy(copies);
        const done = copies.filter((_, index) => outcomes[index] === null).map(({ whole }) => whole.raw);
        receiver.settle(done, 'accept');
        for (const raw of done) kept.delete(raw);
        const isFirst = this.#accepted === 0 && done.length > 0;
        this.#accepted += done.length;
        if (!isFirst || (await this.#hasLetGo())) return outcomes;
        this.#accepted = 0;
        const failure = new Failure(
          'REFUSED',
          'The queue keeps what its consumers acknowledge: it is non-destructive.',
        );
        return outcomes.map((outcome, at) => outcome ?? (transfers[at]?.to ? new InDoubt(failure) : failure));
      };
      yield { messages, act };
      receiver.settle([...kept], this.#reading.targets ? 'passOver' : 'accept');
    }
  }

  async *#listed(filter: string, most: number): AsyncGenerator<QueueBatch, void> {
    const place = { node: this.#node, queue: this.#queue, maxBodyBytes: Infinity };
    let removed = 0;
    for await (const page of new Browser(this.#node, this.#queue, filter).pages(most, MAX_FETCHED - 1, () => removed)) {
      for (const listed of fetchable(page)) {
        const wholes = await fetchWhole(place, listed);
        const act = async (transfers: readonly Transfer[]): Promise<TransferOutcome[]> => {
          const all = transfers.map((transfer) => {
            const each = listed[transfer.index] as ListedMessage;
            return { listed: each, whole: wholes.get(each.id), transfer };
          });
          const outcomes = await this.#mover.byId(all);
          removed += outcomes.filter((outcome) => outcome === null).length;
          return outcomes;
        };
        this.#seen += listed.length;
        yield { messages: listed.map((each) => wholeOr(each, wholes)), act };
      }
    }
  }
}

export async function* readQueue(
  node: ArtemisNode,
  queue: QueueItem,
  reading: QueueReading,
): AsyncGenerator<QueueBatch, void> {
  const targets = await targetsNamed(node, reading.targets ?? []);
  const mover = new Mover(node, queue, targets);
  try {
    yield* new Reader(node, queue, mover, reading).all(targets);
  } finally {
    await mover.close();
  }
}
