import type { GraphQLResolveInfo } from 'graphql';
import type { Context } from './context.ts';

/** A query is one moment. Each field of a mutation, and each event of a subscription, is another. */
function momentOf(context: Context, { operation, path }: GraphQLResolveInfo): object {
  if (operation.operation === 'query') return context;
  let root = path;
  while (root.prev) root = root.prev;
  return root;
}

/** Reads once for each key and moment, so that fields agree with each other and a long list costs one read. */
export function oncePerRequest<Key, Value>(
  read: (key: Key, context: Context, info: GraphQLResolveInfo) => Value,
): (key: Key, context: Context, info: GraphQLResolveInfo) => Value {
  const moments = new WeakMap<object, Map<Key, Value>>();
  return (key, context, info) => {
    const moment = momentOf(context, info);
    const known = moments.get(moment) ?? new Map<Key, Value>();
    moments.set(moment, known);
    if (!known.has(key)) known.set(key, read(key, context, info));
    return known.get(key) as Value;
  };
}
