import type { ConsumeMessage } from 'amqplib';
import { Failure } from '../../../model/failure.ts';
import type { Message } from '../../../model/message.ts';
import { Alarm } from '../../../model/waiting.ts';
import { messageFrom } from './copy.ts';
import type { Line } from './dialer.ts';
import { headersIn, keepHeaderFrames } from './headers.ts';
import type { TapQueue } from './queues.ts';

/** The broker limits deliveries by count alone. Bodies are cut as they come, so the count bounds the bytes. */
const MAX_HELD_BYTES = 256 * 1024 * 1024;
export const MAX_PREFETCH = 1000;
const MAX_BATCH_BYTES = 8 * 1024 * 1024;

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

/** The only consumer of one tap queue, and what has come from it but is not yet handed out. */
export class Inbox {
  readonly alarm = new Alarm();
  arrived = 0;
  taken = 0;
  /** How many copies were waiting when it began to consume. */
  found = 0;
  failure: Failure | null = null;

  readonly #line: Line;
  readonly #maxBodyBytes: number;
  readonly #prefetch: number;
  readonly #frames: WeakMap<object, Buffer>;
  readonly #waiting: { message: Message; tag: number }[] = [];
  #acknowledged = 0;
  #wasSaturated = false;

  constructor(line: Line, maxBodyBytes: number) {
    this.#line = line;
    this.#maxBodyBytes = maxBodyBytes;
    this.#prefetch = Math.max(1, Math.min(MAX_PREFETCH, Math.floor(MAX_HELD_BYTES / maxBodyBytes)));
    this.#frames = keepHeaderFrames(line.model);
    void line.ended.then((failure) => this.fail(failure));
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  async consume({ name }: TapQueue): Promise<void> {
    const { channel } = this.#line;
    await channel.prefetch(this.#prefetch);
    this.found = (await channel.checkQueue(name)).messageCount;
    await channel.consume(name, (delivery) => this.#receive(delivery), { exclusive: true });
  }

  async level({ name }: TapQueue): Promise<Level> {
    const before = this.arrived;
    const { messageCount: ready } = await this.#line.channel.checkQueue(name);
    // The answer can overtake deliveries that left the queue before it; a second one cannot.
    await this.#line.channel.checkQueue(name);
    const wasSaturated = this.#wasSaturated;
    this.#wasSaturated = false;
    return { ready, twice: this.arrived - before, arrived: this.arrived, wasSaturated };
  }

  fail(failure: Failure): void {
    this.failure ??= failure;
    this.alarm.ring();
  }

  take(): { messages: Message[]; isFull: boolean; acknowledge(): void } {
    let bytes = 0;
    const end = this.#waiting.findIndex(({ message }, index) => {
      bytes += message.body.length;
      // Half the prefetch at most, so that the other half arrives during the commit.
      return bytes >= MAX_BATCH_BYTES || index + 1 >= this.#prefetch / 2;
    });
    const batch = this.#waiting.splice(0, end < 0 ? this.#waiting.length : end + 1);
    this.taken += batch.length;
    const deliveryTag = batch.at(-1)?.tag;
    const acknowledge = (): void => {
      this.#acknowledged += batch.length;
      if (deliveryTag === undefined) return;
      try {
        this.#line.channel.ack({ fields: { deliveryTag } } as ConsumeMessage, true);
      } catch {
        // The channel has closed, which `ended` reports. These copies come again, flagged.
      }
    };
    return { messages: batch.map(({ message }) => message), isFull: end >= 0, acknowledge };
  }

  #receive(delivery: ConsumeMessage | null): void {
    if (!delivery) {
      this.fail(new Failure('BROKER_UNREACHABLE', "The tap's queue was deleted, or its node went down."));
      return;
    }
    const headers = headersIn(this.#frames.get(delivery.properties) as Buffer);
    const message = messageFrom(delivery, headers, this.#maxBodyBytes);
    this.#waiting.push({ message, tag: delivery.fields.deliveryTag });
    this.arrived++;
    this.#wasSaturated ||= this.arrived - this.#acknowledged >= this.#prefetch;
    this.alarm.ring();
  }
}
