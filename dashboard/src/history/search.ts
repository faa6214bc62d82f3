import type { MessageFilter } from '../generated/graphql.ts';
import type { Params } from '../routes.ts';
import type { Query } from '../tail/query.ts';

export const PAGE_SIZE = 50;

/** Drops all that the address says of a place in the history. */
export const NOWHERE: Params = { before: '', after: '', edge: '', around: '', open: '' };
export const NO_SEARCH: Params = { q: '', from: '', to: '', messageId: '', correlationId: '' };

export function filterOf(params: Params, query: Query | undefined): MessageFilter | undefined {
  const { from: capturedFrom, to: capturedBefore, messageId, correlationId } = params;
  const given = Object.entries({ capturedFrom, capturedBefore, messageId, correlationId }).filter(([, part]) => part);
  return query || given.length > 0 ? { ...query?.filter, ...Object.fromEntries(given) } : undefined;
}

/** A search from a time starts there, and any other at the newest. */
export function pagingOf({ before, after, edge, from }: Params): {
  first?: number;
  after?: string;
  last?: number;
  before?: string;
} {
  if (after) return { first: PAGE_SIZE, after };
  if (before) return { last: PAGE_SIZE, before };
  return edge === 'oldest' || (from && !edge) ? { first: PAGE_SIZE } : { last: PAGE_SIZE };
}
