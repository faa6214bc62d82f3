import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parse } from 'lossless-json';
import { Failure } from '../model/failure.ts';
import type { BackupFormat, Contents } from '../port/definitions.ts';

// A backup is a credential, so no error here quotes the file, or carries a parser's error that does.

export interface Described {
  kind: BackupFormat['kind'];
  contents: Contents;
}

function unusable(problem: string): Failure {
  return new Failure('INVALID_INPUT', problem);
}

function lineAndColumn(text: string, offset: number): string {
  const breaks = /\r\n?|\n/g;
  let line = 1;
  let start = 0;
  for (; breaks.test(text) && breaks.lastIndex <= offset; line++) start = breaks.lastIndex;
  return `line ${line}, column ${offset - start + 1}`;
}

/** UTF-8, or UTF-16 with a byte order mark. A byte that cannot be read is refused, not replaced. */
export function decodeFile(bytes: Buffer): string {
  const encoding = getBOMEncoding(bytes) ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    if (bytes[0] === 0x1f) throw unusable('The file is compressed with gzip. Unpack it first.');
    const shown = legacyHookDecode(bytes);
    const place = lineAndColumn(shown, shown.indexOf('\ufffd'));
    throw unusable(`The file is not valid ${encoding.toUpperCase()} at ${place}. Save it as UTF-8.`);
  }
}

/** Format version 1 also holds uploads in UTF-16 without a mark, whose first character has a zero byte. */
export function decodeStored(bytes: Buffer): string {
  return legacyHookDecode(bytes, ['utf-16be', 'utf-16le'][bytes.subarray(0, 2).indexOf(0)]);
}

/** V8 gives no position for its commonest error, so a slower parser is asked for one. */
function errorOffset(text: string, parseError: unknown): number | undefined {
  const positionIn = (error: unknown): string | undefined =>
    / at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(String(error))?.[1];
  let position = positionIn(parseError);
  try {
    if (position === undefined) parse(text, null, { parseNumber: Number, onDuplicateKey: () => undefined });
  } catch (error) {
    position = positionIn(error);
  }
  return position === undefined ? undefined : Math.min(Number(position), text.length);
}

export function requireJson(text: string): void {
  if (!/\S/.test(text)) throw unusable('The file is empty.');
  if (text.includes('\0')) throw unusable('The file is UTF-32, or UTF-16 without a byte order mark. Save it as UTF-8.');
  if (/^\s*</.test(text)) throw unusable('The file is XML or HTML. Only a backup in JSON can be restored.');
  try {
    JSON.parse(text);
  } catch (parseError) {
    const fault = errorOffset(text, parseError);
    if (fault === undefined) throw unusable('The file is not valid JSON.');
    const hint = fault >= text.trimEnd().length ? ' It ends too early, as if it was cut off.' : '';
    throw unusable(`The file is not valid JSON at ${lineAndColumn(text, fault)}.${hint}`);
  }
}

/** Null if no format knows it. */
export function describeFile(text: string, formats: readonly BackupFormat[]): Described | null {
  try {
    for (const format of formats) {
      const contents = format.describe(text);
      if (contents) return { kind: format.kind, contents };
    }
    return null;
  } catch (error) {
    if (error instanceof RangeError) throw unusable('The file nests too deeply to be read.');
    throw redacted(error);
  }
}

/** An error that is safe to log: a parser's message quotes what it was reading. */
export function redacted(error: unknown): unknown {
  if (!(error instanceof SyntaxError)) return error;
  const hidden = new Error('A document could not be parsed.');
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length) ?? '';
  return Object.assign(hidden, { stack: `${hidden}${frames}` });
}
