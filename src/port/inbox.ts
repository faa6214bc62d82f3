import type { Failure } from '../model/failure.ts';
import type { Message } from '../model/message.ts';
import { Alarm } from '../model/waiting.ts';

export interface Copy {
  /** Null for one that is stored already, and only has to be acknowledged. */
  message: Message | null;
  /** The memory that it takes. */
  bytes: number;
}

export interface Taken<Item> {
  copies: Item[];
  messages: Message[];
  bytes: number;
  /** One of the limits was reached. */
  isFull: boolean;
}

/** The copies that have come from a tap's buffer and wait for their commit. */
export class Inbox<Item extends Copy> {
  /** Rings at each copy, and at the failure. */
  readonly alarm = new Alarm();
  /** Running totals. */
  arrived = 0;
  taken = 0;
  waitingBytes = 0;
  /** Why no more will come. */
  failure: Failure | null = null;
  readonly #waiting: Item[] = [];

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  add(copy: Item): void {
    this.#waiting.push(copy);
    this.arrived++;
    this.waitingBytes += copy.bytes;
    this.alarm.ring();
  }

  fail(failure: Failure): void {
    this.failure ??= failure;
    this.alarm.ring();
  }

  /** The oldest, up to the one that reaches a limit. */
  take(maxMessages: number, maxBytes: number): Taken<Item> {
    const messages: Message[] = [];
    let [count, bytes, isFull] = [0, 0, false];
    for (; count < this.#waiting.length && !isFull; count++) {
      const copy = this.#waiting[count] as Item;
      if (copy.message) messages.push(copy.message);
      bytes += copy.bytes;
      isFull = messages.length >= maxMessages || bytes >= maxBytes;
    }
    this.taken += count;
    this.waitingBytes -= bytes;
    return { copies: this.#waiting.splice(0, count), messages, bytes, isFull };
  }
}
