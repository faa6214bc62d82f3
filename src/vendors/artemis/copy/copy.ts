import { toHeader, toText } from '../../../message/amqp/spelling.ts';
import type { AmqpValue } from '../../../message/amqp/value.ts';
import type { Envelope, Header, Message } from '../../../model/message.ts';
import { undoConversion } from './converted.ts';
import { readItems } from './items.ts';
import { isTapAnnotation, readOrigin } from './origin.ts';
import { keptBytes, type Payload, readPayload } from './payload.ts';
import { setProperties } from './properties.ts';
import { findSections, isBody, MAX_SECTION_HEAD, type Section } from './sections.ts';

export interface CopyOptions {
  /** The delivery's whole size; `bytes` may be only its first part. */
  totalSize: number;
  maxBodyBytes: number;
  /** How the names of the tap's diverts start, without the dot that follows. */
  tapPrefix: string;
  /** For a message that is no tap's copy, and so has no marker that tells. */
  isConverted?: boolean;
}

interface DecodedCopy {
  message: Message;
  /** The broker's id of the original message, in decimal. Null when it cannot be trusted. */
  originId: string | null;
  /** As they came, with the broker's markers. */
  head: Head | null;
}

/** The sections around the body. */
export interface Head {
  header: AmqpValue[];
  properties: AmqpValue[];
  annotations: Header[];
  applicationProperties: Header[];
  /** Delivery annotations and the footer. */
  others: Header[];
  whole: boolean;
}

export const JAVA_OBJECT = 'application/x-java-serialized-object';

const DAMAGE = {
  headers: 'Some headers are malformed or too large to read, so they may be missing or altered.',
  shortBody:
    'The body is shorter than its encoding declares. Java encodes a string with half a surrogate pair this way.',
  unreadable: 'The copy could not be read as an AMQP message. The body holds the bytes that were not understood.',
  trailing: 'Bytes that are not AMQP follow the body, which may be incomplete.',
};

/** Turns the raw AMQP delivery of a tap's copy into the message that its producer sent. Never throws. */
export function decodeCopy(bytes: Buffer, options: CopyOptions): DecodedCopy {
  try {
    return decode(bytes, options);
  } catch {
    // No known input gets here. If one does, it must not stall the tap.
    const payload = rawPayload(bytes, 0, options.totalSize);
    const envelope: Envelope = { headers: [], brokerHeaders: [], bodyKind: 'BYTES', bodySize: payload.size };
    return { message: finish(envelope, payload, [DAMAGE.unreadable], options), originId: null, head: null };
  }
}

function decode(bytes: Buffer, options: CopyOptions): DecodedCopy {
  const totalSize = Math.max(options.totalSize, bytes.length);
  const { sections, end } = findSections(bytes, totalSize);
  const head = readHead(bytes, sections);
  const bodySections = sections.filter(isBody);
  const damage: string[] = [];
  if (!head.whole) damage.push(DAMAGE.headers);
  if (bodySections.some(({ overstated }) => overstated)) damage.push(DAMAGE.shortBody);

  const restIsUnseen = bytes.length < totalSize && end + MAX_SECTION_HEAD > bytes.length;
  const bodyIsLast = bodySections.at(-1) === sections.at(-1);
  let payload = readPayload(bytes, bodySections, restIsUnseen && bodyIsLast ? totalSize - end : 0);
  if (end < totalSize && bodySections.length === 0) {
    payload = rawPayload(bytes, end, totalSize);
    damage.push(DAMAGE.unreadable);
  } else if (end < totalSize && !restIsUnseen) {
    damage.push(DAMAGE.trailing);
  }

  const origin = readOrigin(head.annotations, head.applicationProperties, options.tapPrefix);
  const envelope: Envelope = {
    headers: head.applicationProperties,
    brokerHeaders: head.annotations.filter(({ name }) => !isTapAnnotation(name)).concat(head.others),
    bodyKind: payload.kind,
    bodySize: payload.size,
  };
  if (sections.length > 0) setProperties(envelope, head.header, head.properties);
  if (envelope.bodyKind === 'BYTES' && envelope.contentType === JAVA_OBJECT) envelope.bodyKind = 'OBJECT';
  const message = finish(envelope, payload, damage, options);
  if (options.isConverted ?? origin.converted) undoConversion(message);
  // Markers saved from a broken section could be pieces of a producer's value.
  return { message, originId: head.whole || !origin.converted ? origin.id : null, head };
}

function rawPayload(bytes: Buffer, from: number, totalSize: number): Payload {
  return { kind: 'BYTES', parts: [bytes.subarray(from)], size: Math.max(totalSize, bytes.length) - from };
}

function finish(envelope: Envelope, payload: Payload, damage: string[], { maxBodyBytes }: CopyOptions): Message {
  const body = keptBytes(payload, maxBodyBytes);
  if (body.length < payload.size) envelope.truncated = true;
  if (damage.length > 0) envelope.damage = damage.join(' ');
  return { envelope, body };
}

function readHead(bytes: Buffer, sections: Section[]): Head {
  const head: Head = {
    header: [],
    properties: [],
    annotations: [],
    applicationProperties: [],
    others: [],
    whole: true,
  };
  const seen = new Set<string>();
  for (const section of sections) {
    if (isBody(section)) continue;
    const { kind } = section;
    if (seen.has(kind)) {
      head.whole = false;
      continue;
    }
    seen.add(kind);
    const { items, whole } = readItems(bytes, section);
    head.whole &&= whole;
    if (kind === 'header' || kind === 'properties') head[kind] = items;
    else if (kind === 'messageAnnotations') addHeaders(head.annotations, items);
    else if (kind === 'applicationProperties') addHeaders(head.applicationProperties, items);
    else addHeaders(head.others, items);
  }
  return head;
}

function addHeaders(headers: Header[], keysAndValues: AmqpValue[]): void {
  for (let at = 0; at + 1 < keysAndValues.length; at += 2) {
    headers.push(toHeader(toText(keysAndValues[at] as AmqpValue), keysAndValues[at + 1] as AmqpValue));
  }
}
