import { getNamedType, isAbstractType, isLeafType, isRequiredArgument } from 'graphql';
import { schema } from '../../src/gateway.ts';

/**
 * For each object type that a subscription field can reach, a selection that leads to it and selects all its fields.
 * Every required argument gets `text`.
 */
export function selectionsFrom(root, text: string): Map<string, string> {
  function callOf({ name, args }) {
    const given = args.filter(isRequiredArgument).map((arg) => `${arg.name}: ${JSON.stringify(text)}`);
    if (args.some((arg) => arg.name === 'first')) given.push('first: 2');
    return given.length > 0 ? `${name}(${given.join(', ')})` : name;
  }

  const selections = new Map<string, string>();
  const paths = new Map([[getNamedType(root.type), (inner) => inner]]);
  for (const [type, wrap] of paths) {
    const calls = Object.values(type.getFields()).map((field) => {
      const target = getNamedType(field.type);
      if (isLeafType(target)) return callOf(field);
      for (const each of isAbstractType(target) ? schema.getPossibleTypes(target) : [target]) {
        if (!paths.has(each)) paths.set(each, (inner) => wrap(`${callOf(field)} { ... on ${each.name} { ${inner} } }`));
      }
      return `${callOf(field)} { __typename }`;
    });
    selections.set(type.name, wrap(`reached: __typename ${calls.join(' ')}`));
  }
  return selections;
}
