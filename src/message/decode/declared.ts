import { MIMEType } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { BodyFormat, Compression } from '../../model/decoding.ts';
import { remember } from '../../model/memo.ts';
import { charsetOf } from './charset.ts';

export type Format = BodyFormat | 'PROTOBUF' | 'AVRO';

/** What a content type or a content encoding says. */
export interface Declared {
  /** In the order of undoing. Empty for `identity`. */
  compressions?: Compression[];
  charset?: string;
  format?: Format;
  isText?: boolean;
  /** A name that means nothing here. */
  unknown?: string;
}

const CODINGS = new Map<string, Compression>([
  ['gzip', 'GZIP'],
  ['x-gzip', 'GZIP'],
  ['deflate', 'DEFLATE'],
  ['br', 'BROTLI'],
  ['zstd', 'ZSTD'],
]);
const MAX_CODINGS = 2;
/** These come from mail, and say nothing. */
const TRANSFER_ENCODING = /^(?:|binary|[78]bit)$/;

/** By a subtype, or its suffix. */
const FORMATS: [RegExp, Format][] = [
  [/[/+](?:x-)?json$/, 'JSON'],
  [/[/+]xml$/, 'XML'],
  [/[/+]cbor$/, 'CBOR'],
  [/[/+](?:x-|vnd\.)?(?:msgpack|messagepack)$/, 'MESSAGEPACK'],
  [/[/+](?:x-|x-google-|vnd\.google\.)?proto(?:buf)?$/, 'PROTOBUF'],
  [/^avro\/binary$|[/+](?:x-)?avro$|\.avro\+binary$/, 'AVRO'],
];

const recent = (): LRUCache<string, Declared> =>
  new LRUCache({ max: 200, maxSize: 100_000, sizeCalculation: (_, key) => key.length + 1 });

function withCharset(label: string): Declared {
  const charset = charsetOf(label);
  return charset ? { charset } : { unknown: label };
}

export const byContentType = remember((contentType: string): Declared => {
  let type: MIMEType;
  try {
    type = new MIMEType(contentType);
  } catch {
    return {};
  }
  const [format, charset] = [FORMATS.find(([name]) => name.test(type.essence))?.[1], type.params.get('charset')];
  return { ...(charset && withCharset(charset)), ...(format && { format }), isText: type.type === 'text' };
}, recent());

/** Some clients put a charset here. Spring AMQP puts it after the compression, with a comma or a colon. */
export const byContentEncoding = remember((contentEncoding: string): Declared => {
  const declared: Declared = {};
  for (const name of contentEncoding.split(/[,:]/).map((each) => each.trim().toLowerCase())) {
    const coding = CODINGS.get(name);
    if (coding || name === 'identity')
      declared.compressions = [...(coding ? [coding] : []), ...(declared.compressions ?? [])];
    else if (!TRANSFER_ENCODING.test(name)) Object.assign(declared, withCharset(name));
    if ((declared.compressions?.length ?? 0) > MAX_CODINGS) return { unknown: contentEncoding };
  }
  return declared;
}, recent());
