import { createRequire } from 'node:module';
import protobuf, { type INamespace, type NamespaceBase, type Root, type Type } from 'protobufjs';
import descriptor from 'protobufjs/ext/descriptor.js';
import type { ProtobufDecoding } from '../../model/decoding.ts';
import { messageOf } from '../../model/failure.ts';
import { invalid } from '../../model/input.ts';
import { readProtobuf } from './protobuf.ts';
import { type Schema, unreadableSchema } from './schema.ts';
import type { Codec } from './tree.ts';

const FIELD = 'decode.protobuf';
/** The well-known files that the library keeps apart from its `common` ones. */
const FILES = new Map(
  ['descriptor', 'source_context', 'type', 'api'].map((name) => [
    `google/protobuf/${name}.proto`,
    `protobufjs/google/protobuf/${name}.json`,
  ]),
);

// The library drops a message's index of numbers with each field that it adds, and builds it again for the next.
// A wide message would hold the event loop for minutes, so the index is kept.
const { add } = protobuf.Type.prototype;
protobuf.Type.prototype.add = function (this: Type, object): Type {
  const byId = this.fieldsById;
  add.call(this, object);
  const field = this.fields[object.name];
  if (field === object) byId[field.id] = field;
  return Object.assign(this, { _fieldsById: byId });
};

/** An import is a well-known file, or an error. Nothing is ever loaded by a name that a schema gives. */
function wellKnown(name: string): INamespace {
  const file = FILES.get(name);
  const json: INamespace | null = file ? createRequire(import.meta.url)(file) : protobuf.common.get(name);
  if (json?.nested) return json;
  throw new Error(
    `it imports '${name}', which is not a well-known file. Give a descriptor set, made with --include_imports`,
  );
}

function fromText(proto: string): Root {
  try {
    const { root, imports = [], weakImports = [] } = protobuf.parse(proto.replace(/^\uFEFF/, ''), { keepCase: true });
    for (const name of new Set([...imports, ...weakImports])) root.addJSON(wellKnown(name).nested ?? {});
    return root.resolveAll() as Root;
  } catch (error) {
    throw unreadableSchema(`${FIELD}.proto`, proto, error);
  }
}

function fromDescriptorSet(base64: string): Root {
  try {
    const set = descriptor.FileDescriptorSet.decode(Buffer.from(base64, 'base64')) as unknown as {
      file: { name: string; dependency: string[] }[];
    };
    const given = new Set(set.file.map(({ name }) => name));
    for (const name of new Set(set.file.flatMap(({ dependency }) => dependency))) {
      if (!given.has(name))
        set.file.push(...(protobuf.Root.fromJSON(wellKnown(name)).toDescriptor('proto3').file as never[]));
    }
    return protobuf.Root.fromDescriptor(set as never, { keepCase: true }).resolveAll() as Root;
  } catch (error) {
    throw invalid(`${FIELD}.descriptorSet`, `cannot be read: ${messageOf(error).slice(0, 300)}`);
  }
}

function typesIn({ nestedArray }: NamespaceBase): Type[] {
  return nestedArray.flatMap((each) => [
    ...(each instanceof protobuf.Type ? [each] : []),
    ...(each instanceof protobuf.Namespace ? typesIn(each) : []),
  ]);
}

export const typesOfProto = (proto: string): Type[] => typesIn(fromText(proto));

export function protobufSchema({ proto, descriptorSet = '' }: ProtobufDecoding): Schema {
  const all = typesIn(proto === undefined ? fromDescriptorSet(descriptorSet) : fromText(proto));
  const byName = new Map(all.map((type) => [type.fullName.slice(1), type]));
  const codecOf = (type: Type): Codec => ({
    read: (bytes, tree) => readProtobuf(type, bytes, tree, byName),
    rewrite(bytes, change) {
      const changed = change(type.toObject(type.decode(bytes), { longs: String })) as object;
      return Buffer.from(type.encode(type.fromObject(changed)).finish());
    },
  });
  const own = all.filter(({ fullName }) => !fullName.startsWith('.google.protobuf.'));
  const [first, second] = own.filter(({ parent }) => !(parent instanceof protobuf.Type));
  const types = [...own, ...all].map((type) => [type.fullName.slice(1), codecOf(type)] as const);
  return { types: new Map(types), main: first && !second ? codecOf(first) : undefined };
}
