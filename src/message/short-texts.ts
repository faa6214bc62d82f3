const LONGEST = 64;
const SLOTS = 1024;

const recent: string[] = new Array<string>(SLOTS).fill('');

function isSpelledBy(text: string, bytes: Buffer, start: number): boolean {
  for (let index = 0; index < text.length; index++) if (text.charCodeAt(index) !== bytes[start + index]) return false;
  return true;
}

/**
 * The bytes as a string, if they are few and ASCII. Header names and most values recur in every message, and finding
 * one again costs less than making it, both now and in the garbage collector.
 */
export function shortText(bytes: Buffer, start: number, end: number): string | null {
  if (end - start > LONGEST) return null;
  let [hash, bits] = [0, 0];
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    hash = (Math.imul(hash, 31) + byte) | 0;
    bits |= byte;
  }
  if (bits >= 0x80) return null;
  const slot = hash & (SLOTS - 1);
  const known = recent[slot] as string;
  if (known.length === end - start && isSpelledBy(known, bytes, start)) return known;
  const text = bytes.toString('latin1', start, end);
  recent[slot] = text;
  return text;
}
