import { getEncoding } from 'encoding-sniffer/sniffer';

// Bytes become text as in `tapline drift`. Its `decodeBuffer` is these two calls, in a module that needs Node.

const MAX_BYTES = 10 * 2 ** 20;
/** A byte that could not be read, which in a comment does no harm. NUL is what a wide encoding looks like. */
const UNREADABLE = /<!--.*?(?:-->|$)|([\0\ufffd])/gs;

async function bytesOf(file: File): Promise<Uint8Array> {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than 10 MB.`);
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} cannot be read. If it has changed on disk, choose it again.`);
  }
}

function decode(bytes: Uint8Array, options: Parameters<typeof getEncoding>[1]): string {
  const encoding = getEncoding(bytes, options);
  // The standard's name for encodings that are not to be decoded.
  return encoding === 'replacement' ? '\ufffd' : new TextDecoder(encoding).decode(bytes);
}

/** By the byte order mark, or else the XML declaration. */
export async function readXml(file: File): Promise<string> {
  const text = decode(await bytesOf(file), { defaultEncoding: 'utf-8' });
  for (const { 1: character, index } of text.matchAll(UNREADABLE)) {
    if (!character) continue;
    const line = text.slice(0, index).split(/\r\n?|\n/).length;
    throw new Error(
      `${file.name}: Line ${line} is not in the encoding that the file declares, or that encoding is unknown. Save the file as UTF-8, and declare that.`,
    );
  }
  return text;
}

export async function readProperties(file: File): Promise<string> {
  const bytes = await bytesOf(file);
  const isUtf8 = !new TextDecoder().decode(bytes).includes('\ufffd');
  const text = decode(bytes, { transportLayerEncodingLabel: isUtf8 ? 'utf-8' : 'iso-8859-1' });
  if (text.includes('\0')) throw new Error(`${file.name}: The encoding is unknown. Save the file as UTF-8.`);
  return text;
}
