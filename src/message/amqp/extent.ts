import { CODE, MalformedAmqp } from './value.ts';

/** Where one encoded value lies. `end` is what the encoding declares, and may be past the bytes at hand. */
export interface Extent {
  code: number;
  start: number;
  /** After the format code and the size field. */
  content: number;
  end: number;
}

/** Widths of the format codes 0x4_ to 0x9_. */
const FIXED_WIDTHS = [0, 1, 2, 4, 8, 16];

/** How many bytes hold the size, and a compound value's count. 0 for a value of fixed width. */
export function sizeWidth(code: number): 0 | 1 | 4 {
  if (code < 0xa0) return 0;
  return code & 0x10 ? 4 : 1;
}

/** How many bytes follow the size field, which is at `position`. */
export function contentLength(bytes: Buffer, code: number, position: number): number {
  const width = sizeWidth(code);
  if (position + width > bytes.length) throw new MalformedAmqp('a size is cut short');
  if (width > 0) return bytes.readUIntBE(position, width);
  const fixed = FIXED_WIDTHS[(code >> 4) - 4];
  if (fixed === undefined) throw new MalformedAmqp(`0x${code.toString(16)} is no AMQP type`);
  return fixed;
}

/** Measures the value at `start` without decoding it, so its depth and size cost nothing. */
export function extentAt(bytes: Buffer, start: number): Extent {
  let position = start;
  let content = start;
  for (let pending = 1; pending > 0; ) {
    const code = bytes[position++];
    if (code === undefined) throw new MalformedAmqp('a value is missing');
    if (code === CODE.DESCRIBED) {
      pending++;
      continue;
    }
    content = position + sizeWidth(code);
    position = content + contentLength(bytes, code, position);
    pending--;
  }
  return { code: bytes[start] as number, start, content, end: position };
}
