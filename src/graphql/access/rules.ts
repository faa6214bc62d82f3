import type { GraphQLField, GraphQLFieldResolver, GraphQLResolveInfo, GraphQLSchema } from 'graphql';
import { requireRole } from '../../access/roles.ts';
import { Failure } from '../../model/failure.ts';
import { ROLES, type Role } from '../../model/principal.ts';
import type { Context } from '../context.ts';
import { narrow, OPEN_TO_NARROWED } from './narrowing.ts';

type Resolver = GraphQLFieldResolver<unknown, Context>;

/** The options that give a root field its rule, and say so in its description. */
export function needs(
  role: Role,
  description: string,
  extensions: object = {},
): { description: string; extensions: { role: Role } } {
  return { description: `${description}\n\nNeeds the role \`${role}\`.`, extensions: { ...extensions, role } };
}

function check(role: Role, root: string | undefined, name: string, context: Context): void {
  requireRole(context.principal, role);
  if (!context.principal.narrowing) return;
  if (!OPEN_TO_NARROWED.has(`${root}.${name}`))
    throw new Failure('FORBIDDEN', `\`${name}\` needs a grant that is not narrowed.`);
  narrow(context);
}

/** Throws unless the caller may use that query. */
export function requireRuleOf(query: string, context: Context, { schema }: GraphQLResolveInfo): void {
  check(schema.getQueryType()?.getFields()[query]?.extensions.role as Role, 'Query', query, context);
}

function guarded(role: Role, resolve: Resolver): Resolver {
  return (source, args, context, info) => {
    check(role, info.parentType.name, info.fieldName, context);
    return resolve(source, args, context, info);
  };
}

/** Puts each root field behind its role and the caller's narrowing; a stream is refused before it starts. A field with no rule stops the start. */
export function enforceRules(schema: GraphQLSchema): GraphQLSchema {
  for (const root of [schema.getQueryType(), schema.getMutationType(), schema.getSubscriptionType()]) {
    for (const field of Object.values<GraphQLField<unknown, Context>>(root?.getFields() ?? {})) {
      const role = ROLES.find((each) => each === field.extensions.role);
      if (!role) throw new Error(`${root?.name}.${field.name} has no access rule.`);
      if (field.subscribe) field.subscribe = guarded(role, field.subscribe);
      if (field.resolve) field.resolve = guarded(role, field.resolve);
    }
  }
  return schema;
}
