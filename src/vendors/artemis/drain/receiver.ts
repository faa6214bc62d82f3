import { type Copy, Inbox, type Taken } from '../../../port/inbox.ts';
import { type CopyOptions, decodeCopy } from '../copy/copy.ts';
import { BUDGET_BYTES, CreditWindow, MAX_CREDIT } from './credit.ts';
import type { Link } from './link.ts';
import type { RawCopy } from './transfers.ts';

type Options = Omit<CopyOptions, 'totalSize'>;

interface Delivered extends Copy {
  id: string | null;
}

/** Fills the inbox from one link. It drops repeats, and keeps credit and memory bounded. */
export class Receiver {
  readonly inbox = new Inbox<Delivered>();
  repeats = 0;

  readonly #options: Options;
  readonly #window = new CreditWindow();
  #link: Link | null = null;
  /** Only an earlier link's copies can come again, so this set never grows. */
  #stored = new Set<string>();
  #mayRepeat = 0;

  constructor(options: Options) {
    this.#options = options;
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

  receive({ bytes, totalSize }: RawCopy): void {
    const { inbox } = this;
    const { message, originId: id } = decodeCopy(bytes, { totalSize, ...this.#options });
    if (id !== null && this.#stored.has(id)) {
      this.repeats++;
      inbox.add({ id, message: null, bytes: 0 });
      // A repeat takes no memory, and all of them have to be seen before the first count of losses.
      this.#link?.grant(1);
    } else {
      if (id === null && inbox.arrived < this.#mayRepeat) message.envelope.possibleDuplicate = true;
      inbox.add({ id, message, bytes: bytes.length });
      // Credit counts copies, so it cannot hold back a run of large ones after small ones.
      if (inbox.waitingBytes >= BUDGET_BYTES) this.#link?.throttle(true);
    }
  }

  take(): Taken<Delivered> & { acknowledge(): void } {
    const taken = this.inbox.take(this.#window.batch, BUDGET_BYTES);
    if (this.inbox.waitingBytes < BUDGET_BYTES) this.#link?.throttle(false);
    const acknowledge = (): void => {
      this.#link?.accept(taken.copies.length);
      const credit = this.#window.refill(taken.messages.length, taken.bytes);
      if (credit > 0) this.#link?.grant(credit);
    };
    return { ...taken, acknowledge };
  }
}
