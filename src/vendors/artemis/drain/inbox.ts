import type { Message } from '../../../model/message.ts';
import { Alarm } from '../../../model/waiting.ts';
import type { Intake } from '../../../port/drain.ts';
import { decodeCopy } from '../copy/copy.ts';
import { BUDGET_BYTES, CreditWindow, MAX_CREDIT } from './credit.ts';
import type { Link, RawCopy } from './link.ts';

export interface Arrivals extends Pick<Intake, 'isFull' | 'onStoring' | 'acknowledge'> {
  messages: Message[];
  ids: string[];
  /** Repeats included. */
  copies: number;
}

interface Options {
  tapPrefix: string;
  maxBodyBytes: number;
}

interface Waiting {
  accept(): void;
  id: string | null;
  /** Null for a repeat. */
  message: Message | null;
  bytes: number;
}

/** Copies that have arrived and wait for their commit. It drops repeats, and keeps credit and memory bounded. */
export class Inbox {
  readonly alarm = new Alarm();
  /** Running totals for this attachment. */
  arrived = 0;
  repeats = 0;

  readonly #options: Options;
  readonly #window = new CreditWindow();
  #link: Pick<Link, 'grant' | 'throttle'> | null = null;
  /** Only an earlier attachment's copies can come again, so this set never grows. */
  #stored = new Set<string>();
  #mayRepeat = 0;
  #waiting: Waiting[] = [];
  #waitingBytes = 0;
  /** Credit that is held back until the next batch is being stored. */
  #owed = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  /** Lets copies come. `held` is how many the queue has now: any of those may have been stored before. */
  open(link: Link, storedIds: readonly string[], held: number): void {
    this.#link = link;
    this.#stored = new Set(storedIds);
    this.#mayRepeat = Math.min(held, MAX_CREDIT);
    link.grant(this.#window.refill(0, 0));
  }

  /** Once the queue has been seen empty, nothing older can come. */
  forgetStored(): void {
    this.#stored.clear();
  }

  receive({ bytes, totalSize, accept }: RawCopy): void {
    const { message, originId: id } = decodeCopy(bytes, { totalSize, ...this.#options });
    this.arrived++;
    if (id !== null && this.#stored.has(id)) {
      this.repeats++;
      this.#waiting.push({ accept, id, message: null, bytes: 0 });
      // A repeat takes no memory, and all of them have to be seen before the first count of losses.
      this.#link?.grant(1);
    } else {
      if (id === null && this.arrived <= this.#mayRepeat) message.envelope.possibleDuplicate = true;
      this.#waiting.push({ accept, id, message, bytes: bytes.length });
      this.#waitingBytes += bytes.length;
      // Credit counts copies, so it cannot hold back a run of large ones after small ones.
      if (this.#waitingBytes >= BUDGET_BYTES) this.#link?.throttle(true);
    }
    this.alarm.ring();
  }

  take(): Arrivals {
    const messages: Message[] = [];
    const ids: string[] = [];
    let [count, bytes] = [0, 0];
    for (const { id, message, bytes: size } of this.#waiting) {
      if (messages.length >= this.#window.batch || bytes >= BUDGET_BYTES) break;
      if (message) messages.push(message);
      if (id !== null) ids.push(id);
      count++;
      bytes += size;
    }
    const taken = this.#waiting.splice(0, count);
    this.#waitingBytes -= bytes;
    if (this.#waitingBytes < BUDGET_BYTES) this.#link?.throttle(false);
    const acknowledge = (): void => {
      for (const { accept } of taken) accept();
      this.#grantOwed();
      this.#owed = this.#window.refill(messages.length, bytes);
      if (this.#waiting.length < this.#window.batch) this.#grantOwed();
    };
    const isFull = messages.length >= this.#window.batch || !this.isEmpty;
    return { messages, ids, copies: count, isFull, onStoring: () => this.#grantOwed(), acknowledge };
  }

  #grantOwed(): void {
    if (this.#owed > 0) this.#link?.grant(this.#owed);
    this.#owed = 0;
  }
}
