import { extname } from 'node:path';
import { Kind, type SelectionSetNode } from 'graphql';
import type { ViewSettings } from '../../model/settings.ts';
import { typeFromAvro } from './avro.ts';
import { typeFromProto } from './protobuf.ts';
import { parseGraphql, typeFromSdl } from './sdl.ts';
import { hasPrefix, namedTypeOf, type ObjectType, SchemaError, typesIn } from './types.ts';

const READERS = new Map([
  ...['.graphql', '.graphqls', '.gql'].map((extension) => [extension, typeFromSdl] as const),
  ['.proto', typeFromProto],
  ['.avsc', typeFromAvro],
]);
const RESERVED = /^(?:Tapline|_|(?:Query|Mutation|Subscription|Node|FieldSet)$)/;
const BUILT_IN = /^(?:ID|String|Int|Float|Boolean)$/;

export function keySelection(fields: string): SelectionSetNode {
  const [operation] = parseGraphql(`{${fields}\n}`).definitions;
  return (operation as { selectionSet: SelectionSetNode }).selectionSet;
}

function hasFields(type: ObjectType, { selections }: SelectionSetNode): boolean {
  return selections.every((each) => {
    const field = each.kind === Kind.FIELD && type.fields.find(({ name }) => name === each.name.value);
    if (!field) return false;
    const inner = namedTypeOf(field);
    return inner.kind === 'object' ? each.selectionSet && hasFields(inner, each.selectionSet) : !each.selectionSet;
  });
}

function isKeyOf(type: ObjectType, fields: string): boolean {
  try {
    return hasFields(type, keySelection(fields));
  } catch {
    return false;
  }
}

/** Throws a `SchemaError`, or the `Failure` of a schema that cannot be parsed. */
export function payloadTypeOf({ schema, type: wanted, key, typePrefix = '' }: ViewSettings): ObjectType {
  const read = READERS.get(extname(schema.path).toLowerCase());
  if (!read) throw new SchemaError(`its name must end in one of ${[...READERS.keys()].join(', ')}`);
  const root = read(schema.text, wanted);
  if (key !== undefined) root.keys.push({ fields: key, isResolvable: true });

  for (const type of typesIn(root)) {
    const refusal = (name: string, problem: string): SchemaError => {
      const at = schema.text.search(new RegExp(`\\b${name}\\b`));
      return new SchemaError(problem, at < 0 ? undefined : schema.text.slice(0, at).split('\n').length);
    };
    const { name } = type;
    if (hasPrefix(type)) type.name = typePrefix + name;
    if (RESERVED.test(type.name) || (type.kind !== 'scalar' && BUILT_IN.test(type.name)))
      throw refusal(
        name,
        `the name ${type.name} is reserved. ${hasPrefix(type) ? 'Give the view a typePrefix' : 'Rename it'}`,
      );
    if (type.kind === 'scalar') continue;
    const members = type.kind === 'enum' ? type.values : type.fields.map((field) => field.name);
    const wrong = members.find(
      (each) => each.startsWith('__') || (type.kind === 'enum' && /^(?:true|false|null)$/.test(each)),
    );
    if (wrong) throw refusal(wrong, `GraphQL does not allow the name ${wrong}`);
    if (members.length === 0) throw refusal(name, `${name} has no values`);
    for (const { fields } of type.kind === 'object' ? type.keys : [])
      if (!isKeyOf(type as ObjectType, fields))
        throw refusal(name, `the key ${JSON.stringify(fields)} must list fields of ${name}`);
  }
  return root;
}
