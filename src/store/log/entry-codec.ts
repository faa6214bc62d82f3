import type { Gap, LogEntry, Position } from '../../model/log.ts';
import type { Envelope, Message } from '../../model/message.ts';
import type { entries } from '../tables.ts';

/** Format 1: the envelope is UTF-8 JSON, of an `Envelope` or a `Gap`. */
export const FORMAT = 1;
const NO_BODY = Buffer.alloc(0);

export const COPY_TARGET =
  'tapline.entries (sequence, messages, bytes, captured_at, log, format, is_gap, node, envelope, body, message_key, correlation_key)';

const COPY_HEADER = Buffer.concat([Buffer.from('PGCOPY\n\xff\r\n\0', 'latin1'), Buffer.alloc(8)]);
const COLUMNS = 12;
/** The column count, a length before each column, and the columns of fixed size, the two keys at their largest. */
const FIXED_ROW_BYTES = 2 + COLUMNS * 4 + 4 * 8 + 4 + 2 + 1 + 2 * 4;
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);

export interface Totals {
  sequence: number;
  messages: number;
  bytes: number;
}

interface Row {
  isGap: boolean;
  envelope: string;
  envelopeBytes: number;
  body: Buffer;
  keys: IdKeys;
}

export interface IdKeys {
  messageKey: number | null;
  correlationKey: number | null;
}

/** 32-bit FNV-1a over UTF-16 code units. Stored keys depend on it, so it must not change. */
export function idKey(id: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = 0; index < id.length; index++) hash = Math.imul(hash ^ id.charCodeAt(index), 0x01000193);
  return hash;
}

export function keysOf({ messageId, correlationId }: Pick<Envelope, 'messageId' | 'correlationId'>): IdKeys {
  return {
    messageKey: messageId === undefined ? null : idKey(messageId),
    correlationKey: correlationId === undefined ? null : idKey(correlationId),
  };
}

function toRow(isGap: boolean, fields: Envelope | Gap, body: Buffer): Row {
  const envelope = JSON.stringify(fields);
  return { isGap, envelope, envelopeBytes: Buffer.byteLength(envelope), body, keys: keysOf(fields as Envelope) };
}

function bytesIn(rows: readonly Row[]): number {
  return rows.reduce((sum, row) => sum + row.envelopeBytes + row.body.length, 0);
}

/** Gaps, then messages, ready to be numbered and copied. */
export class EncodedEntries {
  readonly size: Totals;
  /** `size.bytes` without the gaps. */
  readonly messageBytes: number;
  readonly #rows: Row[];

  constructor(gaps: readonly Gap[], messages: readonly Message[]) {
    this.#rows = [
      ...gaps.map((gap) => toRow(true, gap, NO_BODY)),
      ...messages.map(({ envelope, body }) => toRow(false, envelope, body)),
    ];
    const bytes = bytesIn(this.#rows);
    this.messageBytes = bytes - bytesIn(this.#rows.slice(0, gaps.length));
    this.size = { sequence: this.#rows.length, messages: messages.length, bytes };
  }

  /** The rows for `json_to_recordset`. Their totals count up to 0, so each is to be added to the log's new head. */
  toJson(): string {
    let [sequence, messages, bytes] = [-this.size.sequence, -this.size.messages, -this.size.bytes];
    const rows = this.#rows.map(({ isGap, envelope, envelopeBytes, body, keys }) => {
      sequence++;
      if (!isGap) messages++;
      bytes += envelopeBytes + body.length;
      const hex = { envelope: Buffer.from(envelope).toString('hex'), body: body.toString('hex') };
      return { sequence, messages, bytes, isGap, ...hex, ...keys };
    });
    return JSON.stringify(rows);
  }

  /** PostgreSQL's binary COPY format, numbered so that the last row has the totals of `head`. */
  toCopy(log: number, node: string, capturedAt: Date, head: Totals): Buffer {
    const nodeBytes = Buffer.from(node);
    const rowBytes = this.#rows.length * (FIXED_ROW_BYTES + nodeBytes.length) + this.size.bytes;
    const out = Buffer.allocUnsafe(COPY_HEADER.length + rowBytes + 2);
    let at = COPY_HEADER.copy(out);
    const int64 = (value: number): void => {
      at = out.writeInt32BE(Math.floor(value / 2 ** 32), out.writeInt32BE(8, at));
      at = out.writeUInt32BE(value >>> 0, at);
    };
    const bytes = (value: Buffer): void => {
      at = out.writeInt32BE(value.length, at);
      at += value.copy(out, at);
    };
    const key = (value: number | null): void => {
      at = value === null ? out.writeInt32BE(-1, at) : out.writeInt32BE(value, out.writeInt32BE(4, at));
    };
    const micros = (capturedAt.getTime() - POSTGRES_EPOCH_MS) * 1000;
    let [sequence, messages] = [head.sequence - this.size.sequence, head.messages - this.size.messages];
    let total = head.bytes - this.size.bytes;
    for (const row of this.#rows) {
      if (!row.isGap) messages++;
      total += row.envelopeBytes + row.body.length;
      at = out.writeInt16BE(COLUMNS, at);
      int64(++sequence);
      int64(messages);
      int64(total);
      int64(micros);
      at = out.writeInt32BE(log, out.writeInt32BE(4, at));
      at = out.writeInt16BE(FORMAT, out.writeInt32BE(2, at));
      at = out.writeUInt8(row.isGap ? 1 : 0, out.writeInt32BE(1, at));
      bytes(nodeBytes);
      at = out.writeInt32BE(row.envelopeBytes, at);
      at += out.write(row.envelope, at);
      bytes(row.body);
      key(row.keys.messageKey);
      key(row.keys.correlationKey);
    }
    return out.subarray(0, out.writeInt16BE(-1, at));
  }
}

/** What `decodeEntry` gives for these once they are stored up to `head`. Envelopes and bodies are shared, not copied. */
export function asStored(
  { node, gaps, messages }: { node: string; gaps: readonly Gap[]; messages: readonly Message[] },
  capturedAt: Date,
  head: Position,
): LogEntry[] {
  let sequence = head.sequence - gaps.length - messages.length;
  let count = head.messages - messages.length;
  const entries: LogEntry[] = gaps.map((gap) => ({
    ...gap,
    position: { sequence: ++sequence, messages: count },
    node,
  }));
  for (const { envelope, body } of messages) {
    entries.push({ envelope, body, position: { sequence: ++sequence, messages: ++count }, capturedAt, node });
  }
  return entries;
}

export function decodeEntry(row: typeof entries.$inferSelect): LogEntry {
  if (row.format !== FORMAT) throw new Error(`Log entry ${row.sequence} has format ${row.format}, which is unknown.`);
  const position = { sequence: row.sequence, messages: row.messages };
  const fields: unknown = JSON.parse(row.envelope.toString());
  if (row.isGap) return { ...(fields as Gap), position, node: row.node };
  return { envelope: fields as Envelope, body: row.body, position, capturedAt: row.capturedAt, node: row.node };
}
