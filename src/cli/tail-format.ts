import { readValue } from '../message/amqp/reader.ts';
import { toJson } from '../message/amqp/spelling.ts';
import { unlessMalformed } from '../message/amqp/value.ts';
import type { DecodeError } from '../model/decoding.ts';
import type { GapAccuracy } from '../model/log.ts';
import type { BodyKind, Header, WithheldReason } from '../model/message.ts';
import { counted } from '../model/plural.ts';
import { quoted } from './terminal.ts';

/** What captured and waiting messages have in common: all that a replay needs. */
export const SENT_FIELDS = `
  routingKey messageId messageIdType correlationId correlationIdType replyTo subject groupId groupSequence contentType
  contentEncoding sentAt priority durable damage headers { name type value } brokerHeaders { name type value }
  body { kind sizeBytes truncated base64 text decodeError { code message } }`;
export const CAPTURED_FIELDS = `cursor capturedAt node address possibleDuplicate masked ${SENT_FIELDS} body { withheld }`;
export const GAP_FIELDS = 'cursor reason missed accuracy from to node detail';
export const BATCH_FIELDS = `cursor unsearched gaps { ${GAP_FIELDS} } messages { ${CAPTURED_FIELDS} }`;

export interface BatchRow {
  cursor: string;
  unsearched: number;
  gaps: GapRow[];
  messages: MessageRow[];
}

export interface GapRow {
  cursor: string;
  reason: string;
  missed: string | null;
  accuracy: GapAccuracy;
  from: string;
  to: string;
  node: string | null;
  detail: string;
}

const NAMED = [
  'messageId',
  'correlationId',
  'subject',
  'replyTo',
  'groupId',
  'contentType',
  'contentEncoding',
] as const;

/** The fields that are read here. JSON Lines passes the others on as they came. */
export interface MessageRow extends Record<(typeof NAMED)[number], string | null> {
  cursor: string;
  capturedAt: string;
  address: string;
  possibleDuplicate: boolean;
  damage: string | null;
  masked: boolean;
  headers: Header[];
  body: {
    kind: BodyKind;
    sizeBytes: string;
    truncated: boolean;
    withheld: WithheldReason | null;
    base64: string;
    text: string | null;
    decodeError: DecodeError | null;
  };
}

/** The lines still hold whatever the producer sent: print them through `printable`. */
export interface Format {
  message(message: MessageRow): string[];
  gap(gap: GapRow): string[];
}

/** A map or list has no text. Undefined for any other body. */
function structureOf({ kind, base64, truncated }: MessageRow['body']): unknown {
  return (kind === 'MAP' || kind === 'LIST') && !truncated
    ? (unlessMalformed(() => toJson(readValue(Buffer.from(base64, 'base64')))) ?? undefined)
    : undefined;
}

export function jsonLine(message: Pick<MessageRow, 'body'>): string {
  const { base64, text, decodeError, ...about } = message.body;
  // Unless the text spells the bytes, both are needed.
  const isExact = about.withheld || (text !== null && Buffer.from(text).toString('base64') === base64);
  const views = {
    text: text ?? (about.withheld ? null : undefined),
    json: structureOf(message.body),
    decodeError: decodeError ?? undefined,
  };
  return JSON.stringify({ type: 'message', ...message, body: { ...about, ...views, ...(!isExact && { base64 }) } });
}

export const JSON_LINES: Format = {
  message: (message) => [jsonLine(message)],
  gap: (gap) => [JSON.stringify({ type: 'gap', ...gap })],
};

function bodyLines({ body }: MessageRow): string[] {
  const text = body.text ?? JSON.stringify(structureOf(body));
  const isSaid = !body.decodeError || body.truncated || body.withheld;
  const why = isSaid ? [] : [`  not decoded: ${body.decodeError?.message}`];
  if (!text) return body.base64 ? [...why, `  base64 ${body.base64}`] : why;
  // Behind the bar, no line of a body can pass for a header or a gap.
  return [...why, ...text.split(/\r?\n/).map((line) => `  | ${line}`)];
}

const QUALIFIERS: Record<GapAccuracy, string> = { EXACT: '', AT_MOST: 'at most ', ESTIMATE: 'about ', UNKNOWN: '' };

export const READABLE: Format = {
  message(message) {
    const { capturedAt, address, cursor, body, headers, possibleDuplicate, damage } = message;
    const notes = [
      `${body.kind}, ${counted(Number(body.sizeBytes), 'byte')}`,
      body.truncated && 'cut',
      message.masked && 'masked',
      body.withheld && `body withheld (${body.withheld})`,
      possibleDuplicate && 'possibly a duplicate',
    ];
    return [
      `${capturedAt}  ${address}  ${notes.filter(Boolean).join(', ')}  cursor ${cursor}`,
      ...NAMED.filter((key) => message[key] !== null).map((key) => `  ${key}: ${message[key]}`),
      ...headers.map(({ name, type, value }) => `  header ${name}: ${type === 'STRING' ? quoted(value) : value}`),
      ...(damage === null ? [] : [`  damaged: ${damage}`]),
      ...bodyLines(message),
    ];
  },
  gap({ reason, missed, accuracy, from, to, node, detail, cursor }) {
    const amount = missed === null ? 'an unknown number' : `${QUALIFIERS[accuracy]}${missed}`;
    const place = node === null ? '' : ` on node ${node}`;
    return [`GAP ${reason}${place}: missed ${amount}, sent from ${from} to ${to}  cursor ${cursor}`, `  ${detail}`];
  },
};
