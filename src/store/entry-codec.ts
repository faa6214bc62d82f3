import type { Gap, LogEntry } from '../model/log.ts';
import type { Envelope, Message } from '../model/message.ts';
import type { entries } from './tables.ts';

/** Format 1: the envelope is UTF-8 JSON, of an `Envelope` or a `Gap`. */
const FORMAT = 1;
const NO_BODY = Buffer.alloc(0);

export const COPY_TARGET =
  'tapline.entries (sequence, messages, bytes, captured_at, log, format, is_gap, node, envelope, body)';

const COPY_HEADER = Buffer.concat([Buffer.from('PGCOPY\n\xff\r\n\0', 'latin1'), Buffer.alloc(8)]);
const COLUMNS = 10;
/** The column count, a length before each column, and the columns of fixed size. */
const FIXED_ROW_BYTES = 2 + COLUMNS * 4 + 4 * 8 + 4 + 2 + 1;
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
}

function toRow(isGap: boolean, fields: Envelope | Gap, body: Buffer): Row {
  const envelope = JSON.stringify(fields);
  return { isGap, envelope, envelopeBytes: Buffer.byteLength(envelope), body };
}

/** Gaps, then messages, ready to be numbered and copied. */
export class EncodedEntries {
  readonly size: Totals;
  readonly #rows: Row[];

  constructor(gaps: readonly Gap[], messages: readonly Message[]) {
    this.#rows = [
      ...gaps.map((gap) => toRow(true, gap, NO_BODY)),
      ...messages.map(({ envelope, body }) => toRow(false, envelope, body)),
    ];
    const bytes = this.#rows.reduce((sum, row) => sum + row.envelopeBytes + row.body.length, 0);
    this.size = { sequence: this.#rows.length, messages: messages.length, bytes };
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
    }
    out.writeInt16BE(-1, at);
    return out;
  }
}

export function decodeEntry(row: typeof entries.$inferSelect): LogEntry {
  if (row.format !== FORMAT) throw new Error(`Log entry ${row.sequence} has format ${row.format}, which is unknown.`);
  const position = { sequence: row.sequence, messages: row.messages };
  const fields: unknown = JSON.parse(row.envelope.toString());
  if (row.isGap) return { ...(fields as Gap), position, node: row.node };
  return { envelope: fields as Envelope, body: row.body, position, capturedAt: row.capturedAt, node: row.node };
}
