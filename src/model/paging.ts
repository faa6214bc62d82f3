import { Failure } from './failure.ts';
import type { Maybe } from './input.ts';

export const DEFAULT_PAGE_SIZE = 100;
export const MAX_PAGE_SIZE = 1000;

export interface PagingArguments {
  first?: Maybe<number>;
  after?: Maybe<string>;
  last?: Maybe<number>;
  before?: Maybe<string>;
}

export interface Paging {
  /** Cursors. Neither includes the entry that it names. */
  after: string | null;
  before: string | null;
  isBackward: boolean;
  size: number;
}

export const PAGING_DESCRIPTIONS = {
  first: `How many, from the oldest on: ${DEFAULT_PAGE_SIZE} unless given, ${MAX_PAGE_SIZE} at most.`,
  after: 'Only what follows this cursor, which may come from a page or a stream.',
  last: 'How many, from the newest back. The page is still oldest first.',
  before: 'Only what precedes the entry with this cursor. Alone, it implies `last`.',
};

export function pageSize(given: Maybe<number>, field: 'first' | 'last', maxSize = MAX_PAGE_SIZE): number {
  const size = given ?? DEFAULT_PAGE_SIZE;
  if (size < 0) throw new Failure('INVALID_INPUT', `\`${field}\` must not be negative.`, { field });
  if (size <= maxSize) return size;
  const cursor = field === 'first' ? 'after' : 'before';
  throw new Failure('LIMIT_EXCEEDED', `\`${field}\` may be ${maxSize} at most. Page with \`${cursor}\`.`, { field });
}

export function pagingFrom({ first, after, last, before }: PagingArguments): Paging {
  if (typeof first === 'number' && typeof last === 'number') {
    throw new Failure('INVALID_INPUT', 'Give `first` or `last`, not both.', { field: 'last' });
  }
  const isBackward = typeof last === 'number' || (typeof first !== 'number' && !after && Boolean(before));
  const size = isBackward ? pageSize(last, 'last') : pageSize(first, 'first');
  return { after: after ?? null, before: before ?? null, isBackward, size };
}
