import type { GraphQLResolveInfo } from 'graphql';
import { Failure } from '../model/failure.ts';
import { isStorable, type Maybe } from '../model/input.ts';
import { needs, requireRuleOf } from './access/rules.ts';
import { builder, entityParts } from './builder.ts';
import type { Context } from './context.ts';

interface Finder {
  /** The query whose access rule applies. */
  rule: string;
  find(keys: string[], context: Context, info: GraphQLResolveInfo): Maybe<object> | Promise<Maybe<object>>;
  /** Where that is not the type in its id. */
  typeOf?(found: never): string;
}

/** By the type in an `entityId`. */
const finders = new Map<string, Finder>();
/** For ids that users also see in paths and headers, which name no type. */
const plainFinders = new Map<string, Finder>();
const typesFound = new WeakMap<object, string>();

export const Node = builder.interfaceRef<object>('Node').implement({
  description: 'What `node` fetches again by its id. No two objects of any types share one.',
  resolveType: (found) => typesFound.get(found),
  fields: (t) => ({ id: t.id({ description: 'Opaque and unique.' }) }),
});

/** Says how `node` finds a type. The type must implement `Node`, before any interface from which it takes its `id`. */
export function findable(type: string, { isPlain, ...finder }: Finder & { isPlain?: true }): void {
  (isPlain ? plainFinders : finders).set(type, finder);
}

async function findWith(
  type: string,
  finder: Finder,
  keys: string[],
  context: Context,
  info: GraphQLResolveInfo,
): Promise<object | null> {
  requireRuleOf(finder.rule, context, info);
  const found = await finder.find(keys, context, info);
  if (found) typesFound.set(found, finder.typeOf?.(found as never) ?? type);
  return found ?? null;
}

async function find(id: string, context: Context, info: GraphQLResolveInfo): Promise<object | null> {
  const [type = '', ...keys] = entityParts(id);
  const finder = finders.get(type);
  if (finder) return findWith(type, finder, keys, context, info);
  for (const [name, each] of isStorable(id) ? plainFinders : []) {
    const found = await findWith(name, each, [id], context, info).catch((error: unknown) => {
      if (!(error instanceof Failure && error.code === 'FORBIDDEN')) throw error;
    });
    if (found) return found;
  }
  return null;
}

builder.queryField('node', (t) =>
  t.field({
    ...needs('viewer', 'The object with this id, under the rule of the query that lists it; null if there is none.'),
    type: Node,
    nullable: true,
    args: { id: t.arg.id({ required: true, description: 'Its id.' }) },
    resolve: (_root, { id }, context, info) => find(id, context, info),
  }),
);

/** For the id of an entry in a list that runs from the newest back. */
export async function withSequence<Row extends { sequence: number }>(
  key: string | undefined,
  list: (range: { before: number; limit: number }) => Promise<Row[]>,
): Promise<Row | undefined> {
  const rows = /^\d{1,15}$/.test(key ?? '') ? await list({ before: Number(key) + 1, limit: 1 }) : [];
  return rows.find(({ sequence }) => sequence === Number(key));
}
