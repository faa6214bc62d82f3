import avro, { type ForSchemaOptions, type Type } from 'avsc';
import { parse } from 'lossless-json';
import type { AvroDecoding } from '../../model/decoding.ts';
import { remember } from '../../model/memo.ts';
import { shortestFloat } from '../amqp/spelling.ts';
import { MAX_VALUES } from './limits.ts';
import { type Schema, unreadableSchema } from './schema.ts';
import { type Codec, decimal, type Tree, unsignedFrom } from './tree.ts';

/** The part of the library's private reader that is used here, for which its version is pinned. */
interface Cursor {
  buf: Buffer;
  readLong(): number;
  readString(): string;
  readFloat(): number;
  unpackLongBytes(): Buffer;
  skipLong(): void;
}

interface Readable {
  _read(cursor: Cursor): unknown;
}

type Definition = { type?: unknown; logicalType?: unknown; scale?: unknown };

const CONFLUENT_PREFIX_BYTES = 5;

/** The library checks a type's definition and its defaults. Only its reading is replaced. */
function readAs(type: Type, read: (cursor: Cursor, original: Readable['_read']) => unknown): Type {
  const original = (type as unknown as Readable)._read.bind(type);
  return Object.create(type, { _read: { value: (cursor: Cursor) => read(cursor, original) } });
}

/**
 * As they are, the library's types round or refuse long integers, leave decimals as bytes, wrap a union's value, and
 * allocate whatever count an array states. `count` is told before each of those blocks is read.
 */
function exactTypes(count: (values: number) => void): ForSchemaOptions['typeHook'] {
  function* blocks(cursor: Cursor): Generator<void> {
    for (let size = cursor.readLong(); size !== 0; size = cursor.readLong()) {
      if (size < 0) cursor.skipLong();
      if (!(Math.abs(size) <= Math.max(cursor.buf.length, MAX_VALUES)))
        throw new Error('a list states more items than it can have');
      count(Math.abs(size));
      for (let left = Math.abs(size); left > 0; left--) yield;
    }
  }
  const made = new WeakSet<object>();
  return (schema, options) => {
    if (schema === undefined) throw new Error('a field, an array or a map lacks its type');
    if (typeof schema !== 'object' || made.has(schema)) return undefined;
    made.add(schema);
    const type = avro.Type.forSchema(schema, options);
    const { type: kind, logicalType, scale } = schema as Definition;
    const { itemsType, valuesType, types, fields } = type as unknown as Record<'itemsType' | 'valuesType', Readable> & {
      types: Readable[];
      fields: unknown[];
    };
    if (Array.isArray(schema)) {
      return readAs(type, (cursor) => {
        const branch = types[cursor.readLong()];
        if (!branch) throw new Error('a union has no such branch');
        return branch._read(cursor);
      });
    }
    if (logicalType === 'decimal' && (kind === 'bytes' || kind === 'fixed')) {
      const exact = readAs(type, (cursor, read) => {
        const bytes = read(cursor) as Buffer;
        return decimal(BigInt.asIntN(8 * bytes.length, unsignedFrom(bytes)), Number(scale ?? 0));
      });
      if (type.name) Object.assign(options.registry, { [type.name]: exact });
      return exact;
    }
    switch (kind) {
      case 'long':
        return readAs(type, (cursor) => cursor.unpackLongBytes().readBigInt64LE());
      case 'float':
        return readAs(type, (cursor) => shortestFloat(cursor.readFloat()));
      case 'array':
        return readAs(type, (cursor) => Array.from(blocks(cursor), () => itemsType._read(cursor)));
      case 'map':
        return readAs(
          type,
          (cursor) => new Map(Array.from(blocks(cursor), () => [cursor.readString(), valuesType._read(cursor)])),
        );
      case 'record':
        return readAs(type, (cursor, read) => {
          count(fields.length);
          return read(cursor);
        });
      default:
        return type;
    }
  };
}

/** With the library's own reading, whose values it can write again. */
const plainTypeOf = remember((type: Type): Type => avro.Type.forSchema(type.schema()), new WeakMap());

export function avroSchema({ schema: text, confluentPrefix }: AvroDecoding): Schema {
  let reading: Tree | undefined;
  const prefixBytes = confluentPrefix ? CONFLUENT_PREFIX_BYTES : 0;
  const codecOf = (type: Type): Codec => ({
    read(bytes, tree) {
      if (confluentPrefix && bytes[0] !== 0) throw new Error("it lacks Confluent's prefix");
      reading = tree;
      return tree.json(type.fromBuffer(bytes.subarray(prefixBytes)));
    },
    rewrite(bytes, change) {
      const plain = plainTypeOf(type);
      const changed = change(plain.fromBuffer(bytes.subarray(prefixBytes)));
      return Buffer.concat([bytes.subarray(0, prefixBytes), plain.toBuffer(changed)]);
    },
  });
  try {
    const registry: Record<string, Type> = Object.create(null);
    const typeHook = exactTypes((values) => reading?.count(values));
    // Its errors have a position, which those of `JSON.parse` may lack.
    const definition = parse(text.replace(/^\uFEFF/, ' '), null, Number) as avro.Schema;
    const main = avro.Type.forSchema(definition, { registry, typeHook, wrapUnions: true });
    const named = Object.entries(registry).filter(([, { name }]) => name);
    return { types: new Map(named.map(([name, type]) => [name, codecOf(type)])), main: codecOf(main) };
  } catch (error) {
    throw unreadableSchema('decode.avro.schema', text, error);
  }
}
