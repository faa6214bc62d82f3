import type { Channel, GetMessage } from 'amqplib';
import type { BindingRow } from '../binding-row.ts';
import { lastDeath } from '../death.ts';
import type { Line } from './dialer.ts';
import type { Properties } from './headers.ts';
import { dropsExchange, type TapPlace, tapPrefix } from './queues.ts';

/*
 * The broker counts no drops, but it can dead-letter them. A tap's queues do so to an exchange of the tap's own, and
 * from there to the witness: a queue that keeps the first and refuses the rest. So a message in the witness proves
 * that the tap lost at least one, and says why. A purge dead-letters nothing.
 */

export type DropReason = 'OVERFLOW' | 'EXPIRED' | 'TAKEN' | 'DROPPED';

export interface WitnessBinding {
  queue: string;
  /** The binding's key, which is random. It cannot outlast the queue or the exchange, so it stands for all three. */
  birth: string;
}

export interface WitnessReading {
  /** Null if the tap has no witness that can be read. */
  witness: string | null;
  /** Why the first copy since the last look was dropped; null if none was. */
  dropped: DropReason | null;
}

const REASONS: Record<string, DropReason> = { maxlen: 'OVERFLOW', expired: 'EXPIRED', rejected: 'TAKEN' };
const NOT_FOUND = 404;

/** The newest witness last. */
export async function witnessBindings(place: TapPlace): Promise<WitnessBinding[]> {
  const { management, installationId, vhost, tapId } = place;
  const path = ['exchanges', vhost, dropsExchange(installationId, tapId), 'bindings', 'source'];
  return ((await management.get<BindingRow[]>(path)) ?? [])
    .filter(({ destination }) => destination.startsWith(tapPrefix(installationId, tapId)))
    .map(({ destination, routing_key }) => ({ queue: destination, birth: routing_key }))
    .sort((a, b) => a.queue.localeCompare(b.queue, 'en', { numeric: true }));
}

/** Reads a witness, on a channel of its own: asking for a queue that is gone closes the channel. */
export class Witness {
  readonly #line: Line;
  #channel: Channel | null = null;
  #held: GetMessage | null = null;

  constructor(line: Line) {
    this.#line = line;
  }

  /** It gives the same answer until that is acknowledged. Each look also puts off the witness's expiry. */
  async look(binding: WitnessBinding | undefined): Promise<WitnessReading> {
    if (binding && !this.#held) {
      const message = await this.#ask((channel) => channel.get(binding.queue));
      if (message === null) return { witness: null, dropped: null };
      this.#held = message || null;
    }
    const reason = this.#held && lastDeath((this.#held.properties as unknown as Properties).headers)?.reason;
    return { witness: binding?.birth ?? null, dropped: this.#held ? (REASONS[String(reason)] ?? 'DROPPED') : null };
  }

  /** Puts off the expiry of a queue that has no consumer yet. */
  async renew(queue: string): Promise<void> {
    await this.#ask((channel) => channel.checkQueue(queue));
  }

  /** Call once the last look is stored. */
  acknowledge(): void {
    try {
      if (this.#held) this.#channel?.ack(this.#held);
    } catch {
      // The connection has closed, so the message comes again.
    }
    this.#held = null;
  }

  async #ask<Answer>(question: (channel: Channel) => Promise<Answer>): Promise<Answer | null> {
    this.#channel ??= (await this.#line.model.createChannel()).on('error', () => {});
    try {
      return await question(this.#channel);
    } catch (error) {
      this.#channel = null;
      this.#held = null;
      if ((error as { code?: unknown }).code === NOT_FOUND) return null;
      throw error;
    }
  }
}
