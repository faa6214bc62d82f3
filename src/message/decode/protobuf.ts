import protobuf, { type Field, type Type } from 'protobufjs';
import protojson from 'protobufjs/ext/protojson.js';
import { remember } from '../../model/memo.ts';
import { shortestFloat } from '../amqp/spelling.ts';
import { checkDepth, checkValues } from './limits.ts';
import type { Tree } from './tree.ts';

type Fields = Record<string, unknown>;

const STANDARD = {
  any: /^\.google\.protobuf\.Any$/,
  spelled: /^\.google\.protobuf\.(?:Timestamp|Duration|FieldMask)$/,
  /** Each stands for its one field. */
  wrapper: /^\.google\.protobuf\.(?:Struct|(?:Double|Float|U?Int\d\d|Bool|String|Bytes|List)?Value)$/,
};

/** The library works these out anew at each call. */
const shapeOf = remember(
  (type: Type) => ({
    standard: Object.entries(STANDARD).find(([, name]) => name.test(type.fullName))?.[0],
    fields: type.fieldsArray.map((field) => ({
      field,
      name: field.name,
      isPlain: !field.repeated && !field.map && /^(?:string|bool|[su]?int32|s?fixed32)$/.test(field.type),
      isOptional: field.hasPresence || field.resolvedType instanceof protobuf.Type,
    })),
  }),
  new WeakMap(),
);

/** The library makes every message of a body before we see any, so its fields are counted as it reads them. */
class CountingReader extends protobuf.BufferReader {
  readonly #tree: Tree;

  constructor(bytes: Buffer, tree: Tree) {
    super(bytes);
    this.#tree = tree;
    this.discardUnknown = false;
  }

  override tag(): number {
    this.#tree.count(1);
    return super.tag();
  }

  // Each of these integers becomes an object, and may take a single byte.
  static {
    for (const name of ['int64s', 'uint64s', 'sint64s'] as const) {
      CountingReader.prototype[name] = function (this: CountingReader, values) {
        const ahead = protobuf.Reader.create(this.buf.subarray(this.pos));
        checkValues(ahead.bytes().filter((byte) => byte < 0x80).length);
        return protobuf.BufferReader.prototype[name].call(this, values);
      };
    }
  }
}

/** Unlike the standard's JSON, this keeps the schema's names, shows defaults, and has 64-bit integers as numbers. */
class Walk {
  readonly #tree: Tree;
  readonly #types: ReadonlyMap<string, Type>;

  constructor(tree: Tree, types: ReadonlyMap<string, Type>) {
    this.#tree = tree;
    this.#types = types;
  }

  read(type: Type, bytes: Buffer, depth: number): unknown {
    const message = type.decode(new CountingReader(bytes, this.#tree));
    const json = this.#message(type, message as never, depth);
    // A field that comes twice, or two of a `oneof`, leave bytes that no value shows.
    if (this.#tree.isForMask && type.encode(message).finish().length < bytes.length) this.#tree.leaveOut();
    return json;
  }

  #message(type: Type, message: Fields, depth: number): unknown {
    checkDepth(depth);
    for (const unknown of (message.$unknowns ?? []) as Uint8Array[]) {
      const known = type.fieldsById[protobuf.Reader.create(unknown).uint32() >>> 3];
      // A closed enum's new value is set aside in the same way.
      if (known && !(known.resolvedType instanceof protobuf.Enum))
        throw new Error(`${known.name} has another type than in the schema`);
      this.#tree.leaveOut();
    }
    const { standard, fields } = shapeOf(type);
    if (standard === 'spelled') return protojson.toJson(type, message);
    if (standard === 'any') return this.#any(type, message, depth);
    const json: Fields = {};
    for (const { field, name, isPlain, isOptional } of fields) {
      const value = Object.hasOwn(message, name) ? message[name] : undefined;
      if (value === undefined) this.#tree.count(1);
      if (isPlain && value !== undefined) json[name] = value;
      else if (field.map) json[name] = this.#map(field, (value ?? {}) as Fields, depth + 1);
      else if (field.repeated) json[name] = this.#list(field, (value ?? []) as unknown[], depth + 1);
      else if (value !== undefined || !isOptional)
        json[name] = this.#value(field, value ?? field.typeDefault, depth + 1);
    }
    return standard === 'wrapper' ? (Object.values(json)[0] ?? null) : json;
  }

  #any(any: Type, message: Fields, depth: number): unknown {
    const url = String(message[any.fieldsById[1]?.name ?? ''] ?? '');
    const bytes = Buffer.from(message.value as Uint8Array);
    const type = this.#types.get(url.slice(url.lastIndexOf('/') + 1));
    if (type) {
      const json = this.read(type, bytes, depth + 1);
      return { '@type': url, ...(type.parent?.name === 'protobuf' ? { value: json } : (json as Fields)) };
    }
    // A mask could not find its paths in there.
    this.#tree.leaveOut();
    return { '@type': url, ...(!this.#tree.isForMask && { value: this.#tree.json(bytes) }) };
  }

  #list(field: Field, values: unknown[], depth: number): unknown[] {
    if (field.packed) this.#tree.count(values.length);
    return values.map((value) => this.#value(field, value, depth + 1));
  }

  #map(field: Field, map: Fields, depth: number): Fields {
    const { keyType } = field as unknown as protobuf.MapField;
    const keyOf = (key: string): string =>
      keyType.endsWith('64') ? String(protobuf.util.longFromKey(key, /^[uf]/.test(keyType))) : key;
    return Object.fromEntries(
      Object.entries(map).map(([key, value]) => [keyOf(key), this.#value(field, value, depth + 1)]),
    );
  }

  #value({ resolvedType, type, long }: Field, value: unknown, depth: number): unknown {
    if (resolvedType instanceof protobuf.Type) return this.#message(resolvedType, (value ?? {}) as Fields, depth);
    if (resolvedType?.name === 'NullValue') return null;
    if (resolvedType) return resolvedType.valuesById[value as number] ?? value;
    if (type === 'float' && Number.isFinite(value)) return shortestFloat(value as number);
    if (type === 'bytes') return this.#tree.json(Buffer.from(value as Uint8Array));
    return this.#tree.json(long ? BigInt(String(value)) : value);
  }
}

/** `types` are those that an `Any` may hold. */
export function readProtobuf(type: Type, bytes: Buffer, tree: Tree, types: ReadonlyMap<string, Type>): unknown {
  return new Walk(tree, types).read(type, bytes, 1);
}
