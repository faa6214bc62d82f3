import { getNamedType, isAbstractType, isLeafType, isRequiredArgument } from 'graphql';
import { schema } from '../../src/gateway.ts';

const fieldsOf = (type) => Object.values(type.getFields()).filter(({ args }) => !args.some(isRequiredArgument));
const leavesOf = (type) =>
  fieldsOf(type)
    .filter((field) => isLeafType(getNamedType(field.type)) || field.name === 'status')
    .map(({ name }) => (name === 'status' ? 'status { detail hazards { message } }' : name))
    .join(' ');

/** The selection of a type's own values; for a page, its items' too. */
function valuesOf(type) {
  const { nodes } = type.name.endsWith('Connection') ? type.getFields() : {};
  return `__typename ${leavesOf(type)} ${nodes ? `nodes { ${leavesOf(getNamedType(nodes.type))} }` : ''}`;
}

/** Queries that together select every field that can be reached from `Query` without a required argument. */
export function sweepQueries(roots: ReadonlySet<string>): string[] {
  const queries = [];
  const paths = new Map([[schema.getQueryType(), (inner) => `{ ${inner} }`]]);
  for (const [type, wrap] of paths) {
    for (const field of fieldsOf(type)) {
      const target = getNamedType(field.type);
      if (isLeafType(target) || (type.name === 'Query' && !roots.has(`Query.${field.name}`))) continue;
      if (type.name.endsWith('Connection') && ['edges', 'pageInfo'].includes(field.name)) continue;
      const call = field.args.some(({ name }) => name === 'first') ? `${field.name}(first: 20)` : field.name;
      for (const each of isAbstractType(target) ? schema.getPossibleTypes(target) : [target]) {
        const inside = (inner) => wrap(`${call} { ... on ${each.name} { ${inner} } }`);
        const isNew = !paths.has(each);
        if (isNew) paths.set(each, inside);
        if (isNew || field.name !== 'nodes') queries.push(inside(valuesOf(each)));
      }
    }
  }
  return queries;
}

/** As text, with ids and cursors decoded. */
export function spelledOut(answer): string {
  return JSON.stringify(answer, (key, value) =>
    /^id$|cursor$/i.test(key) && typeof value === 'string' ? Buffer.from(value, 'base64url').toString() : value,
  );
}
