import { isUtf8 } from 'node:buffer';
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

function placeOf(text: string, offset: number): string {
  const breaks = /\r\n?|\n/g;
  let line = 1;
  let start = 0;
  for (; breaks.test(text) && breaks.lastIndex <= offset; line++) start = breaks.lastIndex;
  return `line ${line}, column ${offset - start + 1}`;
}

function decodeUtf8(bytes: Buffer): string {
  const text = bytes.toString();
  if (isUtf8(bytes)) return text;
  const again = Buffer.from(text);
  const before = bytes
    .subarray(
      0,
      bytes.findIndex((byte, index) => byte !== again[index]),
    )
    .toString();
  throw unusable(`The file is not valid UTF-8 at ${placeOf(before, before.length)}. Save it as UTF-8.`);
}

function decodeUtf16(bytes: Buffer, isBigEndian: boolean): string {
  if (bytes.length % 2 === 1) throw unusable('The file is UTF-16, and ends in the middle of a character.');
  const text = (isBigEndian ? Buffer.from(bytes).swap16() : bytes).toString('utf16le');
  const broken = text.search(/\p{Cs}/u);
  if (broken < 0) return text;
  throw unusable(`The file is not valid UTF-16 at ${placeOf(text, broken)}. Save it as UTF-8.`);
}

/** JSON starts with an ASCII character, so its zero bytes tell the encoding where there is no byte order mark. */
export function decodeFile(bytes: Buffer): string {
  const start = bytes.subarray(0, 4).toString('hex');
  if (/^(?:(?:fffe|..00)0000|0000(?:feff|00..))/.test(start)) throw unusable('The file is UTF-32. Save it as UTF-8.');
  if (start.startsWith('1f8b')) throw unusable('The file is compressed with gzip. Unpack it first.');
  const isBigEndian = /^(?:feff|00..)/.test(start);
  const text = isBigEndian || /^(?:fffe|..00)/.test(start) ? decodeUtf16(bytes, isBigEndian) : decodeUtf8(bytes);
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

/** V8 gives no position for its commonest complaint, so a slower parser is asked for one. */
function faultIn(text: string, complaint: unknown): number | undefined {
  const positionIn = (error: unknown): string | undefined =>
    / at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(String(error))?.[1];
  let position = positionIn(complaint);
  try {
    if (position === undefined) parse(text, null, { parseNumber: Number, onDuplicateKey: () => undefined });
  } catch (error) {
    position = positionIn(error);
  }
  return position === undefined ? undefined : Math.min(Number(position), text.length);
}

export function requireJson(text: string): void {
  if (!/\S/.test(text)) throw unusable('The file is empty.');
  if (/^\s*</.test(text)) throw unusable('The file is XML or HTML. Only a backup in JSON can be restored.');
  try {
    JSON.parse(text);
  } catch (complaint) {
    const fault = faultIn(text, complaint);
    if (fault === undefined) throw unusable('The file is not valid JSON.');
    const hint = fault >= text.trimEnd().length ? ' It ends too early, as if it was cut off.' : '';
    throw unusable(`The file is not valid JSON at ${placeOf(text, fault)}.${hint}`);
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
    throw discreet(error);
  }
}

/** An error that is safe to log: a parser's message quotes what it was reading. */
export function discreet(error: unknown): unknown {
  if (!(error instanceof SyntaxError)) return error;
  const hidden = new Error('A document could not be parsed.');
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length) ?? '';
  return Object.assign(hidden, { stack: `${hidden}${frames}` });
}
