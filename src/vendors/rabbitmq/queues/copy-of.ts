import type { Message as Delivery } from 'amqplib';
import { valueIn } from '../../../message/header-values.ts';
import type { Header } from '../../../model/message.ts';
import { KEPT_PREFIX, RESERVED_PREFIX } from '../../../model/tap.ts';
import type { QueuedMessage, Transfer } from '../../../port/queues.ts';
import { KEPT_EXCHANGE } from '../death.ts';
import { FLAGS, type Properties } from '../taps/headers.ts';
import { type Copy, withHeaders } from './frames.ts';
import { isUnsendable } from './queued.ts';

/** A copy of a high priority can come round before the end. By this header its own reader knows it. */
const READER = `${KEPT_PREFIX}reader`;

const text = (name: string, value: string | null): Header => ({
  name,
  type: value === null ? 'NULL' : 'STRING',
  value,
});
const propertiesOf = (delivery: Delivery): Properties => delivery.properties as unknown as Properties;

export const readerOf = (delivery: Delivery): string | null => valueIn(propertiesOf(delivery).headers, READER);

/** For a transfer, or for the back of its own queue by the named reader. Null if its headers would not fit one frame. */
export function copyOf(
  delivery: Delivery,
  { origin }: QueuedMessage,
  purpose: Transfer | string,
  frameBytes: number,
): Copy | null {
  const [transfer, reader] = typeof purpose === 'string' ? [null, purpose] : [purpose, null];
  const { headers, userId, bytes } = propertiesOf(delivery);
  const { exchange, routingKey } = delivery.fields;
  const needed = [
    text('x-delivery-count', null),
    ...headers
      .filter(isUnsendable)
      .flatMap((each) => [text(each.name, null), { ...each, name: KEPT_PREFIX + each.name }]),
    ...(transfer?.mending?.headers ?? []),
  ];
  const first =
    valueIn(headers, KEPT_EXCHANGE) ?? origin?.address ?? (exchange.startsWith(RESERVED_PREFIX) ? null : exchange);
  const notes = [
    text(READER, reader),
    text(KEPT_EXCHANGE, first),
    ...(userId ? [text(`${KEPT_PREFIX}user-id`, userId)] : []),
  ];
  const fitting = (changes: Header[]): Buffer | null => {
    const properties = withHeaders(bytes as Buffer, changes);
    return FLAGS + properties.length + 1 <= frameBytes ? properties : null;
  };
  const properties = fitting([...needed, ...notes]) ?? fitting(needed);
  // A move is the only way back for a message whose origin names no queue.
  const goesBack = transfer && (transfer.isRetry || origin?.queue === null);
  const body = transfer?.mending?.body ?? delivery.content;
  return properties && { routingKey: (goesBack ? origin?.routingKey : null) ?? routingKey, properties, body };
}
