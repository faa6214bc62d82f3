import type { JSX } from 'preact';
import { refreshQueries } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BothWaysFragment } from '../generated/graphql.ts';
import { type Params, setParams } from '../routes.ts';
import { NOWHERE } from './search.ts';

graphql(`fragment BothWays on PageInfo { hasPreviousPage hasNextPage startCursor endCursor }`);

export const turnTo = (place: Params): void => setParams({ ...NOWHERE, ...place });

/** Where the pages beside this one are, if there are any. `after` is the cursor that it was read from. */
export function neighboursOf(page: BothWaysFragment | undefined, after?: string): { older?: Params; newer?: Params } {
  const { hasPreviousPage, hasNextPage, startCursor, endCursor } = page ?? {};
  // An empty page has no start. If it has not moved either, it lies at the head, and `before` would skip an entry.
  const before = startCursor ?? (endCursor === after ? undefined : endCursor);
  return {
    older: hasPreviousPage ? (before ? { before } : { edge: 'newest' }) : undefined,
    newer: hasNextPage && endCursor ? { after: endCursor } : undefined,
  };
}

export function Pager({ older, newer }: ReturnType<typeof neighboursOf>): JSX.Element {
  // Not `disabled`, which would take the focus away at the last page.
  const step = (name: string, place: Params | undefined): JSX.Element => (
    <button type="button" aria-disabled={!place} onClick={() => place && turnTo(place)}>
      {name}
    </button>
  );
  function toNewest(): void {
    turnTo({ edge: 'newest' });
    // The page may be there already, while more has been stored.
    refreshQueries();
  }
  return (
    <nav class="row history-pager" aria-label="Pages">
      {step('Oldest', { edge: 'oldest' })}
      {step('Older', older)}
      {step('Newer', newer)}
      <button type="button" onClick={toNewest}>
        Newest
      </button>
    </nav>
  );
}
