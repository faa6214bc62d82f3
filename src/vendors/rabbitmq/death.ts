import type { Header, MessageOrigin } from '../../model/message.ts';
import { RESERVED_PREFIX } from '../../model/tap.ts';

/** A copy that Tapline publishes comes through an exchange of its own, and as its own user. These say what was before. */
export const KEPT = { exchange: 'x-tapline-exchange', 'user-id': 'x-tapline-user-id' };

export const valueIn = (headers: readonly Header[], wanted: string): string | null =>
  headers.find(({ name }) => name === wanted)?.value ?? null;

const textOf = (value: unknown): string | null => (typeof value === 'string' ? value : null);

/** The first entry of `x-death` is the latest. A publisher can forge the header. */
export function lastDeath(headers: readonly Header[]): Partial<MessageOrigin> | null {
  const deaths = headers.find(({ name, type }) => name === 'x-death' && type === 'LIST');
  const [death] = JSON.parse(deaths?.value ?? '[]') as (Record<string, unknown> | null)[];
  if (!death) return null;
  const [exchange, keys, time] = [textOf(death.exchange), death['routing-keys'], death.time];
  return {
    address: exchange?.startsWith(RESERVED_PREFIX) ? valueIn(headers, KEPT.exchange) : exchange,
    queue: textOf(death.queue),
    routingKey: Array.isArray(keys) ? textOf(keys[0]) : null,
    reason: textOf(death.reason),
    at: typeof time === 'number' && !Number.isNaN(new Date(time).getTime()) ? time : null,
  };
}
