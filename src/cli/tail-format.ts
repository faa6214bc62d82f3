import { isUtf8 } from 'node:buffer';
import { bodyJson, bodyText } from '../message/body.ts';
import type { GapAccuracy } from '../model/log.ts';
import type { BodyKind, Header, Message, WithheldReason } from '../model/message.ts';
import { counted } from '../model/plural.ts';
import { quoted } from './terminal.ts';

/** The body comes once, as bytes; its views are made here. */
export const BATCH_FIELDS = `
  cursor unsearched
  gaps { cursor reason missed accuracy from to node detail }
  messages {
    cursor capturedAt node address messageId correlationId replyTo subject groupId groupSequence contentType
    contentEncoding sentAt priority durable possibleDuplicate damage masked
    headers { name type value } brokerHeaders { name type value } body { kind sizeBytes truncated withheld base64 }
  }`;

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
  body: { kind: BodyKind; sizeBytes: string; truncated: boolean; withheld: WithheldReason | null; base64: string };
}

/** The lines still hold whatever the producer sent: print them through `printable`. */
export interface Format {
  message(message: MessageRow): string[];
  gap(gap: GapRow): string[];
}

function storedFrom({ body: { kind, sizeBytes, truncated, base64 } }: MessageRow): Message {
  const envelope = { headers: [], brokerHeaders: [], bodyKind: kind, bodySize: Number(sizeBytes) };
  return { envelope: { ...envelope, ...(truncated && { truncated }) }, body: Buffer.from(base64, 'base64') };
}

/** A map or list decoded; null for any other body. */
function structureOf(stored: Message): unknown {
  const { bodyKind } = stored.envelope;
  return bodyKind === 'MAP' || bodyKind === 'LIST' ? bodyJson(stored) : null;
}

export const JSON_LINES: Format = {
  message(message) {
    const stored = storedFrom(message);
    const { base64, ...about } = message.body;
    if (about.withheld) return [JSON.stringify({ type: 'message', ...message, body: about })];
    // A cut through a character leaves text that is short of the bytes.
    const text = isUtf8(stored.body) ? bodyText(stored) : null;
    const content = text === null ? { base64, json: structureOf(stored) ?? undefined } : { text };
    return [JSON.stringify({ type: 'message', ...message, body: { ...about, ...content } })];
  },
  gap: (gap) => [JSON.stringify({ type: 'gap', ...gap })],
};

function bodyLines(message: MessageRow): string[] {
  const stored = storedFrom(message);
  if (stored.body.length === 0) return [];
  const structure = structureOf(stored);
  const text = structure === null ? bodyText(stored) : JSON.stringify(structure);
  if (text === null) return [`  base64 ${message.body.base64}`];
  // Behind the bar, no line of a body can pass for a header or a gap.
  return text.split(/\r?\n/).map((line) => `  | ${line}`);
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
