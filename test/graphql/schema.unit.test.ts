import { readFileSync } from 'node:fs';
import {
  GraphQLObjectType,
  GraphQLSchema,
  GraphQLString,
  graphql,
  isEnumType,
  isIntrospectionType,
  isObjectType,
  isSpecifiedScalarType,
  parse,
  subscribe,
} from 'graphql';
import { expect, test, vi } from 'vitest';
import { printWhole } from '../../scripts/print-schema.ts';
import { schema } from '../../src/gateway.ts';
import { enforceRules, needs } from '../../src/graphql/access/rules.ts';
import { ROLES } from '../../src/model/principal.ts';
import { ROOT_FIELDS } from './root-fields.ts';

function* describable() {
  for (const type of Object.values(schema.getTypeMap())) {
    if (isIntrospectionType(type) || isSpecifiedScalarType(type)) continue;
    yield [type.name, type];
    for (const member of isEnumType(type) ? type.getValues() : Object.values(type.getFields?.() ?? {})) {
      yield [`${type.name}.${member.name}`, member];
      for (const argument of member.args ?? []) yield [`${type.name}.${member.name}(${argument.name}:)`, argument];
    }
  }
}

/** A schema whose `root` has this field, beside a query that has its rule. */
function schemaWith(root, field) {
  const fields = { query: { fine: { type: GraphQLString, ...needs('viewer', 'Fine.') } } };
  fields[root] = { ...fields[root], secret: { type: GraphQLString, ...field } };
  const roots = Object.entries(fields).map(([name, own]) => [name, new GraphQLObjectType({ name, fields: own })]);
  return new GraphQLSchema(Object.fromEntries(roots));
}

const callerWith = (role) => ({ principal: { id: `token:${role}`, role } });

test('schema/schema.graphql is what the code builds', () => {
  const committed = readFileSync(new URL('../../schema/schema.graphql', import.meta.url), 'utf8');
  expect(committed.replaceAll('\r\n', '\n'), 'Run `npm run schema`').toBe(printWhole(schema));
});

test('every type, field, argument, input field and enum value has a description', () => {
  const all = [...describable()];
  expect(all.map(([name]) => name)).toEqual(
    expect.arrayContaining(['BigInt', 'Broker.name', 'Query.taps(first:)', 'BoundsInput.maxAge', 'StreamStart.NOW']),
  );
  expect(all.filter(([, { description }]) => !description?.trim()).map(([name]) => name)).toEqual([]);
});

test.each(ROOT_FIELDS)('$coordinate has a rule, and its description names the role', ({ field }) => {
  expect(ROLES).toContain(field.extensions.role);
  expect(field.description).toContain(`Needs the role \`${field.extensions.role}\`.`);
});

test.each(['query', 'mutation', 'subscription'])('a schema with a %s field that has no rule is refused', (root) => {
  expect(() => enforceRules(schemaWith(root, {}))).toThrow(`${root}.secret has no access rule.`);
  expect(() => enforceRules(schemaWith(root, needs('owner', 'No such role.')))).toThrow('has no access rule');
  expect(() => enforceRules(schemaWith(root, needs('admin', 'Secret.')))).not.toThrow();
});

test("a forbidden mutation's resolver never runs", async () => {
  const resolve = vi.fn(() => 'done');
  const guarded = enforceRules(schemaWith('mutation', { ...needs('operator', 'Secret.'), resolve }));
  const run = (role) => graphql({ schema: guarded, source: 'mutation { secret }', contextValue: callerWith(role) });

  expect((await run('reader')).errors[0].originalError.code).toBe('FORBIDDEN');
  expect(resolve).not.toHaveBeenCalled();
  expect((await run('operator')).data).toEqual({ secret: 'done' });
});

test('a forbidden subscription never reaches the taps or the feed', async () => {
  const open = vi.fn(async function* () {});
  const require = vi.fn(async () => ({}));
  const document = parse('subscription { capturedMessages(tap: "orders") { cursor } }');
  const begin = vi.fn(async () => async () => {});
  const services = { taps: { require, find: require }, feed: { open }, audit: { begin } };
  const run = (role) => subscribe({ schema, document, contextValue: { ...callerWith(role), ...services } });

  expect((await run('viewer')).errors[0].originalError.code).toBe('FORBIDDEN');
  expect([require.mock.calls, open.mock.calls, begin.mock.calls]).toEqual([[], [], []]);
  await run('reader');
  expect(open).toHaveBeenCalledOnce();
});

test('every object with an id is a Node, so that no cache takes one for another', () => {
  const withId = Object.values(schema.getTypeMap()).filter(
    (type) => isObjectType(type) && String(type.getFields().id?.type) === 'ID!',
  );
  expect(withId.filter((type) => !schema.isSubType(schema.getType('Node'), type)).map(String)).toEqual([]);
});
