// AMQP encodings built by hand, for what a client library will not send.

export const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

export const NULL = hex('40');
export const str = (text: string | Buffer) => sized(0xb1, Buffer.from(text));
export const sym = (text: string) => sized(0xb3, Buffer.from(text));
export const bin = (bytes: Buffer) => sized(0xb0, bytes);
export const list = (...items: Buffer[]) => sized(0xd0, Buffer.concat([uint32(items.length), ...items]));
export const map = (...items: Buffer[]) => sized(0xd1, Buffer.concat([uint32(items.length), ...items]));
export const array = (count: number, elements: Buffer) => sized(0xf0, Buffer.concat([uint32(count), elements]));

export function long(value: bigint) {
  const bytes = Buffer.alloc(9, 0x81);
  bytes.writeBigInt64BE(value, 1);
  return bytes;
}

const section = (descriptor: number, value: Buffer) => Buffer.concat([Buffer.from([0, 0x53, descriptor]), value]);
const keyed = (key: (name: string) => Buffer, entries: Record<string, Buffer>) =>
  map(...Object.entries(entries).flatMap(([name, value]) => [key(name), value]));

export const annotations = (entries: Record<string, Buffer>) => section(0x72, keyed(sym, entries));
export const properties = (...fields: Buffer[]) => section(0x73, list(...fields));
export const headers = (entries: Record<string, Buffer>) => section(0x74, keyed(str, entries));
export const data = (bytes: Buffer) => section(0x75, bin(bytes));
export const sequence = (...items: Buffer[]) => section(0x76, list(...items));
export const value = (encoding: Buffer) => section(0x77, encoding);
export const footer = (entries: Record<string, Buffer>) => section(0x78, keyed(sym, entries));

export function nestedLists(depth: number) {
  const heads = Array.from({ length: depth }, (_, level) => [hex('d0'), uint32((depth - level) * 9 - 4), uint32(1)]);
  return Buffer.concat([...heads.flat(), NULL]);
}

function sized(code: number, content: Buffer) {
  return Buffer.concat([Buffer.from([code]), uint32(content.length), content]);
}

function uint32(number: number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}
