import { createHash } from 'node:crypto';
import type { QueuedMessage } from '../../port/queues.ts';

export const KEY_BYTES = 8;

/**
 * What a waiting message is known by from one reading to the next, in hexadecimal. RabbitMQ gives it no id, and Artemis
 * none over AMQP. Messages that are alike in everything share a key. Running jobs store keys, so they must not change.
 */
export function keyOf({ id, mark, envelope, body }: QueuedMessage): string {
  const hash = createHash('sha256');
  if (mark === null) hash.update(`${id}`);
  else {
    const { messageId, correlationId, sentAt, subject, replyTo, groupId, contentType, priority } = envelope;
    const headers = envelope.headers.map(({ name, value }) => `${name.length} ${name}${value}`).sort();
    const about = [mark, messageId, correlationId, sentAt, subject, replyTo, groupId, contentType, priority, headers];
    hash.update(JSON.stringify(about)).update(body);
  }
  return hash.digest('hex').slice(0, 2 * KEY_BYTES);
}

/** The keys of a plan, of which each can be taken as often as it was counted. It takes 12 bytes for each. */
export class KeySet {
  size: number;
  readonly #sorted: BigUint64Array;
  /** At the first place of each key. */
  readonly #taken: Uint32Array;

  constructor(keys: Buffer) {
    this.size = keys.length / KEY_BYTES;
    this.#sorted = BigUint64Array.from({ length: this.size }, (_, at) => keys.readBigUInt64BE(at * KEY_BYTES)).sort();
    this.#taken = new Uint32Array(this.size);
  }

  take(key: string): boolean {
    const wanted = BigInt(`0x${key}`);
    let [low, high] = [0, this.#sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#sorted[middle] as bigint) < wanted) low = middle + 1;
      else high = middle;
    }
    const taken = this.#taken[low] ?? 0;
    if (this.#sorted[low + taken] !== wanted) return false;
    this.#taken[low] = taken + 1;
    this.size--;
    return true;
  }
}
