import type { GraphQLResolveInfo } from 'graphql';
import { Failure } from '../../model/failure.ts';
import { oncePerRequest } from '../access/scope.ts';
import type { Context } from '../context.ts';

/** A walk of an Artemis queue holds a lock that the whole broker's management shares. */
const MAX_WALKS = 20;

const walksOf = oncePerRequest((_key: null) => ({ count: 0 }));

/** Call before a query reads through a queue or a replay's range. */
export function countWalk(context: Context, info: GraphQLResolveInfo): void {
  if (++walksOf(null, context, info).count <= MAX_WALKS) return;
  const message = `A request may browse, or plan a retry, move, purge or replay, ${MAX_WALKS} times at most.`;
  throw new Failure('LIMIT_EXCEEDED', message);
}
