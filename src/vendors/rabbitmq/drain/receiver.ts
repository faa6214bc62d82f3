import type { ConsumeMessage } from 'amqplib';
import { Failure } from '../../../model/failure.ts';
import type { Tap } from '../../../model/resource.ts';
import type { DrainBatch } from '../../../port/drain.ts';
import { type Copy, Inbox } from '../../../port/inbox.ts';
import type { TapParts } from '../taps/apply.ts';
import { messageFrom } from '../taps/copy.ts';
import type { Line } from '../taps/dialer.ts';
import { readPropertiesExactly } from '../taps/headers.ts';
import type { TapQueue } from '../taps/queues.ts';
import { rabbitSource } from '../taps/spec.ts';
import { unwrapped } from '../taps/trace-record.ts';
import { Witness } from '../taps/witness.ts';

/** The broker limits deliveries by count alone. Bodies are cut as they come, so the count bounds the bytes. */
const MAX_HELD_BYTES = 256 * 1024 * 1024;
/** More would be faster, but the queue's bounds do not cover what is unacknowledged. */
export const MAX_PREFETCH = 1000;
const MAX_BATCH_BYTES = 8 * 1024 * 1024;
/** An auto-delete queue is to go with a gateway that is frozen or cut off, too. */
const AUTO_DELETE_HEARTBEAT_SECONDS = 2;

/** What the queue's own process says, which does not lag. */
export interface Level {
  /** Waiting in the queue. */
  ready: number;
  /** How many came while `ready` was read, and so may be in both it and `arrived`. */
  twice: number;
  /** The inbox's running total, with all that had left the queue when `ready` was read. */
  arrived: number;
  /** The broker had to hold deliveries back since the last level. */
  wasSaturated: boolean;
}

/** The only consumer of one tap queue, on a connection of its own. It fills the inbox. */
export class Receiver {
  readonly inbox = new Inbox<Copy & { tag: number }>();
  /** How many copies were waiting when it began to consume. */
  found = 0;
  readonly queue: TapQueue;
  readonly line: Line;
  readonly witness: Witness;

  readonly #maxBodyBytes: number;
  /** The copies come as the firehose's records. */
  readonly #unwraps: boolean;
  readonly #prefetch: number;
  #acknowledged = 0;
  #wasSaturated = false;

  constructor(queue: TapQueue, line: Line, maxBodyBytes: number, unwraps: boolean) {
    this.queue = queue;
    this.line = line;
    this.witness = new Witness(line);
    this.#maxBodyBytes = maxBodyBytes;
    this.#unwraps = unwraps;
    this.#prefetch = Math.max(1, Math.min(MAX_PREFETCH, Math.floor(MAX_HELD_BYTES / maxBodyBytes)));
    readPropertiesExactly(line.model, unwraps);
    void line.ended.then((failure) => this.inbox.fail(failure));
  }

  static async attach({ dialer, maxBodyBytes }: TapParts, tap: Tap, queue: TapQueue): Promise<Receiver> {
    const line = await dialer.open(queue.vhost, queue.settings.auto_delete ? AUTO_DELETE_HEARTBEAT_SECONDS : undefined);
    try {
      const receiver = new Receiver(queue, line, maxBodyBytes, rabbitSource(tap.spec).exchange === '');
      await line.channel.prefetch(receiver.#prefetch);
      receiver.found = (await line.channel.checkQueue(queue.name)).messageCount;
      await line.channel.consume(queue.name, (delivery) => receiver.#receive(delivery), { exclusive: true });
      return receiver;
    } catch (error) {
      await line.close();
      throw dialer.failureOf(error);
    }
  }

  async level(): Promise<Level> {
    const before = this.inbox.arrived;
    const { messageCount: ready } = await this.line.channel.checkQueue(this.queue.name);
    // The answer can overtake deliveries that left the queue before it; a second one cannot.
    await this.line.channel.checkQueue(this.queue.name);
    const wasSaturated = this.#wasSaturated;
    this.#wasSaturated = false;
    return { ready, twice: this.inbox.arrived - before, arrived: this.inbox.arrived, wasSaturated };
  }

  take(): Pick<DrainBatch, 'messages' | 'isFull' | 'acknowledge'> {
    // Half the prefetch at most, so that the other half arrives during the commit.
    const { copies, messages, isFull } = this.inbox.take(this.#prefetch / 2, MAX_BATCH_BYTES);
    const deliveryTag = copies.at(-1)?.tag;
    const acknowledge = (): void => {
      this.#acknowledged += copies.length;
      if (deliveryTag === undefined) return;
      try {
        this.line.channel.ack({ fields: { deliveryTag } } as ConsumeMessage, true);
      } catch {
        // The channel has closed, which `ended` reports. These copies come again, flagged.
      }
    };
    return { messages, isFull, acknowledge };
  }

  #receive(delivery: ConsumeMessage | null): void {
    if (!delivery) {
      this.inbox.fail(new Failure('BROKER_UNREACHABLE', "The tap's queue was deleted, or its node went down."));
      return;
    }
    const message = messageFrom(this.#unwraps ? unwrapped(delivery) : delivery, this.#maxBodyBytes);
    this.inbox.add({ message, bytes: message.body.length, tag: delivery.fields.deliveryTag });
    this.#wasSaturated ||= this.inbox.arrived - this.#acknowledged >= this.#prefetch;
  }
}
