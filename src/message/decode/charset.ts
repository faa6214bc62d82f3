import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';

export const UTF_8 = 'utf-8';
/** Its bytes say which of the two it is. */
const UTF_16 = 'utf-16';

/** The Encoding Standard's name for a label, in Java's and Python's spellings too. Null if it has none. */
export function charsetOf(label: string): string | null {
  const bare = label.trim().replace(/[-_ ]/g, '').toLowerCase();
  if (bare === 'ascii' || bare === 'usascii') return UTF_8;
  if (bare === 'utf16') return UTF_16;
  const name = [label, label.replaceAll('_', '-'), bare].map(normalizeEncoding).find(Boolean);
  return name && name !== 'replacement' ? name : null;
}

/** A binary format can be valid UTF-8, but seldom without these. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
export const hasControls = (text: string): boolean => /[\x00-\x08\x0e-\x1f]/.test(text);

/** Java writes UTF-16 with a mark, and .NET little-endian without. A first byte of zero can only be big-endian. */
function byteOrderOf(bytes: Buffer): string {
  return getBOMEncoding(bytes) ?? (bytes[0] === 0 ? 'utf-16be' : 'utf-16le');
}

/** Null if the bytes are not text in the charset. A mark of UTF-8 stays, and a character that a cut split goes. */
export function textOf(bytes: Buffer, charset: string, isCut: boolean): string | null {
  if (charset === UTF_8 && isUtf8(bytes)) return bytes.toString();
  const options = { fatal: true, ignoreBOM: charset === UTF_8 };
  try {
    return new TextDecoder(charset === UTF_16 ? byteOrderOf(bytes) : charset, options).decode(bytes, { stream: isCut });
  } catch {
    return null;
  }
}

const MULTI_BYTE = /^(?:gb|big5|euc-|iso-2022|shift_jis)/;

/** `textOf` in reverse, with the byte order and the mark of `like`. Throws if the charset lacks a character. */
export function bytesOf(text: string, charset: string, like: Buffer): Buffer {
  if (charset === UTF_8) return Buffer.from(text);
  if (!charset.startsWith(UTF_16))
    return Buffer.from((MULTI_BYTE.test(charset) ? createMultibyteEncoder : createSinglebyteEncoder)(charset)(text));
  const bytes = Buffer.from(getBOMEncoding(like) ? `\uFEFF${text}` : text, 'utf16le');
  return (charset === UTF_16 ? byteOrderOf(like) : charset) === 'utf-16be' ? bytes.swap16() : bytes;
}
