/** An AMQP 1.0 value with its exact type. The type names are those of `HEADER_TYPES` where there is one. */
export type AmqpValue =
  | { type: 'NULL'; value: null }
  | { type: 'BOOLEAN'; value: boolean }
  | { type: 'BYTE' | 'SHORT' | 'INT' | 'UBYTE' | 'USHORT' | 'UINT' | 'FLOAT' | 'DOUBLE'; value: number }
  | { type: 'LONG' | 'ULONG' | 'TIMESTAMP'; value: bigint }
  | { type: 'STRING' | 'SYMBOL' | 'CHAR' | 'UUID'; value: string }
  /** BINARY is also a string, symbol or char whose bytes spell no text. */
  | { type: 'BINARY' | 'DECIMAL'; value: Buffer }
  /** A list or an array. */
  | { type: 'LIST'; value: AmqpValue[] }
  | { type: 'MAP'; value: AmqpEntry[] }
  | { type: 'DESCRIBED'; descriptor: AmqpValue; value: AmqpValue };

export type AmqpEntry = [key: AmqpValue, value: AmqpValue];

/** The format codes that the code around the reader has to tell apart. */
export const CODE = {
  DESCRIBED: 0x00,
  NULL: 0x40,
  LIST0: 0x45,
  SMALL_ULONG: 0x53,
  BINARY8: 0xa0,
  STRING8: 0xa1,
  SYMBOL8: 0xa3,
  BINARY32: 0xb0,
  STRING32: 0xb1,
  SYMBOL32: 0xb3,
  LIST8: 0xc0,
  MAP8: 0xc1,
  LIST32: 0xd0,
  MAP32: 0xd1,
  ARRAY8: 0xe0,
  ARRAY32: 0xf0,
} as const;

/** The deepest value that is read, AMQP or JSON. Every recursive consumer, `JSON.stringify` included, survives it. */
export const MAX_NESTING = 128;

export class MalformedAmqp extends Error {
  override readonly name = 'MalformedAmqp';
}

/** What `read` gives; null if it meets bytes that are not AMQP. */
export function unlessMalformed<Result>(read: () => Result): Result | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof MalformedAmqp) return null;
    throw error;
  }
}
