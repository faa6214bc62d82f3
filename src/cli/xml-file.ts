import { createReadStream } from 'node:fs';
import iconv from 'iconv-lite';
import { messageOf } from '../model/failure.ts';
import { fileTooLarge, MAX_FILE_BYTES } from '../vendors/artemis/comparison/model.ts';
import { CommandError, EXIT } from './terminal.ts';

/** How a file can begin, longest first: with a byte order mark, or with an ASCII character in a wide encoding. */
const SIGNATURES: [RegExp, string][] = [
  [/^(?:fffe|..00)0000/, 'UTF-32LE'],
  [/^0000(?:feff|00..)/, 'UTF-32BE'],
  [/^(?:fffe|..00)/, 'UTF-16LE'],
  [/^(?:feff|00..)/, 'UTF-16BE'],
  [/^efbbbf/, 'UTF-8'],
];

const DECLARED = /^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)["']/;

function encodingOf(bytes: Buffer): string {
  const start = bytes.subarray(0, 4).toString('hex');
  const signed = SIGNATURES.find(([signature]) => signature.test(start));
  if (signed) return signed[1];
  const declared = DECLARED.exec(bytes.subarray(0, 1024).toString('latin1'))?.[1] ?? 'UTF-8';
  // The declaration was just read byte by byte, so a wide encoding in it is left over from before a conversion.
  return /^(?:utf-?(?:16|32)|ucs)/i.test(declared) ? 'UTF-8' : declared;
}

/** Node's own TextDecoder reads windows-1252 as ISO-8859-1 in some versions. Throws rather than guess. */
export function decodeXml(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  if (!iconv.encodingExists(encoding)) throw new CommandError(`It declares the unknown encoding ${encoding}.`);
  const text = iconv.decode(bytes, encoding);
  const bad = text.indexOf('\ufffd');
  const isMeant = (): boolean =>
    iconv.encode(text, encoding).equals(bytes.subarray(-iconv.encode(text, encoding).length));
  if (bad < 0 || (/^utf/i.test(encoding) && isMeant())) return text;
  const line = text.slice(0, bad).split(/\r\n?|\n/).length;
  throw new CommandError(
    `Line ${line} is not valid ${encoding}. Save the file as that, or name its encoding in the XML declaration.`,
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
    if (size > MAX_FILE_BYTES) throw fileTooLarge();
    return decodeXml(Buffer.concat(chunks));
  } catch (error) {
    throw new CommandError(`${path}: ${messageOf(error)}`);
  }
}
