import { createReadStream } from 'node:fs';
import { messageOf } from '../model/failure.ts';
import { CommandError, EXIT } from './terminal.ts';

/** Null once it is past the limit. `-` is standard input. */
export async function readUpTo(path: string, maxBytes: number): Promise<Buffer | null> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > maxBytes) return null;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new CommandError(`Cannot read ${path} (${messageOf(error)}).`, EXIT.wrongCall);
  }
  return Buffer.concat(chunks);
}
