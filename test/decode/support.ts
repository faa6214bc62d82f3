import { readFileSync } from 'node:fs';
import { Decoded } from '../../src/message/decode/decoded.ts';
import { decodingFrom } from '../../src/message/decode/spec.ts';

const read = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8');

export const [PROTO, AVSC] = ['order.proto', 'order.avsc'].map(read);
/** What encode.py wrote. */
export const BYTES = Object.fromEntries(
  Object.entries(JSON.parse(read('encoded.json'))).map(([name, base64]) => [name, Buffer.from(base64, 'base64')]),
);
export const CARD = '4111111111111111';
export const ORDER = {
  ...{ order_id: 'A-1', city: 'Köln', total: 120.5, serial: '9007199254740993', card: { number: CARD } },
  items: [
    { sku: 'MUG', quantity: 2 },
    { sku: 'TEA', quantity: 0 },
  ],
};
export const PROTOBUF = { protobuf: { proto: PROTO, type: 'shop.Order' } };
export const AVRO = { avro: { schema: AVSC } };

/** The bytes, with their content type and encoding. Each is `ORDER`. */
export const DECLARED = [
  ['utf8', 'application/json'],
  ['utf8', 'application/vnd.shop+json; charset="utf-8"', 'identity'],
  ['gzip', 'application/json', 'gzip'],
  ['gzipLatin1', 'application/json', 'gzip:ISO-8859-1'],
  ['deflate', undefined, 'deflate'],
  ['rawDeflate', 'text/plain', 'Deflate'],
  ['brotli', 'application/json', 'br'],
  ['zstd', 'application/json', 'zstd'],
  ['zstdStream', 'application/json', 'zstd, UTF-8'],
  ['latin1', 'application/json; charset=ISO-8859-1'],
  ['latin1', 'application/json', 'latin-1'],
  ['utf16', 'application/json;charset=UTF-16'],
  ['utf16be', 'application/json;charset=UTF-16'],
  ['utf16le', 'application/json', 'utf-16'],
  ['cbor', 'application/cbor'],
  ['cbor', 'application/senml+cbor'],
  ['messagePack', 'application/x-msgpack', 'binary'],
];

export const bytesMessage = (bytes, envelope = {}) => ({
  envelope: { headers: [], brokerHeaders: [], bodyKind: 'BYTES', bodySize: bytes.length, ...envelope },
  body: Buffer.from(bytes),
  capturedAt: new Date(1000),
  node: 'primary',
});

export const decoded = (bytes, envelope = {}, decode = null) =>
  new Decoded(bytesMessage(bytes, envelope), decodingFrom(decode) ?? undefined);
