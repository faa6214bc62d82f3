import { isUtf8 } from 'node:buffer';
import type { ChannelModel } from 'amqplib';
import { shortText } from '../../../message/short-texts.ts';
import type { Header, HeaderType } from '../../../model/message.ts';

/** The part of amqplib's connection that `readPropertiesExactly` relies on. */
interface FrameSource {
  unparsed: { bytes: Buffer; keepOnly(rest: Buffer): void };
  recvFrame(): unknown;
}

type Value = Omit<Header, 'name'>;

/** A delivery's properties, once its connection reads them exactly. */
export type Properties = Partial<Record<TextProperty, string> & Record<NumberProperty, number>> & {
  headers: Header[];
  /** As they came, from their flags on. */
  bytes?: Buffer;
};
type TextProperty =
  | 'contentType'
  | 'contentEncoding'
  | 'correlationId'
  | 'replyTo'
  | 'expiration'
  | 'messageId'
  | 'type'
  | 'userId'
  | 'appId';
type NumberProperty = 'deliveryMode' | 'priority' | 'timestamp';

export const HEADER_FRAME = 2;
/** Offsets in a content header frame. */
export const [CHANNEL, FRAME_SIZE, CLASS, BODY_SIZE, FLAGS] = [1, 3, 7, 11, 19];
/** Below this, a table or array stays bytes. */
const MAX_DEPTH = 32;
const TABLE_TAG = 'F'.charCodeAt(0);

/** amqplib turns every number into a double, which rounds 64-bit values and forgets their types. So it gets no content header frame. */
export function readPropertiesExactly(model: ChannelModel, keepsBytes = false): void {
  const source = model.connection as unknown as FrameSource;
  const receive = source.recvFrame.bind(source);
  // amqplib calls this again after each read.
  source.recvFrame = () => {
    const { bytes } = source.unparsed;
    if (bytes[0] !== HEADER_FRAME || bytes.length < CLASS) return receive();
    const end = CLASS + bytes.readUInt32BE(FRAME_SIZE) + 1;
    if (bytes.length < end) return receive();
    source.unparsed.keepOnly(bytes.subarray(end));
    const [id, channel] = [bytes.readUInt16BE(CLASS), bytes.readUInt16BE(CHANNEL)];
    const fields = new FieldReader(bytes, FLAGS).properties();
    if (keepsBytes) fields.bytes = bytes.subarray(FLAGS, end - 1);
    return { id, channel, size: bytes.readUIntBE(BODY_SIZE + 2, 6), fields };
  };
}

function decimal(bytes: Buffer, at: number): string {
  const places = bytes.readUInt8(at);
  const number = bytes.readInt32BE(at + 1);
  const digits = String(Math.abs(number)).padStart(places + 1, '0');
  return `${number < 0 ? '-' : ''}${places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`}`;
}

const FIXED: Record<string, [HeaderType, size: number, read: (bytes: Buffer, at: number) => unknown]> = {
  t: ['BOOLEAN', 1, (bytes, at) => bytes[at] !== 0],
  b: ['BYTE', 1, (bytes, at) => bytes.readInt8(at)],
  B: ['UBYTE', 1, (bytes, at) => bytes.readUInt8(at)],
  s: ['SHORT', 2, (bytes, at) => bytes.readInt16BE(at)],
  u: ['USHORT', 2, (bytes, at) => bytes.readUInt16BE(at)],
  I: ['INT', 4, (bytes, at) => bytes.readInt32BE(at)],
  i: ['UINT', 4, (bytes, at) => bytes.readUInt32BE(at)],
  l: ['LONG', 8, (bytes, at) => bytes.readBigInt64BE(at)],
  L: ['LONG', 8, (bytes, at) => bytes.readBigInt64BE(at)],
  f: ['FLOAT', 4, (bytes, at) => bytes.readFloatBE(at)],
  d: ['DOUBLE', 8, (bytes, at) => bytes.readDoubleBE(at)],
  D: ['DECIMAL', 5, decimal],
  T: ['TIMESTAMP', 8, (bytes, at) => bytes.readBigUInt64BE(at) * 1000n],
};

/** Inside a list or map, a number that JSON readers would round is a string. */
function asJson({ type, value }: Value): string {
  if (value === null || type === 'LIST' || type === 'MAP' || type === 'BOOLEAN') return String(value);
  const isNumber = !['STRING', 'BINARY', 'DECIMAL'].includes(type);
  const isSafe = type === 'FLOAT' || type === 'DOUBLE' ? Number.isFinite : Number.isSafeInteger;
  return isNumber && isSafe(Number(value)) ? value : JSON.stringify(value);
}

/** Reads by offset, since a view of each field would cost more than its value. */
export class FieldReader {
  readonly #bytes: Buffer;
  #offset: number;

  constructor(bytes: Buffer, offset: number) {
    this.#bytes = bytes;
    this.#offset = offset;
  }

  /** Each is there if its flag is set, from the highest bit down. */
  properties(): Properties {
    const flags = this.#bytes.readUInt16BE(this.#skip(2));
    const text = (flag: number): string | undefined => (flags & flag ? this.#text() : undefined);
    const octet = (flag: number): number | undefined => (flags & flag ? this.#bytes[this.#skip(1)] : undefined);
    return {
      contentType: text(0x8000),
      contentEncoding: text(0x4000),
      headers: flags & 0x2000 ? this.#table(0) : [],
      deliveryMode: octet(0x1000),
      priority: octet(0x800),
      correlationId: text(0x400),
      replyTo: text(0x200),
      expiration: text(0x100),
      messageId: text(0x80),
      timestamp: flags & 0x40 ? Number(this.#bytes.readBigUInt64BE(this.#skip(8))) : undefined,
      type: text(0x20),
      userId: text(0x10),
      appId: text(0x8),
    } as Properties;
  }

  /** The bytes of each property by its flag, and of each header by its name. */
  pieces(): { properties: Map<number, Buffer>; headers: [name: string, bytes: Buffer][] } {
    const flags = this.#bytes.readUInt16BE(this.#skip(2));
    const since = (start: number): Buffer => this.#bytes.subarray(start, this.#offset);
    const properties = new Map<number, Buffer>();
    let headers: [string, Buffer][] = [];
    for (let flag = 0x8000; flag >= 0x4; flag >>= 1) {
      const start = this.#offset;
      if (!(flags & flag)) continue;
      if (flag === 0x2000) {
        headers = this.#all(() => {
          const [at, name] = [this.#offset, this.#text()];
          this.#value(MAX_DEPTH);
          return [name, since(at)];
        });
      } else if (flag & 0x1840) this.#skip(flag === 0x40 ? 8 : 1);
      else this.#skipSized(1);
      properties.set(flag, since(start));
    }
    return { properties, headers };
  }

  /** From the start of a table: the entries, with their types, of the table that these names lead to. */
  tableAt(...[name, ...rest]: string[]): Header[] {
    if (name === undefined) return this.#table(0);
    const start = this.#skipSized(4);
    const end = this.#offset;
    for (this.#offset = start; this.#offset < end; this.#value(MAX_DEPTH)) {
      if (this.#text() !== name || this.#bytes[this.#offset] !== TABLE_TAG) continue;
      this.#skip(1);
      return this.tableAt(...rest);
    }
    return [];
  }

  /** Returns where the bytes start. */
  #skip(length: number): number {
    this.#offset += length;
    return this.#offset - length;
  }

  /** Passes over a length and that many bytes. */
  #skipSized(lengthBytes: 1 | 4): number {
    return this.#skip(this.#bytes.readUIntBE(this.#skip(lengthBytes), lengthBytes));
  }

  #text(): string {
    const start = this.#skipSized(1);
    return shortText(this.#bytes, start, this.#offset) ?? this.#bytes.toString('utf8', start, this.#offset);
  }

  #table(depth: number): Header[] {
    return this.#all(() => {
      const name = this.#text();
      const { type, value } = this.#value(depth);
      return { name, type, value };
    });
  }

  /** The items within a 32-bit length. */
  #all<Item>(read: () => Item): Item[] {
    const start = this.#skipSized(4);
    const end = this.#offset;
    const items: Item[] = [];
    for (this.#offset = start; this.#offset < end; ) items.push(read());
    this.#offset = end;
    return items;
  }

  #value(depth: number): Value {
    const tag = String.fromCharCode(this.#bytes.readUInt8(this.#offset++));
    if (tag === 'V') return { type: 'NULL', value: null };
    const fixed = FIXED[tag];
    if (fixed) return { type: fixed[0], value: String(fixed[2](this.#bytes, this.#skip(fixed[1]))) };
    if (tag === 'A' && depth < MAX_DEPTH) {
      return { type: 'LIST', value: `[${this.#all(() => asJson(this.#value(depth + 1)))}]` };
    }
    if (tag === 'F' && depth < MAX_DEPTH) {
      const entries = this.#table(depth + 1).map((each) => `${JSON.stringify(each.name)}:${asJson(each)}`);
      return { type: 'MAP', value: `{${entries}}` };
    }
    const start = this.#skipSized(4);
    const short = tag === 'S' ? shortText(this.#bytes, start, this.#offset) : null;
    if (short !== null) return { type: 'STRING', value: short };
    const bytes = this.#bytes.subarray(start, this.#offset);
    if (tag === 'S' && isUtf8(bytes)) return { type: 'STRING', value: bytes.toString() };
    return { type: 'BINARY', value: bytes.toString('base64') };
  }
}
