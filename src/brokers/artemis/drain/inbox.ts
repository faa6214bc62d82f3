import type { Message } from '../../../model/message.ts';
import { Alarm } from '../../../model/waiting.ts';
import { decodeCopy } from '../copy.ts';
import { CreditWindow, MAX_CREDIT } from './credit.ts';
import type { RawCopy } from './link.ts';

export interface Arrivals {
  messages: Message[];
  ids: string[];
  /** Repeats included. */
  copies: number;
  acknowledge(): void;
}

interface Options {
  tapPrefix: string;
  maxBodyBytes: number;
}

/** Copies that have arrived and wait for their commit. It drops repeats, and keeps the broker's credit bounded. */
export class Inbox {
  readonly alarm = new Alarm();
  /** Running totals for this attachment. */
  arrived = 0;
  repeats = 0;
  /** Reset by whoever reads it. */
  largestBytes = 0;

  readonly #options: Options;
  readonly #window = new CreditWindow();
  #grant: (credit: number) => void = () => {};
  /** Only an earlier attachment's copies can come again, so this set never grows. */
  #stored = new Set<string>();
  #mayRepeat = 0;
  #waiting: { accepts: (() => void)[]; messages: Message[]; ids: string[]; bytes: number } = Inbox.#empty();

  constructor(options: Options) {
    this.#options = options;
  }

  static #empty() {
    return { accepts: [], messages: [], ids: [], bytes: 0 };
  }

  get isEmpty(): boolean {
    return this.#waiting.accepts.length === 0;
  }

  /** Lets copies come. `held` is how many the queue has now: any of those may have been stored before. */
  open(grant: (credit: number) => void, storedIds: readonly string[], held: number): void {
    this.#grant = grant;
    this.#stored = new Set(storedIds);
    this.#mayRepeat = Math.min(held, MAX_CREDIT);
    grant(this.#window.refill(0, 0));
  }

  /** Once the queue has been seen empty, nothing older can come. */
  forgetStored(): void {
    this.#stored.clear();
  }

  receive({ bytes, totalSize, accept }: RawCopy): void {
    const { message, originId } = decodeCopy(bytes, { totalSize, ...this.#options });
    const waiting = this.#waiting;
    this.arrived++;
    this.largestBytes = Math.max(this.largestBytes, totalSize);
    waiting.accepts.push(accept);
    if (originId !== null) waiting.ids.push(originId);
    if (originId !== null && this.#stored.has(originId)) {
      this.repeats++;
      // A repeat takes no memory, and all of them have to be seen before the first count of losses.
      this.#grant(1);
    } else {
      if (originId === null && this.arrived <= this.#mayRepeat) message.envelope.possibleDuplicate = true;
      waiting.messages.push(message);
      waiting.bytes += bytes.length;
    }
    this.alarm.ring();
  }

  take(): Arrivals {
    const { accepts, messages, ids, bytes } = this.#waiting;
    this.#waiting = Inbox.#empty();
    const acknowledge = (): void => {
      for (const accept of accepts) accept();
      this.#grant(this.#window.refill(messages.length, bytes));
    };
    return { messages, ids, copies: accepts.length, acknowledge };
  }
}
