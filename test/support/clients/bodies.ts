import { createHash } from 'node:crypto';

/** The same bytes every time. They do not compress, and are not UTF-8. */
export function generatedBytes(size: number): Buffer {
  return createHash('shake128', { outputLength: size }).update('tapline').digest();
}

/** The same ASCII text every time. It compresses to about half. */
export function generatedText(length: number): string {
  return generatedBytes(Math.ceil(length / 2))
    .toString('hex')
    .slice(0, length);
}
