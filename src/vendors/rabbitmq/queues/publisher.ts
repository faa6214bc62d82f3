import { createHash } from 'node:crypto';
import type { ConfirmChannel } from 'amqplib';
import { Failure } from '../../../model/failure.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { within } from '../../../model/waiting.ts';
import { InDoubt } from '../../../port/sending.ts';
import type { RabbitNode } from '../node.ts';
import type { Line } from '../taps/dialer.ts';
import { dropsHead, limitOf, type QueueDetails } from './details.ts';
import { type Copy, publishExactly } from './frames.ts';

export interface Source {
  node: RabbitNode;
  vhost: string;
  installationId: string;
  queue: QueueDetails;
}

const NOTHING: Copy = { routingKey: '', properties: Buffer.alloc(2), body: Buffer.alloc(0) };

/**
 * Publishes copies into one queue alone, with their routing keys, through a fanout exchange of its own. One reader works
 * on a source at a time, so the exchange's name is fixed, and the next reader replaces one that a crash has left.
 */
export class Publisher {
  readonly #source: Source;
  readonly #line: Line;
  readonly #channel: ConfirmChannel;
  #end: Failure | null = null;
  #hasReturns = false;
  readonly #exchanges = new Map<string, string>();

  private constructor(source: Source, line: Line, channel: ConfirmChannel) {
    this.#source = source;
    this.#line = line;
    this.#channel = channel;
    channel.on('error', (error: unknown) => (this.#end ??= source.node.dialer.failureOf(error)));
    channel.on('return', () => (this.#hasReturns = true));
  }

  /** On a connection of its own, since the broker stops reading from one that publishes when it is short of room. */
  static async open(source: Source, targets: readonly string[]): Promise<Publisher> {
    const line = await source.node.dialer.open(source.vhost);
    try {
      const publisher = new Publisher(source, line, await line.model.createConfirmChannel());
      for (const target of targets) await publisher.#connect(target);
      return publisher;
    } catch (error) {
      await line.close();
      throw error;
    }
  }

  /** Null for each that the queue has confirmed. It sends none that would push another message out. */
  async send(target: QueueDetails, copies: readonly Copy[]): Promise<(Failure | null)[]> {
    const it = `Queue ${JSON.stringify(target.name)}`;
    // The source has as much room as was taken from it.
    const limit = dropsHead(target) && target !== this.#source.queue ? limitOf(target, 'max-length') : Infinity;
    const room = limit === Infinity ? limit : limit - (await this.#line.channel.checkQueue(target.name)).messageCount;
    const exchange = this.#exchanges.get(target.name) as string;
    const answers = await this.#publish(exchange, copies.slice(0, Math.max(room, 0)));
    const full = new Failure('REFUSED', `${it} is full, or refuses messages.`);
    // A queue that fails refuses what it may have stored.
    const isLimited = Math.min(limitOf(target, 'max-length'), limitOf(target, 'max-length-bytes')) < Infinity;
    const gone = this.#hasReturns ? new InDoubt({ code: 'NOT_FOUND', message: `${it} was deleted or unbound.` }) : null;
    return copies.map((_, index) => {
      const answer = answers[index];
      if (answer === 'refused') return isLimited ? full : new InDoubt(full);
      return answer === undefined ? full : (answer ?? gone);
    });
  }

  get frameBytes(): number {
    return (this.#line.model.connection as unknown as { frameMax: number }).frameMax;
  }

  async close(): Promise<void> {
    const deleting = Promise.allSettled(
      [...this.#exchanges.values()].map((name) => this.#line.channel.deleteExchange(name)),
    );
    await within(this.#source.node.settings.requestTimeoutMs, deleting);
    await this.#line.close();
  }

  async #connect(target: string): Promise<void> {
    const { channel } = this.#line;
    const { installationId, queue } = this.#source;
    const digest = createHash('sha256').update(JSON.stringify([queue.name, target]));
    const name = `${RESERVED_PREFIX}${installationId}.route-${digest.digest('hex').slice(0, 20)}`;
    await channel.deleteExchange(name);
    // Naming an alternate exchange that does not exist keeps a policy from naming one that does.
    await channel.assertExchange(name, 'fanout', {
      durable: false,
      autoDelete: true,
      alternateExchange: `${name}-void`,
    });
    this.#exchanges.set(target, name);
    // It goes nowhere, and shows before any message is taken that publishing works.
    const [failure] = await this.#publish(name, [NOTHING]);
    if (failure instanceof Failure) throw failure;
    this.#hasReturns = false;
    await channel.bindQueue(target, name, '');
  }

  /** Null for each that is confirmed. The broker closes the channel over one, and answers for no other from then on. */
  async #publish(exchange: string, copies: readonly Copy[]): Promise<(InDoubt | 'refused' | null)[]> {
    const { dialer, settings } = this.#source.node;
    const answers = new Map<number, 'refused' | null>();
    const answered = new Promise<true>((resolve, reject) => {
      if (copies.length === 0) resolve(true);
      for (const [index, copy] of copies.entries()) {
        publishExactly(this.#channel, exchange, copy, (error) => {
          if (error && !/nacked/.test(String(error))) reject(error);
          else if (answers.set(index, error ? 'refused' : null).size === copies.length) resolve(true);
        });
      }
    });
    const silence = `no confirm within ${settings.requestTimeoutMs} ms; it may be short of memory or disk`;
    const cause = await within(settings.requestTimeoutMs, answered).then(
      (isAnswered) => (isAnswered ? null : silence),
      (error: unknown) => this.#end ?? error,
    );
    const doubt = cause ? new InDoubt(dialer.failureOf(cause)) : null;
    return copies.map((_, index) => (answers.has(index) ? (answers.get(index) ?? null) : doubt));
  }
}
