import { valueIn } from '../../message/header-values.ts';
import type { Header, MessageOrigin } from '../../model/message.ts';
import { KEPT_PREFIX, RESERVED_PREFIX } from '../../model/tap.ts';

export const KEPT_EXCHANGE = `${KEPT_PREFIX}exchange`;

const textOf = (value: unknown): string | null => (typeof value === 'string' ? value : null);

/** The first entry of `x-death` is the latest. A publisher can forge the header. */
export function lastDeath(headers: readonly Header[]): Partial<MessageOrigin> | null {
  const deaths = headers.find(({ name, type }) => name === 'x-death' && type === 'LIST');
  const [death] = JSON.parse(deaths?.value ?? '[]') as (Record<string, unknown> | null)[];
  if (!death) return null;
  const [exchange, keys, time] = [textOf(death.exchange), death['routing-keys'], death.time];
  return {
    address: exchange?.startsWith(RESERVED_PREFIX) ? valueIn(headers, KEPT_EXCHANGE) : exchange,
    queue: textOf(death.queue),
    routingKey: Array.isArray(keys) ? textOf(keys[0]) : null,
    reason: textOf(death.reason),
    at: typeof time === 'number' && !Number.isNaN(new Date(time).getTime()) ? time : null,
  };
}
