import { isGap, type LogEntry, type LoggedMessage, type Position } from '../model/log.ts';
import type { Tap } from '../model/resource.ts';
import { Turn } from '../model/turns.ts';
import type { Feed } from '../stream/feed.ts';

const INBOX = { entries: 500, bytes: 1024 * 1024 };

/** What may concern one subscriber, in order, from a position on. */
export class Inbox {
  readonly from: Position;
  readonly entries: LogEntry[] = [];
  /** It has taken no more since it was full, so the rest has to be read from the store. */
  isCut = false;
  #bytes = 0;
  #wake: (() => void) | undefined;

  constructor(from: Position) {
    this.from = from;
  }

  put(entry: LogEntry): void {
    if (this.isCut || this.entries.at(-1) === entry) return;
    this.#bytes += isGap(entry) ? 0 : entry.body.length;
    this.isCut = this.entries.push(entry) >= INBOX.entries || this.#bytes >= INBOX.bytes;
    this.wake();
  }

  take(): LogEntry[] {
    this.#bytes = 0;
    return this.entries.splice(0);
  }

  wake(): void {
    this.#wake?.();
  }

  woken(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}

/** Follows a tap once for all the subscribers of a view, and puts each message only in the inboxes that have one of its keys. */
export class Dispatcher {
  /** Its spec is the present one. */
  tap: Tap;
  /** Set once nothing more will come, with the error if the tap did not simply stop. */
  ending: { error?: unknown } | null = null;
  readonly #stop = new AbortController();
  readonly #inboxes = new Set<Inbox>();
  /** Under null are those that take any message. */
  readonly #byKey = new Map<string | null, Set<Inbox>>();
  #position: Position;

  constructor(feed: Feed, tap: Tap, head: Position, keysOf: (message: LoggedMessage, tap: Tap) => readonly string[]) {
    this.tap = tap;
    this.#position = head;
    void this.#run(feed, keysOf).then(
      () => this.end({}),
      (error: unknown) => this.end({ error }),
    );
  }

  /** Null for any key. It ends when the last inbox has left. */
  join(keys: readonly string[] | null): { inbox: Inbox; leave(): void } {
    const inbox = new Inbox(this.#position);
    this.#inboxes.add(inbox);
    for (const key of keys ?? [null]) this.#byKey.set(key, (this.#byKey.get(key) ?? new Set()).add(inbox));
    const leave = (): void => {
      for (const key of keys ?? [null]) {
        this.#byKey.get(key)?.delete(inbox);
        if (this.#byKey.get(key)?.size === 0) this.#byKey.delete(key);
      }
      if (this.#inboxes.delete(inbox) && this.#inboxes.size === 0) this.end({});
      inbox.wake();
    };
    return { inbox, leave };
  }

  end(ending: { error?: unknown }): void {
    this.ending ??= ending;
    this.#stop.abort();
    for (const inbox of this.#inboxes) inbox.wake();
  }

  async #run(feed: Feed, keysOf: (message: LoggedMessage, tap: Tap) => readonly string[]): Promise<void> {
    const unlimited = (from: Position) => ({ from, room: Number.POSITIVE_INFINITY });
    for await (const { tap, gaps, messages } of feed.follow(
      this.tap,
      this.#position,
      null,
      unlimited,
      this.#stop.signal,
    )) {
      this.tap = tap;
      const turn = new Turn();
      for (const entry of [...gaps, ...messages]) {
        const groups = isGap(entry)
          ? [this.#inboxes]
          : [null, ...keysOf(entry, tap)].map((key) => this.#byKey.get(key));
        for (const group of groups) for (const inbox of group ?? []) inbox.put(entry);
        this.#position = entry.position;
        if (turn.isOver) await turn.next();
      }
    }
  }
}
