import pLimit from 'p-limit';
import { Failure } from '../../model/failure.ts';
import type { Position } from '../../model/log.ts';
import { Alarm } from '../../model/waiting.ts';
import { eraOf } from '../../store/log/forks.ts';
import type { Subscription } from '../../store/subscriptions/subscription.ts';
import type { ReaderReport } from '../../store/subscriptions/subscriptions.ts';
import type { Batch } from '../batch.ts';
import type { Allowance } from '../feed.ts';

const RECHECK_MS = 1000;

function superseded({ name, reader }: Subscription): Failure {
  const message = reader
    ? `A newer reader took over ${JSON.stringify(name)}. Give each reader a name of its own, or attach with \`standby: true\`.`
    : `Another reader or a seek took over ${JSON.stringify(name)} while this gateway was out of touch. Attach again.`;
  return new Failure('SUPERSEDED', message);
}

export function gone({ name }: Subscription): Failure {
  const message = `The durable subscription ${JSON.stringify(name)} was removed, reassigned or reclaimed.`;
  return new Failure('NOT_FOUND', message, { field: 'name' });
}

/** The one attachment to a durable subscription: what it was sent, and how much more it may be. */
export class Reader {
  /** Why it was ended from outside. */
  failure: Failure | null = null;
  /** The store takes this reader's word only while the subscription names this. */
  readonly token: string;
  /** Of the log, when the last batch was sent. */
  era = 0;
  /** Its writes to the store, so that an older count never replaces a newer. */
  readonly serially = pLimit(1);

  readonly #stop = new AbortController();
  readonly #room = new Alarm();
  #subscription: Subscription;
  #sent: Position;
  /** The sequence numbers of the unacknowledged messages, oldest first. */
  readonly #outstanding: number[] = [];
  #lastGap = 0;
  #sentMessages = 0;

  constructor(subscription: Subscription, token: string) {
    this.token = token;
    this.#subscription = subscription;
    this.#sent = subscription.acknowledged;
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** As the store last showed it. */
  get subscription(): Subscription {
    return this.#subscription;
  }

  get isThrottled(): boolean {
    return this.#outstanding.length >= this.#subscription.maxUnacknowledged;
  }

  /** What the gateway may acknowledge by itself: all that was sent, unless the client has to answer for some of it. */
  get settled(): Position | null {
    const { acknowledgement, acknowledged } = this.#subscription;
    const isOwed = this.#outstanding.length > 0 || this.#lastGap > acknowledged.sequence;
    const isSettled = acknowledgement === 'AUTOMATIC' || !isOwed;
    return isSettled && this.#sent.sequence > acknowledged.sequence ? this.#sent : null;
  }

  /** Null if the store says as much already. */
  news(gateway: string): ReaderReport | null {
    const outstanding = this.#outstanding.length;
    const isKnown = this.#subscription.gateway === gateway && this.#subscription.unacknowledged === outstanding;
    return isKnown ? null : this.report(gateway);
  }

  report(gateway: string): ReaderReport {
    return { gateway, outstanding: this.#outstanding.length, sentMessages: this.#sentMessages };
  }

  /** Takes what the store answered to a question asked after this reader attached. Answers may come out of order. */
  update(subscription: Subscription | null): void {
    if (subscription?.reader !== this.token) {
      this.end(subscription ? superseded(subscription) : gone(this.#subscription));
      return;
    }
    const known = this.#subscription.acknowledged;
    const acknowledged = subscription.acknowledged.sequence > known.sequence ? subscription.acknowledged : known;
    this.#subscription = { ...subscription, acknowledged };
    const firstOpen = this.#outstanding.findIndex((sequence) => sequence > acknowledged.sequence);
    this.#outstanding.splice(0, firstOpen < 0 ? this.#outstanding.length : firstOpen);
    if (!this.isThrottled) this.#room.ring();
  }

  /** An acknowledgement from an earlier connection may arrive late, and skips what it covers. */
  async allowance(position: Position): Promise<Allowance> {
    if (this.isThrottled) await this.#room.wait(RECHECK_MS, this.signal);
    const { acknowledged, maxUnacknowledged } = this.#subscription;
    const from = acknowledged.sequence > position.sequence ? acknowledged : position;
    return { from, room: Math.max(0, maxUnacknowledged - this.#outstanding.length) };
  }

  /** Before the batch leaves, since its acknowledgement can be back before the transport asks for the next. */
  sending({ messages, gaps }: Batch): void {
    const floor = this.#subscription.acknowledged.sequence;
    for (const { position } of messages) if (position.sequence > floor) this.#outstanding.push(position.sequence);
    this.#sentMessages = messages.at(-1)?.position.messages ?? this.#sentMessages;
    this.#lastGap = gaps.at(-1)?.position.sequence ?? this.#lastGap;
  }

  sent({ tap, to }: Batch): void {
    this.era = eraOf(tap);
    this.#sent = to;
  }

  end(failure: Failure | null): void {
    if (!this.signal.aborted) this.failure = failure;
    this.#stop.abort();
  }
}
