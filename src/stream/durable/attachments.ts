import pLimit from 'p-limit';
import { attemptEach } from '../../model/attempts.ts';
import type { Position } from '../../model/log.ts';
import type { Logger } from '../../model/logger.ts';
import { repeat } from '../../model/part.ts';
import type { Peers } from '../../model/peers.ts';
import { randomId } from '../../model/random-id.ts';
import type { Tap } from '../../model/resource.ts';
import { Alarm, stoppable } from '../../model/waiting.ts';
import type { Acknowledgement, Subscription } from '../../store/subscriptions/subscription.ts';
import type { SubscriptionRecords } from '../../store/subscriptions/subscriptions.ts';
import type { Batch } from '../batch.ts';
import { type Feed, withRetries } from '../feed.ts';
import { gone, Reader } from './reader.ts';
import type { Uptime } from './uptime.ts';

const TOPIC = 'subscription';
/** Another gateway's reading of the clock may lag by a poll, which must not shorten a timeout. */
const SKEW_MS = 2000;

export interface AttachmentsParts {
  records: SubscriptionRecords;
  uptime: Uptime;
  peers: Peers;
  logger: Logger;
  feed: Feed;
}

/**
 * This gateway's readers of durable subscriptions. The store names each subscription's one reader, which asks it before
 * sending messages. Changes made elsewhere reach a reader by a notice, and for certain by the gateway's one poll.
 */
export class Attachments {
  /** Keeps this gateway's attachments and departures in order, and whatever should see those that came before it. */
  readonly serially = pLimit(1);

  readonly #parts: AttachmentsParts;
  readonly #readers = new Map<string, Reader>();
  /** Each is rung when its subscription, by id, may have no reader. */
  readonly #standbys = new Map<Alarm, string>();

  constructor(parts: AttachmentsParts) {
    this.#parts = parts;
  }

  /** Call it inside `serially`. Null if the subscription is gone. */
  async attach(
    tap: Tap,
    id: string,
    acknowledgement: Acknowledgement | undefined,
    isIfUnread = false,
  ): Promise<AsyncIterableIterator<Batch> | null> {
    const { records, peers } = this.#parts;
    const token = randomId(16);
    const subscription = await records.attach(id, token, peers.self, acknowledgement, isIfUnread);
    if (!subscription) return null;
    const reader = new Reader(subscription, token);
    this.#readers.get(id)?.update(subscription);
    this.#readers.set(id, reader);
    peers.tell(TOPIC, id);
    reader.signal.addEventListener('abort', () => this.#detach(id, reader));
    return stoppable((signal) => {
      signal.addEventListener('abort', () => reader.end(null));
      return this.#deliver(tap, reader);
    });
  }

  /** As `attach`, but it leaves another reader alone, and waits for it to go. */
  async standBy(
    tap: Tap,
    id: string,
    acknowledgement: Acknowledgement | undefined,
  ): Promise<AsyncIterableIterator<Batch> | null> {
    const attach = (): ReturnType<Attachments['attach']> => this.attach(tap, id, acknowledgement, true);
    const attached = await attach();
    const subscription = attached ? null : await this.#parts.records.find(id);
    return subscription ? stoppable((signal) => this.#wait(tap, subscription, attach, signal)) : attached;
  }

  /** Null if there is no such subscription. */
  acknowledge(id: string, through: Position): Promise<Subscription | null> {
    const { records, uptime } = this.#parts;
    return this.change(id, async () => (await records.acknowledge(id, through, uptime.now())) ?? records.find(id));
  }

  /** Lets the reader know, wherever it is. `work` gives the subscription as it is afterwards. */
  async change(id: string, work: () => Promise<Subscription | null>): Promise<Subscription | null> {
    const { peers } = this.#parts;
    const reader = this.#readers.get(id);
    const changed = await work();
    if (!changed || (changed.gateway !== null && changed.gateway !== peers.self)) peers.tell(TOPIC, id);
    if (!reader) return changed;
    reader.update(changed);
    await this.#save(reader);
    return reader.signal.aborted ? changed : reader.subscription;
  }

  async run(intervalMs: number, signal: AbortSignal): Promise<void> {
    const { logger, peers } = this.#parts;
    const stopHearing = peers.hear(TOPIC, (id) => {
      this.#wakeStandbys((each) => each === id);
      const reader = this.#readers.get(id);
      // If this fails, the poll makes up for it.
      if (reader) this.#refresh(reader).catch(() => undefined);
    });
    await repeat({ name: 'reclaiming subscriptions', intervalMs, logger, signal }, () => this.poll());
    stopHearing();
    // The last readers' leaving is recorded before the store closes.
    await this.serially(async () => undefined);
  }

  /** Brings the readers and the store into step, and reclaims. It takes as few statements for many idle readers as for one. */
  async poll(): Promise<void> {
    try {
      await this.serially(() => this.#review());
      const saves = [...this.#readers.values()].map((reader) => () => this.#save(reader));
      await attemptEach([...saves, () => this.#reclaim()], (step) => step());
    } catch (error) {
      // Nobody could have attached here meanwhile.
      this.#parts.uptime.discard();
      throw error;
    }
  }

  async *#wait(
    tap: Tap,
    subscription: Subscription,
    attach: () => ReturnType<Attachments['attach']>,
    signal: AbortSignal,
  ): AsyncGenerator<Batch, void> {
    const { id, acknowledged } = subscription;
    yield { tap, from: acknowledged, to: acknowledged, gaps: [], messages: [], unsearched: 0 };
    const alarm = new Alarm();
    this.#standbys.set(alarm, id);
    let batches: Awaited<ReturnType<typeof attach>> = null;
    try {
      while (!batches && !signal.aborted) {
        batches = await withRetries(() => this.serially(attach), signal);
        if (batches) break;
        if (!(await withRetries(() => this.#parts.records.find(id), signal))) throw gone(subscription);
        await alarm.wait(Number.POSITIVE_INFINITY, signal);
      }
    } finally {
      this.#standbys.delete(alarm);
    }
    const leave = (): unknown => batches?.return?.();
    if (signal.aborted) return void leave();
    signal.addEventListener('abort', leave);
    yield* batches ?? [];
  }

  #wakeStandbys(mayBeUnread: (id: string) => boolean): void {
    for (const [alarm, id] of this.#standbys) if (mayBeUnread(id)) alarm.ring();
  }

  async #review(): Promise<void> {
    const { records, peers, uptime } = this.#parts;
    const readers = new Map(this.#readers);
    const ids = [...readers.keys(), ...this.#standbys.values()];
    const stored = new Map((await records.readOn(peers.self, ids)).map((each) => [each.id, each]));
    this.#wakeStandbys((id) => !stored.get(id)?.gateway);
    for (const [id, reader] of readers) reader.update(stored.get(id) ?? null);
    await attemptEach(stored.values(), async ({ id, reader, gateway }) => {
      // The store missed its leaving, or we missed the answer to its attaching.
      const isStale = gateway === peers.self && reader !== null && reader !== readers.get(id)?.token;
      if (isStale) await records.detach(id, reader, uptime.now());
    });
  }

  /** Moves the shared clock, starts it for the readers of dead gateways, and reclaims what has run out. */
  async #reclaim(): Promise<void> {
    const { records, uptime, peers, logger } = this.#parts;
    uptime.keep(await records.shareUptime(uptime.now()));
    // In this order, so that a gateway which has only just joined is not taken for dead.
    const reading = await records.gateways();
    const living = new Set([...(await peers.living()), peers.self]);
    const dead = reading.filter((gateway) => !living.has(gateway));
    if (dead.length > 0) await records.abandon(dead, uptime.now()).then(() => this.#wakeStandbys(() => true));
    for (const { principal, name, tapId } of await records.reclaim(uptime.now() - (living.size > 1 ? SKEW_MS : 0)))
      logger.warn({ principal, name, tapId }, 'idle subscription reclaimed');
  }

  async #refresh(reader: Reader): Promise<void> {
    reader.update(await this.#parts.records.find(reader.subscription.id));
    await this.#save(reader);
  }

  /** Acknowledges what a filter passed over, or all in automatic mode, and corrects what the store says of the reader. */
  #save(reader: Reader): Promise<void> {
    const { records, peers } = this.#parts;
    return reader.serially(async () => {
      const { settled, subscription, token, signal, era } = reader;
      const { id, acknowledgement } = subscription;
      if (settled && !signal.aborted)
        await this.#write(reader, records.settle(id, token, settled, acknowledgement, era));
      const news = reader.news(peers.self);
      if (news && !signal.aborted) await this.#write(reader, records.report(id, token, news));
    });
  }

  /** Ends the reader unless the store still names it. */
  #confirm(reader: Reader): Promise<void> {
    const { records, peers } = this.#parts;
    const { subscription, token } = reader;
    return reader.serially(() =>
      this.#write(reader, records.report(subscription.id, token, reader.report(peers.self))),
    );
  }

  async #write(reader: Reader, statement: Promise<Subscription | null>): Promise<void> {
    reader.update((await statement) ?? (await this.#parts.records.find(reader.subscription.id)));
  }

  async *#deliver(tap: Tap, reader: Reader): AsyncGenerator<Batch, void> {
    const { feed } = this.#parts;
    const { signal, subscription } = reader;
    const batches = feed.follow(
      tap,
      subscription.acknowledged,
      subscription.filter,
      (at) => reader.allowance(at),
      signal,
    );
    try {
      for await (const batch of batches) {
        reader.sending(batch);
        if (batch.messages.length + batch.gaps.length > 0) await withRetries(() => this.#confirm(reader), signal);
        if (signal.aborted) break;
        yield batch;
        if (signal.aborted) break;
        reader.sent(batch);
        await withRetries(() => this.#save(reader), signal);
      }
      // A subscription goes with its tap, and then that is the cause to give.
      if (reader.failure?.code === 'NOT_FOUND') await feed.state(tap);
      if (reader.failure) throw reader.failure;
    } finally {
      reader.end(null);
    }
  }

  #detach(id: string, reader: Reader): void {
    this.#readers.delete(id);
    if (reader.failure) return;
    const { records, uptime, peers } = this.#parts;
    const idleSince = uptime.now();
    // If this fails, the next poll starts the clock.
    this.serially(async () => {
      await records.detach(id, reader.token, idleSince);
      this.#wakeStandbys((each) => each === id);
      peers.tell(TOPIC, id);
    }).catch(() => undefined);
  }
}
