import { toText } from '../../../message/amqp/spelling.ts';
import type { AmqpEntry, AmqpValue } from '../../../message/amqp/value.ts';
import { writeValue } from '../../../message/amqp/writer.ts';
import { valueOfHeader } from '../../../message/header-values.ts';
import type { Header } from '../../../model/message.ts';
import type { Transfer } from '../../../port/queues.ts';
import { readItems } from '../copy/items.ts';
import { findSections, isBody, type Section } from '../copy/sections.ts';
import type { QueueItem } from '../inventory/model.ts';
import { bodyOf, NULL, section } from '../sending/encode.ts';
import { DUPLICATE_ID } from '../sending/sender.ts';
import type { Delivered } from './receiver.ts';

/** These would delay or reroute the copy, or say of it what was true of the original. */
const STALE_ANNOTATION =
  /^x-opt-(?:ORIG-|ACTUAL-EXPIRY$|routing-type$|delivery-(?:delay|time)$|ingress-time$|tapline-)/;
/** What the broker, or its converter, put among the properties of a CORE message. */
const STALE_PROPERTY = /^(?:_AMQ_(?!LVQ_NAME$|CONTENT_TYPE$)|__AMQ_CID$|__HDR_|JMSXDeliveryCount$|NATIVE_MESSAGE_ID$)/;
const FIELD = { messageId: 0, to: 2, expiry: 8 };

function table(items: readonly AmqpValue[], drops: (name: string) => boolean, added: AmqpEntry[]): Buffer {
  const entries = items.flatMap((key, at): AmqpEntry[] =>
    at % 2 === 0 && !drops(toText(key)) ? [[key, items[at + 1] ?? NULL]] : [],
  );
  return writeValue({ type: 'MAP', value: [...entries, ...added] });
}

const entriesOf = (type: 'STRING' | 'SYMBOL', headers: readonly Header[]): AmqpEntry[] =>
  headers.map((each) => [{ type, value: each.name }, valueOfHeader(each) ?? NULL]);

/** The delivery for another queue. Its body and all that its producer set keep their bytes or types, unless mended. */
export function encodeCopy(
  { raw: { bytes }, message: { envelope }, isConverted }: Delivered,
  target: QueueItem,
  { mending }: Transfer,
  annotations: readonly Header[],
): Buffer {
  const { sections } = findSections(bytes, bytes.length);
  const of = (wanted: Section['kind']): Section | undefined => sections.find(({ kind }) => kind === wanted);
  const itemsOf = (kind: Section['kind']): AmqpValue[] => (of(kind) ? readItems(bytes, of(kind) as Section).items : []);
  const asItCame = (each: Section): Buffer => bytes.subarray(sections[sections.indexOf(each) - 1]?.end ?? 0, each.end);

  const isAnycast = target.routingType === 'ANYCAST';
  const added: Header[] = [...annotations, { name: 'x-opt-routing-type', type: 'BYTE', value: isAnycast ? '1' : '0' }];
  // It is a JMS destination's kind, and the broker routes by it.
  const hasKind = itemsOf('messageAnnotations').some(({ value }) => value === 'x-opt-jms-dest');
  if (hasKind) added.push({ name: 'x-opt-jms-dest', type: 'BYTE', value: isAnycast ? '0' : '1' });
  const isStale = (name: string): boolean => name === 'x-opt-jms-dest' || STALE_ANNOTATION.test(name);

  const properties = itemsOf('properties');
  properties[FIELD.to] = { type: 'STRING', value: target.address };
  // The broker's own move ends a message's expiry too.
  properties[FIELD.expiry] = NULL;
  // OpenWire's id is in a property that does not go along.
  if (isConverted && envelope.messageId && !envelope.messageIdType)
    properties[FIELD.messageId] = { type: 'STRING', value: envelope.messageId };

  const changed = mending?.headers ?? [];
  const drops = (name: string): boolean =>
    name === DUPLICATE_ID || (isConverted && STALE_PROPERTY.test(name)) || changed.some((each) => each.name === name);
  const application = of('applicationProperties');
  const isUntouched = !isConverted && changed.length === 0 && !envelope.headers.some(({ name }) => drops(name));
  const set = entriesOf(
    'STRING',
    changed.filter(({ type }) => type !== 'NULL'),
  );
  const rest = sections.filter((each) => isBody(each) || each.kind === 'footer');
  return Buffer.concat([
    section('header', writeValue({ type: 'LIST', value: itemsOf('header').slice(0, 2) })),
    section('annotations', table(itemsOf('messageAnnotations'), isStale, entriesOf('SYMBOL', added))),
    section('properties', writeValue({ type: 'LIST', value: Array.from(properties, (each) => each ?? NULL) })),
    isUntouched && application
      ? asItCame(application)
      : section('application', table(itemsOf('applicationProperties'), drops, set)),
    ...(mending?.body ? [bodyOf({ envelope, body: mending.body })] : rest.map(asItCame)),
  ]);
}
