import { isDeepStrictEqual } from 'node:util';
import type { Decoding } from '../../model/decoding.ts';
import type { Header, Mending, Message } from '../../model/message.ts';
import { readValue } from '../amqp/reader.ts';
import { toHeader } from '../amqp/spelling.ts';
import { writeValue } from '../amqp/writer.ts';
import { rewriteCbor } from '../decode/cbor.ts';
import { bytesOf } from '../decode/charset.ts';
import { deflateLike, inflate } from '../decode/compression.ts';
import { Decoded } from '../decode/decoded.ts';
import { rewriteMessagePack } from '../decode/messagepack.ts';
import { pickerOf } from '../decode/spec.ts';
import { type Rewriter, Tree } from '../decode/tree.ts';
import { type Edits, Unmendable } from './edits.ts';
import { setInJson, setInXml } from './text.ts';
import { setInAmqp, setInValue, typedLike } from './values.ts';

function applied<Value>(
  edits: Edits['body'],
  start: Value,
  set: (...given: [Value, Edits['body'][0]['steps'], string]) => Value,
): Value {
  return edits.reduce((value, { steps, json }) => set(value, steps, json), start);
}

function mendedContent(content: Buffer, decoded: Decoded, edits: Edits['body'], bySchema: () => Rewriter): Buffer {
  const { format, charset, text } = decoded;
  if (format === 'AMQP') return writeValue(applied(edits, readValue(content), setInAmqp));
  if (charset)
    return bytesOf(applied(edits, text as string, format === 'XML' ? setInXml : setInJson), charset, content);
  const rewrite = format === 'CBOR' ? rewriteCbor : format === 'MESSAGEPACK' ? rewriteMessagePack : bySchema();
  // The library may drop a field that it does not know, or write the float 1.0 as an integer.
  if (rewrite(content, (value) => value).length !== content.length)
    throw new Unmendable('writing the body again would change other values in it');
  // MessagePack's library writes a number of over 32 bits as a float.
  const largestNumber = format === 'MESSAGEPACK' ? 2 ** 31 - 1 : undefined;
  return rewrite(content, (value) => applied(edits, value, (...given) => setInValue(...given, largestNumber)));
}

function mendedBody(message: Message, decoding: Decoding | undefined, edits: Edits['body']): Buffer {
  const decoded = new Decoded(message, decoding);
  if (decoded.error || decoded.json === undefined) throw new Unmendable('the body could not be decoded');
  function inside(bytes: Buffer, [compression, ...rest]: Decoded['compressions']): Buffer {
    if (compression) return deflateLike(compression, inside(inflate(compression, bytes), rest), bytes);
    return mendedContent(bytes, decoded, edits, () => pickerOf(decoding as Decoding)(message.envelope).rewrite);
  }
  let body: Buffer;
  try {
    body = inside(message.body, decoded.compressions);
  } catch (error) {
    throw error instanceof Unmendable ? error : new Unmendable("the body's format or charset cannot hold a value");
  }
  const { json, error } = new Decoded({ envelope: message.envelope, body }, decoding);
  const isExact = decoded.charset || decoded.format === 'AMQP';
  const wanted = (): unknown => new Tree(false).json(applied(edits, decoded.json, setInValue));
  if (!error && (isExact || isDeepStrictEqual(json, wanted()))) return body;
  throw new Unmendable("the body's format or schema cannot hold a value");
}

/** The body stays in its format, charset and compression. Throws `Unmendable`. */
export function mendingOf(message: Message, decoding: Decoding | undefined, edits: Edits): Mending {
  const old = (wanted: string): Header | undefined => message.envelope.headers.find(({ name }) => name === wanted);
  return {
    body: edits.body.length > 0 ? mendedBody(message, decoding, edits.body) : null,
    headers: edits.headers.map(({ name, json }) => toHeader(name, typedLike(old(name), json))),
  };
}
