import { isUtf8 } from 'node:buffer';
import { shortText } from '../short-texts.ts';
import { contentLength, sizeWidth } from './extent.ts';
import { type AmqpEntry, type AmqpValue, CODE, MAX_NESTING, MalformedAmqp } from './value.ts';

/** An array of nulls takes no byte per element, so the input's length alone does not bound the work. */
const MAX_WEIGHTLESS_ELEMENTS = 10_000;

/**
 * Reads AMQP 1.0 values without loss, in time and memory linear in the input.
 * It throws only `MalformedAmqp`. Binary values are views of the input.
 */
export class AmqpReader {
  position: number;
  readonly #bytes: Buffer;
  #weightless = 0;

  constructor(bytes: Buffer, position = 0) {
    this.#bytes = bytes;
    this.position = position;
  }

  read(): AmqpValue {
    return this.#value(0);
  }

  #value(depth: number): AmqpValue {
    return this.#constructed(depth, null);
  }

  /** Reads a constructor and one value, or with `count` the elements of an array, which share their constructor. */
  #constructed(depth: number, count: number | null): AmqpValue {
    if (depth > MAX_NESTING) throw new MalformedAmqp(`values are nested more than ${MAX_NESTING} deep`);
    const code = this.#bytes[this.position++];
    if (code === undefined) throw new MalformedAmqp('a value is missing');
    if (code === CODE.DESCRIBED) {
      return { type: 'DESCRIBED', descriptor: this.#value(depth + 1), value: this.#constructed(depth + 1, count) };
    }
    if (count === null) return this.#content(code, depth);
    if (code >> 4 === 4) this.#weightless += count;
    if (this.#weightless > MAX_WEIGHTLESS_ELEMENTS) throw new MalformedAmqp('an array has too many empty elements');
    const elements: AmqpValue[] = [];
    while (elements.length < count) elements.push(this.#content(code, depth));
    return { type: 'LIST', value: elements };
  }

  #content(code: number, depth: number): AmqpValue {
    const start = this.position + sizeWidth(code);
    const end = start + contentLength(this.#bytes, code, this.position);
    if (end > this.#bytes.length) throw new MalformedAmqp('a value is longer than its bytes');
    if (code < CODE.LIST8) {
      this.position = end;
      return scalar(this.#bytes, code, start, end);
    }
    const width = sizeWidth(code);
    if (start + width > end) throw new MalformedAmqp('a count is cut short');
    this.position = start + width;
    const value = this.#compound(code, this.#bytes.readUIntBE(start, width), depth + 1);
    if (this.position !== end) throw new MalformedAmqp('a size disagrees with its content');
    return value;
  }

  #compound(code: number, count: number, depth: number): AmqpValue {
    if (code === CODE.ARRAY8 || code === CODE.ARRAY32) return this.#constructed(depth, count);
    if (code === CODE.LIST8 || code === CODE.LIST32) {
      const items: AmqpValue[] = [];
      while (items.length < count) items.push(this.#value(depth));
      return { type: 'LIST', value: items };
    }
    if (code !== CODE.MAP8 && code !== CODE.MAP32) throw unknownType(code);
    if (count % 2 === 1) throw new MalformedAmqp('a map has a key without a value');
    const entries: AmqpEntry[] = [];
    while (entries.length < count / 2) entries.push([this.#value(depth), this.#value(depth)]);
    return { type: 'MAP', value: entries };
  }
}

/** Reads the one value that `bytes` holds. */
export function readValue(bytes: Buffer): AmqpValue {
  const reader = new AmqpReader(bytes);
  const value = reader.read();
  if (reader.position !== bytes.length) throw new MalformedAmqp('bytes follow the value');
  return value;
}

function scalar(bytes: Buffer, code: number, start: number, end: number): AmqpValue {
  switch (code) {
    case CODE.STRING8:
    case CODE.STRING32:
      return text('STRING', bytes, start, end);
    case CODE.SYMBOL8:
    case CODE.SYMBOL32:
      return text('SYMBOL', bytes, start, end);
    case CODE.BINARY8:
    case CODE.BINARY32:
      return { type: 'BINARY', value: bytes.subarray(start, end) };
    case CODE.NULL:
      return { type: 'NULL', value: null };
    case 0x41:
    case 0x42:
      return { type: 'BOOLEAN', value: code === 0x41 };
    case 0x56:
      return { type: 'BOOLEAN', value: bytes[start] !== 0 };
    case 0x50:
      return { type: 'UBYTE', value: bytes.readUInt8(start) };
    case 0x60:
      return { type: 'USHORT', value: bytes.readUInt16BE(start) };
    case 0x43:
      return { type: 'UINT', value: 0 };
    case 0x52:
    case 0x70:
      return { type: 'UINT', value: bytes.readUIntBE(start, end - start) };
    case 0x44:
      return { type: 'ULONG', value: 0n };
    case CODE.SMALL_ULONG:
      return { type: 'ULONG', value: BigInt(bytes.readUInt8(start)) };
    case 0x80:
      return { type: 'ULONG', value: bytes.readBigUInt64BE(start) };
    case 0x51:
      return { type: 'BYTE', value: bytes.readInt8(start) };
    case 0x61:
      return { type: 'SHORT', value: bytes.readInt16BE(start) };
    case 0x54:
    case 0x71:
      return { type: 'INT', value: bytes.readIntBE(start, end - start) };
    case 0x55:
      return { type: 'LONG', value: BigInt(bytes.readInt8(start)) };
    case 0x81:
      return { type: 'LONG', value: bytes.readBigInt64BE(start) };
    case 0x83:
      return { type: 'TIMESTAMP', value: bytes.readBigInt64BE(start) };
    case 0x72:
      return { type: 'FLOAT', value: bytes.readFloatBE(start) };
    case 0x82:
      return { type: 'DOUBLE', value: bytes.readDoubleBE(start) };
    case 0x74:
    case 0x84:
    case 0x94:
      return { type: 'DECIMAL', value: bytes.subarray(start, end) };
    case 0x73:
      return character(bytes.subarray(start, end));
    case 0x98:
      return { type: 'UUID', value: bytes.toString('hex', start, end).replace(UUID_GROUPS, '$1-$2-$3-$4-') };
    case CODE.LIST0:
      return { type: 'LIST', value: [] };
    default:
      throw unknownType(code);
  }
}

const UUID_GROUPS = /^(.{8})(.{4})(.{4})(.{4})/;

function text(type: 'STRING' | 'SYMBOL', bytes: Buffer, start: number, end: number): AmqpValue {
  const short = shortText(bytes, start, end);
  if (short !== null) return { type, value: short };
  const value = bytes.toString('utf8', start, end);
  // Decoding marks every bad byte with U+FFFD, so most strings need no second pass.
  if (!value.includes('\uFFFD') || isUtf8(bytes.subarray(start, end))) return { type, value };
  return { type: 'BINARY', value: bytes.subarray(start, end) };
}

function character(bytes: Buffer): AmqpValue {
  const point = bytes.readUInt32BE();
  if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) return { type: 'BINARY', value: bytes };
  return { type: 'CHAR', value: String.fromCodePoint(point) };
}

function unknownType(code: number): MalformedAmqp {
  return new MalformedAmqp(`0x${code.toString(16)} is no AMQP type`);
}
