import { isUtf8 } from 'node:buffer';
import type { ChannelModel } from 'amqplib';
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

function decimal(bytes: Buffer): string {
  const places = bytes.readUInt8(0);
  const number = bytes.readInt32BE(1);
  const digits = String(Math.abs(number)).padStart(places + 1, '0');
  return `${number < 0 ? '-' : ''}${places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`}`;
}

const FIXED: Record<string, [HeaderType, size: number, read: (bytes: Buffer) => unknown]> = {
  t: ['BOOLEAN', 1, (bytes) => bytes[0] !== 0],
  b: ['BYTE', 1, (bytes) => bytes.readInt8()],
  B: ['UBYTE', 1, (bytes) => bytes.readUInt8()],
  s: ['SHORT', 2, (bytes) => bytes.readInt16BE()],
  u: ['USHORT', 2, (bytes) => bytes.readUInt16BE()],
  I: ['INT', 4, (bytes) => bytes.readInt32BE()],
  i: ['UINT', 4, (bytes) => bytes.readUInt32BE()],
  l: ['LONG', 8, (bytes) => bytes.readBigInt64BE()],
  L: ['LONG', 8, (bytes) => bytes.readBigInt64BE()],
  f: ['FLOAT', 4, (bytes) => bytes.readFloatBE()],
  d: ['DOUBLE', 8, (bytes) => bytes.readDoubleBE()],
  D: ['DECIMAL', 5, decimal],
  T: ['TIMESTAMP', 8, (bytes) => bytes.readBigUInt64BE() * 1000n],
};

/** Inside a list or map, a number that JSON readers would round is a string. */
function asJson({ type, value }: Value): string {
  if (value === null || type === 'LIST' || type === 'MAP' || type === 'BOOLEAN') return String(value);
  const isNumber = !['STRING', 'BINARY', 'DECIMAL'].includes(type);
  const isSafe = type === 'FLOAT' || type === 'DOUBLE' ? Number.isFinite : Number.isSafeInteger;
  return isNumber && isSafe(Number(value)) ? value : JSON.stringify(value);
}

class FieldReader {
  readonly #bytes: Buffer;
  readonly #depth: number;
  #offset = 0;

  constructor(bytes: Buffer, depth: number) {
    this.#bytes = bytes;
    this.#depth = depth;
  }

  /** As many bytes as the length before them says. */
  sized(lengthBytes: 1 | 4): Buffer {
    return this.#take(this.#take(lengthBytes).readUIntBE(0, lengthBytes));
  }

  table(): Header[] {
    return this.#all(() => ({ name: this.sized(1).toString(), ...this.#value() }));
  }

  #all<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    while (this.#offset < this.#bytes.length) items.push(read());
    return items;
  }

  #take(size: number): Buffer {
    this.#offset += size;
    return this.#bytes.subarray(this.#offset - size, this.#offset);
  }

  #value(): Value {
    const tag = this.#take(1).toString('latin1');
    if (tag === 'V') return { type: 'NULL', value: null };
    const fixed = FIXED[tag];
    if (fixed) return { type: fixed[0], value: String(fixed[2](this.#take(fixed[1]))) };
    const bytes = this.sized(4);
    if (tag === 'S' && isUtf8(bytes)) return { type: 'STRING', value: bytes.toString() };
    if ((tag !== 'A' && tag !== 'F') || this.#depth >= MAX_DEPTH)
      return { type: 'BINARY', value: bytes.toString('base64') };
    const inner = new FieldReader(bytes, this.#depth + 1);
    if (tag === 'A') return { type: 'LIST', value: `[${inner.#all(() => asJson(inner.#value()))}]` };
    return { type: 'MAP', value: `{${inner.table().map((each) => `${JSON.stringify(each.name)}:${asJson(each)}`)}}` };
  }
}

/** The headers in a content header frame that amqplib has already found sound. */
export function headersIn(frame: Buffer): Header[] {
  const flags = frame.readUInt16BE(FLAGS_OFFSET);
  if (!(flags & HAS_HEADERS)) return [];
  const properties = new FieldReader(frame.subarray(FLAGS_OFFSET + 2), 0);
  for (const flag of [HAS_CONTENT_TYPE, HAS_ENCODING]) if (flags & flag) properties.sized(1);
  return new FieldReader(properties.sized(4), 0).table();
}
