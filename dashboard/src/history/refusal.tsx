import type { JSX } from 'preact';
import type { Problem } from '../api/client.ts';
import { isOutage } from '../api/use-query.ts';
import { Prose } from '../ui/prose.tsx';
import { Notice } from '../ui/states.tsx';
import { turnTo } from './pager.tsx';
import { NO_SEARCH } from './search.ts';

/** Why a page could not be read, with a way on. */
export function Refusal({ problem }: { problem: Problem }): JSX.Element {
  const isCursor = problem.code === 'INVALID_CURSOR';
  return (
    <Notice tone="bad">
      {isCursor ? "The address names a place that this tap's history does not have." : <Prose text={problem.message} />}{' '}
      {isOutage(problem) ? (
        'The page will try again.'
      ) : (
        <button type="button" onClick={() => turnTo(isCursor ? { edge: 'newest' } : NO_SEARCH)}>
          {isCursor ? 'Start from the newest' : 'Clear the search'}
        </button>
      )}
    </Notice>
  );
}
