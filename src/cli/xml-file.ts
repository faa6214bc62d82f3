import { createReadStream } from 'node:fs';
import { decodeBuffer } from 'encoding-sniffer';
import { messageOf } from '../model/failure.ts';
import { CommandError, EXIT } from './terminal.ts';

/** The gateway takes no more, so reading stops there. */
const MAX_FILE_BYTES = 10_000_000;
const TOO_LARGE = 'The file is larger than 10 MB. Send only its diverts, address settings and security settings.';

/** A byte that could not be read, which in a comment does no harm. NUL is what a wide encoding looks like. */
const UNREADABLE = /<!--.*?(?:-->|$)|([\0\ufffd])/gs;

/** By the byte order mark, or else the XML declaration. */
export function decodeXml(bytes: Buffer): string {
  const text = decodeBuffer(bytes, { defaultEncoding: 'utf-8' });
  const bad = [...text.matchAll(UNREADABLE)].find(([, character]) => character);
  if (!bad) return text;
  const line = text.slice(0, bad.index).split(/\r\n?|\n/).length;
  throw new CommandError(
    `Line ${line} is not in the encoding that the file declares, or that encoding is unknown. Save the file as UTF-8, and declare that.`,
  );
}

/** `-` is standard input. */
export async function readXmlFile(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_FILE_BYTES) break;
    }
  } catch (error) {
    throw new CommandError(`Cannot read ${path} (${messageOf(error)}).`, EXIT.wrongCall);
  }
  try {
    if (size > MAX_FILE_BYTES) throw new CommandError(TOO_LARGE);
    return decodeXml(Buffer.concat(chunks));
  } catch (error) {
    throw new CommandError(`${path}: ${messageOf(error)}`);
  }
}
