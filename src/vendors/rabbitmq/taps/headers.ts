import { isUtf8 } from 'node:buffer';
import type { ChannelModel } from 'amqplib';
import { shortText } from '../../../message/short-texts.ts';
import type { Header, HeaderType } from '../../../model/message.ts';

/** The part of amqplib's connection that `keepHeaderFrames` relies on. */
interface FrameSource {
  unparsed: { bytes: Buffer };
  recvFrame(): false | { fields?: object };
}

type Value = Omit<Header, 'name'>;

const HEADER_FRAME = 2;
const FLAGS_OFFSET = 19;
const [HAS_CONTENT_TYPE, HAS_ENCODING, HAS_HEADERS] = [0x8000, 0x4000, 0x2000];
/** Below this, a table or array stays bytes. */
const MAX_DEPTH = 32;

/**
 * amqplib turns every number into a double, which rounds 64-bit values and forgets their types. So the bytes of each
 * content header frame are kept, under the `properties` object that amqplib makes of it.
 */
export function keepHeaderFrames(model: ChannelModel): WeakMap<object, Buffer> {
  const frames = new WeakMap<object, Buffer>();
  const source = model.connection as unknown as FrameSource;
  const receive = source.recvFrame.bind(source);
  // It calls itself again after each read, so the innermost call is the one that has the whole frame.
  source.recvFrame = () => {
    const { bytes } = source.unparsed;
    const frame = receive();
    const fields = frame === false ? undefined : frame.fields;
    if (fields && bytes[0] === HEADER_FRAME && !frames.has(fields)) frames.set(fields, bytes);
    return frame;
  };
  return frames;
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
class FieldReader {
  readonly #bytes: Buffer;
  #offset: number;

  constructor(bytes: Buffer, offset: number) {
    this.#bytes = bytes;
    this.#offset = offset;
  }

  /** Passes over a length and that many bytes, and returns where they start. */
  skipSized(lengthBytes: 1 | 4): number {
    const start = this.#offset + lengthBytes;
    this.#offset = start + this.#bytes.readUIntBE(this.#offset, lengthBytes);
    return start;
  }

  table(depth: number): Header[] {
    return this.#all(() => {
      const start = this.skipSized(1);
      const name = shortText(this.#bytes, start, this.#offset) ?? this.#bytes.toString('utf8', start, this.#offset);
      const { type, value } = this.#value(depth);
      return { name, type, value };
    });
  }

  /** The items within a 32-bit length. */
  #all<Item>(read: () => Item): Item[] {
    const start = this.skipSized(4);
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
    if (fixed) {
      this.#offset += fixed[1];
      return { type: fixed[0], value: String(fixed[2](this.#bytes, this.#offset - fixed[1])) };
    }
    if (tag === 'A' && depth < MAX_DEPTH) {
      return { type: 'LIST', value: `[${this.#all(() => asJson(this.#value(depth + 1)))}]` };
    }
    if (tag === 'F' && depth < MAX_DEPTH) {
      const entries = this.table(depth + 1).map((each) => `${JSON.stringify(each.name)}:${asJson(each)}`);
      return { type: 'MAP', value: `{${entries}}` };
    }
    const start = this.skipSized(4);
    const short = tag === 'S' ? shortText(this.#bytes, start, this.#offset) : null;
    if (short !== null) return { type: 'STRING', value: short };
    const bytes = this.#bytes.subarray(start, this.#offset);
    if (tag === 'S' && isUtf8(bytes)) return { type: 'STRING', value: bytes.toString() };
    return { type: 'BINARY', value: bytes.toString('base64') };
  }
}

/** The headers in a content header frame that amqplib has already found sound. */
export function headersIn(frame: Buffer): Header[] {
  const flags = frame.readUInt16BE(FLAGS_OFFSET);
  if (!(flags & HAS_HEADERS)) return [];
  const properties = new FieldReader(frame, FLAGS_OFFSET + 2);
  for (const flag of [HAS_CONTENT_TYPE, HAS_ENCODING]) if (flags & flag) properties.skipSized(1);
  return properties.table(0);
}
