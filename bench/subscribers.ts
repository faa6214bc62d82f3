import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { checkMessage } from './messages.ts';
import { clock } from './schedule.ts';

const STALL_MS = 60_000;
const JOINING_AT_ONCE = 50;
/** Every server is asked for these. */
const FIELDS = 'correlationId body { base64 }';

export const USUAL_STREAM = `subscription { message { ${FIELDS} } }`;

export function taplineStream(tap: string, after: string | null = null): string {
  return `subscription {
    batch: capturedMessages(tap: "${tap}", after: ${JSON.stringify(after)}) { cursor gaps { reason } messages { ${FIELDS} } }
  }`;
}

interface Delivered {
  correlationId: string;
  body: { base64: string };
}

type Event = { message: Delivered } | { batch: { cursor: string; gaps: unknown[]; messages: Delivered[] } };

/** Consumers in this process, each of which must get every message from `first` on, once, in order and unchanged. */
export class Subscribers {
  frames = 0;
  onDelivery: (number: number, at: number) => void = () => undefined;

  readonly #first: number;
  /** The number that each member expects next. */
  readonly #members: { next: number; leave(): unknown }[] = [];
  /** Bodies that one member has checked; comparing is cheaper for the rest. */
  readonly #checked = new Map<number, string>();
  #failure: unknown = null;

  constructor(first: number) {
    this.#first = first;
  }

  get size(): number {
    return this.#members.length;
  }

  /** Adds a consumer of any kind, and returns what it calls with each message. */
  add(leave: () => unknown): (correlationId: unknown, body: Buffer | string, at: number) => void {
    const member = { next: this.#first, leave };
    this.#members.push(member);
    return (correlationId, body, at) => {
      try {
        this.#check(member.next, correlationId, body);
        this.onDelivery(member.next++, at);
      } catch (error) {
        this.#failure ??= error;
      }
    };
  }

  /** Adds stock graphql-ws clients, each on a socket of its own. */
  async subscribe(url: string, query: string, count: number): Promise<void> {
    for (let left = count; left > 0; left -= JOINING_AT_ONCE) {
      await Promise.all(Array.from({ length: Math.min(left, JOINING_AT_ONCE) }, () => this.#subscribe(url, query)));
    }
  }

  /** Resolves once every member has all messages before this number. */
  async reach(end: number): Promise<void> {
    for (let last = { least: -1, at: 0 }; ; await sleep(2)) {
      if (this.#failure) throw this.#failure;
      const least = this.#members.reduce((low, { next }) => Math.min(low, next), end);
      if (this.#members.some(({ next }) => next > end)) throw new Error('A subscriber got more than was sent.');
      if (least === end) return this.#checked.clear();
      if (least > last.least) last = { least, at: clock() };
      if (clock() - last.at > STALL_MS) throw new Error(`A subscriber stopped at message ${least} of ${end}.`);
    }
  }

  async leave(): Promise<void> {
    await Promise.all(this.#members.splice(0).map(({ leave }) => leave()));
  }

  #check(number: number, correlationId: unknown, body: Buffer | string): void {
    if (this.#checked.get(number) === body && correlationId === `order-${number}`) return;
    checkMessage(number, correlationId, typeof body === 'string' ? Buffer.from(body, 'base64') : body);
    if (typeof body === 'string' && this.size > 1) this.#checked.set(number, body);
  }

  #subscribe(url: string, query: string): Promise<unknown> {
    const client = createClient({ url: url.replace('http', 'ws'), webSocketImpl: WebSocket, retryAttempts: 0 });
    const receive = this.add(client.dispose);
    return new Promise((resolve) => {
      const fail = (cause: unknown): void => {
        this.#failure ??= new Error(`A subscription failed: ${JSON.stringify(cause)}`);
        resolve(null);
      };
      client.on('connected', resolve);
      client.subscribe<Event>(
        { query },
        {
          next: ({ data, errors }) => {
            if (!data || errors) return fail(errors);
            if ('batch' in data && data.batch.gaps.length > 0) return fail(data.batch.gaps);
            this.frames++;
            const at = clock();
            for (const { correlationId, body } of 'batch' in data ? data.batch.messages : [data.message]) {
              receive(correlationId, body.base64, at);
            }
          },
          error: fail,
          complete: () => undefined,
        },
      );
    });
  }
}
