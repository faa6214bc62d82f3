// RabbitMQ cannot browse, so every message is taken. Those that stay are held, and given back at the end. Where that
// counts towards a delivery limit, each is copied to the back of its queue instead, and then acknowledged.
import type { Message as Delivery } from 'amqplib';
import { continued, Failure } from '../../../model/failure.ts';
import { randomId } from '../../../model/random-id.ts';
import { pause, within } from '../../../model/waiting.ts';
import { FIRST_BATCH, nextBatchSize, UNPLANNED } from '../../../port/bulk.ts';
import type { QueueBatch, QueuedMessage, QueueReading, Transfer, TransferOutcome } from '../../../port/queues.ts';
import type { Line } from '../taps/dialer.ts';
import { readPropertiesExactly } from '../taps/headers.ts';
import { copyOf, readerOf } from './copy-of.ts';
import type { QueueDetails } from './details.ts';
import { inBatches, singly } from './fetch.ts';
import { Publisher, type Source } from './publisher.ts';
import { queuedFrom } from './queued.ts';

interface Work extends Source {
  republishes: boolean;
  targets: readonly QueueDetails[];
  /** Told before it takes any message, and once it has put all back. */
  noteRisk(isAtRisk: boolean): void;
}

interface Taken {
  deliveries: Delivery[];
  messages: QueuedMessage[];
  /** The indexes of those that have not left. */
  kept: Set<number>;
}

const [RETURN_MS, RETURN_POLL_MS] = [3000, 20];
const TOO_LARGE = 'its headers do not fit one frame';
const GIVEN_BACK =
  'The messages in hand were given back, which counts towards the delivery limit, so mend the cause before you look again. Some may now be in the queue twice.';

class Reader {
  readonly #work: Work;
  readonly #line: Line;
  readonly #publisher: Publisher | null;
  readonly #id = randomId(12);
  #hasFailed = false;
  /** Their tags, the oldest first. */
  readonly #unacknowledged = new Set<number>();

  constructor(work: Work, line: Line, publisher: Publisher | null) {
    this.#work = work;
    this.#line = line;
    this.#publisher = publisher;
  }

  async *batches({ size: most, signal }: QueueReading): AsyncGenerator<QueueBatch, void> {
    const { queue, republishes } = this.#work;
    const { channel } = this.#line;
    const { messageCount, consumerCount } = await channel.checkQueue(queue.name);
    const fetch = (queue.auto_delete || consumerCount > 0 ? singly : inBatches)(this.#line, queue.name);
    let [left, size] = [messageCount, Math.min(FIRST_BATCH, most)];
    let mayBeOvertaken = !republishes && 'x-max-priority' in (queue.arguments ?? {});
    const next = async (): Promise<Taken | null> => {
      // Arrivals of a higher priority were read in place of as many older messages.
      if (left === 0 && mayBeOvertaken)
        [left, mayBeOvertaken] = [(await channel.checkQueue(queue.name)).messageCount, false];
      const fetched = left > 0 && !signal.aborted ? await fetch(Math.min(size, left)) : [];
      if (fetched.length === 0) return null;
      for (const { fields } of fetched) this.#unacknowledged.add(fields.deliveryTag);
      const deliveries = fetched.filter((each) => readerOf(each) !== this.#id);
      const messages = deliveries.map((each) => queuedFrom(each, Infinity));
      [left, size] = [left - deliveries.length, nextBatchSize(messages, most)];
      return { deliveries, messages, kept: new Set(deliveries.keys()) };
    };

    // The next batch is on its way while the caller has one.
    this.#work.noteRisk(true);
    let coming = next();
    async function advance(): Promise<Taken | null> {
      const taken = await coming;
      coming = taken ? next() : coming;
      coming.catch(() => {});
      return taken;
    }

    // The batch that the caller has. It is null after a failure here, which leaves nothing to be finished.
    let shown: Taken | null = null;
    try {
      for (let taken = await advance(); taken; taken = await advance()) {
        const batch = taken;
        shown = batch;
        yield { messages: batch.messages, act: (transfers) => this.#act(batch, transfers) };
        shown = null;
        if (republishes) await this.#putBack(batch);
      }
    } finally {
      // Stopping halfway would leave the oldest messages behind the newest.
      for (; shown && republishes; shown = await advance()) await this.#putBack(shown);
      await coming;
      await this.#giveBack();
      if (!this.#hasFailed) this.#work.noteRisk(false);
    }
  }

  /** The queue takes them back some time after their channel has closed, and the next reader must find them all. */
  async #giveBack(): Promise<void> {
    const [{ model, channel }, { name }] = [this.#line, this.#work.queue];
    // Once this is answered, the channel has every acknowledgement.
    const all = (await channel.checkQueue(name)).messageCount + this.#unacknowledged.size;
    if (this.#unacknowledged.size === 0) return;
    await channel.close();
    const other = (await model.createChannel()).on('error', () => {});
    for (let [most, stillFor] = [0, 0]; stillFor < RETURN_MS; await pause(RETURN_POLL_MS)) {
      const { messageCount, consumerCount } = await other.checkQueue(name);
      // Consumers may take them as fast as they come back.
      if (messageCount >= all || consumerCount > 0) return;
      [most, stillFor] = messageCount > most ? [messageCount, 0] : [most, stillFor + RETURN_POLL_MS];
    }
  }

  /** They come in the order of their arrival. One frame will do for those that nothing older waits before. */
  #acknowledge(deliveries: readonly Delivery[]): void {
    const { channel } = this.#line;
    const tags = this.#unacknowledged.values();
    const oldest = deliveries.findIndex(({ fields }) => fields.deliveryTag !== tags.next().value);
    const [run, rest] = oldest < 0 ? [deliveries, []] : [deliveries.slice(0, oldest), deliveries.slice(oldest)];
    if (run.length > 0) channel.ack(run.at(-1) as Delivery, true);
    for (const delivery of rest) channel.ack(delivery);
    for (const { fields } of deliveries) this.#unacknowledged.delete(fields.deliveryTag);
  }

  /** Null for each whose copy the queue has confirmed. */
  async #send(
    { deliveries, messages }: Taken,
    target: QueueDetails,
    wanted: [index: number, purpose: Transfer | string][],
  ): Promise<TransferOutcome[]> {
    const publisher = this.#publisher as Publisher;
    const copies = wanted.map(([at, purpose]) =>
      copyOf(deliveries[at] as Delivery, messages[at] as QueuedMessage, purpose, publisher.frameBytes),
    );
    const sent = (
      await publisher.send(
        target,
        copies.filter((copy) => copy !== null),
      )
    ).values();
    return copies.map((copy) => (copy ? (sent.next().value ?? null) : TOO_LARGE));
  }

  async #putBack(taken: Taken): Promise<void> {
    const indexes = [...taken.kept];
    const outcomes = await this.#send(
      taken,
      this.#work.queue,
      indexes.map((at) => [at, this.#id]),
    );
    this.#acknowledge(indexes.flatMap((at, index) => (outcomes[index] ? [] : (taken.deliveries[at] as Delivery))));
    const failure = outcomes.find(Boolean);
    this.#hasFailed ||= Boolean(failure);
    if (typeof failure === 'string')
      throw new Failure('REFUSED', `A message cannot be put back: ${failure}. ${GIVEN_BACK}`);
    if (failure) throw continued(failure, GIVEN_BACK);
  }

  async #act(taken: Taken, transfers: readonly Transfer[]): Promise<TransferOutcome[]> {
    const { deliveries, kept } = taken;
    const outcomes = new Map<Transfer, TransferOutcome>(transfers.map((each) => [each, each.to && UNPLANNED]));
    for (const target of this.#work.targets) {
      const some = transfers.filter(({ to }) => to === target.name);
      const sent =
        some.length > 0
          ? await this.#send(
              taken,
              target,
              some.map((each) => [each.index, each]),
            )
          : [];
      for (const [index, transfer] of some.entries()) outcomes.set(transfer, sent[index] ?? null);
    }
    const done = transfers.filter((each) => outcomes.get(each) === null);
    for (const { index } of done) kept.delete(index);
    this.#acknowledge(done.map(({ index }) => deliveries[index] as Delivery));
    return [...outcomes.values()];
  }
}

export async function* readQueue(work: Work, reading: QueueReading): AsyncGenerator<QueueBatch, void> {
  const { node, vhost, queue, republishes } = work;
  const targets = [...work.targets, ...(republishes ? [queue] : [])].map(({ name }) => name);
  const line = await node.dialer.open(vhost);
  // Once the broker has closed the channel, amqplib says only that it is closed.
  const fail = async (error: unknown): Promise<never> => {
    throw (await within(0, line.ended)) ?? node.dialer.failureOf(error);
  };
  let publisher: Publisher | null = null;
  try {
    readPropertiesExactly(line.model, true);
    if (targets.length > 0) publisher = await Publisher.open(work, targets);
    for await (const { messages, act } of new Reader(work, line, publisher).batches(reading))
      yield { messages, act: (transfers) => act(transfers).catch(fail) };
  } catch (error) {
    await fail(error);
  } finally {
    await publisher?.close();
    await line.close();
  }
}
