import { decodeBuffer } from 'encoding-sniffer';
import { messageOf } from '../model/failure.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES } from '../model/input.ts';
import { readUpTo } from './read-file.ts';
import { CommandError } from './terminal.ts';

/** A byte that could not be read, which in a comment does no harm. NUL is what a wide encoding looks like. */
const UNREADABLE = /<!--.*?(?:-->|$)|([\0\ufffd])/gs;

/** By the byte order mark, or else the XML declaration. */
export function decodeXml(bytes: Buffer): string {
  const text = decodeBuffer(bytes, { defaultEncoding: 'utf-8' });
  for (const { 1: character, index } of text.matchAll(UNREADABLE)) {
    if (!character) continue;
    const line = text.slice(0, index).split(/\r\n?|\n/).length;
    throw new CommandError(
      `Line ${line} is not in the encoding that the file declares, or that encoding is unknown. Save the file as UTF-8, and declare that.`,
    );
  }
  return text;
}

export async function readXmlFile(path: string): Promise<string> {
  const bytes = await readUpTo(path, MAX_FILE_BYTES);
  try {
    if (!bytes) throw new CommandError(FILE_TOO_LARGE);
    return decodeXml(bytes);
  } catch (error) {
    throw new CommandError(`${path}: ${messageOf(error)}`);
  }
}
