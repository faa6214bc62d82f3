import {
  assertInputObjectType,
  type GraphQLInputType,
  type GraphQLSchema,
  isEnumType,
  isInputObjectType,
  isListType,
  isNonNullType,
} from 'graphql';

/** The command sets these. */
const NOT_IN_FILES = ['set', 'ifGeneration'];
const VARIABLE = { type: 'string', pattern: '\\$\\{\\w+\\}' };
const SCALARS: Record<string, object> = {
  Int: { anyOf: [{ type: 'integer' }, VARIABLE] },
  Float: { anyOf: [{ type: 'number' }, VARIABLE] },
  Boolean: { anyOf: [{ type: 'boolean' }, VARIABLE] },
  BigInt: { anyOf: [{ type: 'integer' }, { type: 'string', pattern: '^-?\\d+$' }, VARIABLE] },
  String: { type: ['string', 'number', 'boolean'] },
  JSON: {},
};

/** The JSON Schema of a file of resources. The command reads a file by it too, so each definition has its type's name. */
export function resourcesSchema(schema: GraphQLSchema): object {
  const definitions: Record<string, object> = {};

  function define(type: Exclude<GraphQLInputType, { ofType: unknown }>): object {
    if (isEnumType(type)) return { anyOf: [{ enum: type.getValues().map(({ name }) => name) }, VARIABLE] };
    if (!isInputObjectType(type)) return SCALARS[type.name] ?? { type: 'string' };
    const isEntry = type.name.startsWith('Install');
    const fields = Object.values(type.getFields()).filter(({ name }) => !(isEntry && NOT_IN_FILES.includes(name)));
    return {
      type: 'object',
      additionalProperties: false,
      ...(type.isOneOf && { minProperties: 1, maxProperties: 1 }),
      // `--broker` can stand for each entry's.
      required: fields.filter((each) => isNonNullType(each.type) && each.name !== 'broker').map(({ name }) => name),
      properties: Object.fromEntries(
        fields.map(({ name, description, type }) => [name, { description, ...reference(type) }]),
      ),
    };
  }

  function reference(type: GraphQLInputType): object {
    if (isNonNullType(type)) return reference(type.ofType);
    if (isListType(type)) return { type: ['array', 'null'], items: reference(type.ofType) };
    definitions[type.name] ??= define(type);
    return { $ref: `#/$defs/${type.name}` };
  }

  const file = define(assertInputObjectType(schema.getType('ResourcesInput'))) as { properties: object };
  const set = { description: 'The name under which `--prune` finds what this file installed.', $ref: '#/$defs/String' };
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: 'A file of resources for tapline apply',
    ...file,
    properties: { $schema: { $ref: '#/$defs/String' }, set, ...file.properties },
    $defs: definitions,
  };
}
