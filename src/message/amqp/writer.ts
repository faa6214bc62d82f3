import { type AmqpValue, CODE } from './value.ts';

function fixed(code: number, size: number, write: (bytes: Buffer) => unknown): Buffer {
  const bytes = Buffer.allocUnsafe(1 + size).fill(code);
  write(bytes.subarray(1));
  return bytes;
}

export function sized(code: number, content: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(5 + content.length);
  bytes[0] = code;
  bytes.set(content, bytes.writeUInt32BE(content.length, 1));
  return bytes;
}

function compound(code: number, items: readonly AmqpValue[]): Buffer {
  const count = Buffer.allocUnsafe(4);
  count.writeUInt32BE(items.length);
  return sized(code, Buffer.concat([count, ...items.map(writeValue)]));
}

/** An encoding that `readValue` reads back as the same value. An array becomes a list. */
export function writeValue(item: AmqpValue): Buffer {
  switch (item.type) {
    case 'NULL':
      return Buffer.from([CODE.NULL]);
    case 'BOOLEAN':
      return Buffer.from([item.value ? 0x41 : 0x42]);
    case 'UBYTE':
      return fixed(0x50, 1, (bytes) => bytes.writeUInt8(item.value));
    case 'BYTE':
      return fixed(0x51, 1, (bytes) => bytes.writeInt8(item.value));
    case 'USHORT':
      return fixed(0x60, 2, (bytes) => bytes.writeUInt16BE(item.value));
    case 'SHORT':
      return fixed(0x61, 2, (bytes) => bytes.writeInt16BE(item.value));
    case 'UINT':
      return fixed(0x70, 4, (bytes) => bytes.writeUInt32BE(item.value));
    case 'INT':
      return fixed(0x71, 4, (bytes) => bytes.writeInt32BE(item.value));
    case 'FLOAT':
      return fixed(0x72, 4, (bytes) => bytes.writeFloatBE(item.value));
    case 'CHAR':
      return fixed(0x73, 4, (bytes) => bytes.writeUInt32BE(item.value.codePointAt(0) ?? 0));
    case 'ULONG':
      return fixed(0x80, 8, (bytes) => bytes.writeBigUInt64BE(item.value));
    case 'LONG':
    case 'TIMESTAMP':
      return fixed(item.type === 'LONG' ? 0x81 : 0x83, 8, (bytes) => bytes.writeBigInt64BE(item.value));
    case 'DOUBLE':
      return fixed(0x82, 8, (bytes) => bytes.writeDoubleBE(item.value));
    case 'UUID':
      return fixed(0x98, 16, (bytes) => bytes.write(item.value.replaceAll('-', ''), 'hex'));
    case 'DECIMAL':
      return Buffer.concat([Buffer.of({ 4: 0x74, 8: 0x84 }[item.value.length] ?? 0x94), item.value]);
    case 'BINARY':
      return sized(CODE.BINARY32, item.value);
    case 'STRING':
    case 'SYMBOL':
      return sized(item.type === 'STRING' ? CODE.STRING32 : CODE.SYMBOL32, Buffer.from(item.value));
    case 'LIST':
      return compound(CODE.LIST32, item.value);
    case 'MAP':
      return compound(CODE.MAP32, item.value.flat());
    case 'DESCRIBED':
      return Buffer.concat([Buffer.of(CODE.DESCRIBED), writeValue(item.descriptor), writeValue(item.value)]);
  }
}
