import { wouldBeRounded } from './json.ts';
import { checkDepth, checkValues } from './limits.ts';

/** Reads one body of a format. It throws if the bytes are not that. */
type Reader = (bytes: Buffer, tree: Tree) => unknown;

/** Decodes a body as its library does, and encodes what `change` makes of that. */
export type Rewriter = (bytes: Buffer, change: (value: unknown) => unknown) => Buffer;

/** A type of a schema. */
export interface Codec {
  read: Reader;
  rewrite: Rewriter;
}

/** Builds one body's JSON within the limits. What JSON has no exact form for becomes a string. */
export class Tree {
  /** A mask has to look into bytes, so for it they stay bytes. */
  readonly isForMask: boolean;
  /** The body holds something that its JSON leaves out. */
  isPartial = false;
  #values = 0;

  constructor(isForMask: boolean) {
    this.isForMask = isForMask;
  }

  leaveOut(): void {
    this.isPartial = true;
  }

  /** Call it before making that many values. */
  count(values: number): void {
    this.#values += values;
    checkValues(this.#values);
  }

  /** From what a library gives. */
  json(value: unknown, depth = 1): unknown {
    if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
    if (typeof value !== 'object' || value === null) return value ?? null;
    if (value instanceof Date) return value.toJSON();
    if (value instanceof Uint8Array) return this.isForMask ? Buffer.from(value) : Buffer.from(value).toString('base64');
    checkDepth(depth);
    if (Array.isArray(value)) return value.map((item) => this.json(item, depth + 1));
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    // Unlike assignment, fromEntries makes `__proto__` an ordinary key.
    const json = Object.fromEntries(entries.map(([key, item]) => [this.#key(key), this.json(item, depth + 1)]));
    if (Object.keys(json).length < entries.length) throw new Error('a map has two keys that are spelled alike');
    return json;
  }

  #key(key: unknown): string {
    if (key instanceof Uint8Array) return Buffer.from(key).toString();
    if (typeof key === 'object' && key !== null) throw new Error('a key is a list or a map');
    return String(key);
  }
}

/** Spelling a number takes more than linear time. */
const LONGEST_NUMBER_BYTES = 256;

/** Big-endian. */
export function unsignedFrom(bytes: Uint8Array): bigint {
  if (bytes.length > LONGEST_NUMBER_BYTES) throw new Error(`a number has over ${LONGEST_NUMBER_BYTES} bytes`);
  return BigInt(`0x0${Buffer.from(bytes).toString('hex')}`);
}

/** `unscaled` with `scale` digits after the point. */
export function decimal(unscaled: bigint, scale: number): number | string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled);
  const hasPoint = scale > 0 && scale < LONGEST_NUMBER_BYTES;
  const text = hasPoint
    ? `${digits.slice(0, -scale) || 0}.${digits.slice(-scale).padStart(scale, '0')}`
    : `${digits}${scale === 0 ? '' : `e${-scale}`}`;
  const signed = unscaled < 0n ? `-${text}` : text;
  return wouldBeRounded(signed) ? signed : Number(signed);
}
