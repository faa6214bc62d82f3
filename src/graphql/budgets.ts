import type { GraphQLResolveInfo } from 'graphql';
import { Budget } from '../model/budget.ts';
import type { Context } from './context.ts';
import { oncePerRequest } from './once.ts';

// Links run in circles and aliases repeat fields, so a short query could otherwise ask for any amount of work.

export const MAX_RETURNED = 50_000;
/** A walk through a queue may hold a lock that the whole broker's management shares. */
const MAX_WALKS = 20;

/** Gives each request a budget of its own. */
export function requestBudget(limit: number, refusal: string): (context: Context, info: GraphQLResolveInfo) => Budget {
  const budgetOf = oncePerRequest((_key: null) => new Budget(limit, refusal));
  return (context, info) => budgetOf(null, context, info);
}

/**
 * For fields that answer null once the budget is spent. Only the call that crosses the limit throws: an error for each
 * of the thousands of fields that are still waiting would cost more than their answers.
 */
export function nullingBudget(limit: number, excess: string): ReturnType<typeof requestBudget> {
  return requestBudget(
    limit,
    `The request ${excess}. This field, and every link or list not yet answered, is null. Ask for smaller pages or fewer nested links.`,
  );
}

/** Spend one before a query reads through a queue or a replay's range. */
export const walksOf = requestBudget(
  MAX_WALKS,
  `A request may browse, or plan a retry, move, purge or replay, ${MAX_WALKS} times at most.`,
);
