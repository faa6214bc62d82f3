import type { ArgBuilder } from '@pothos/core';
import { Failure } from '../../model/failure.ts';
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from '../../model/paging.ts';
import type { Newest } from '../../store/pages.ts';
import type { Types } from '../builder.ts';
import { NOT_OF_THIS_LIST, type Page, type PageArguments, page } from './paging.ts';

/** For a document's objects. Each page of a plan costs a reading of the broker, so one may be long. */
export const MAX_OBJECTS = 10_000;

export function pageArguments(t: { arg: ArgBuilder<Types> }, maxSize = MAX_PAGE_SIZE) {
  return {
    first: t.arg.int({ description: `How many, up to ${maxSize}; ${DEFAULT_PAGE_SIZE} unless given.` }),
    after: t.arg.string({ description: "The last page's `pageInfo.endCursor`." }),
  };
}

export function numberIn(key: string | undefined): number | undefined {
  if (key === undefined) return undefined;
  if (/^\d{1,15}$/.test(key)) return Number(key);
  throw new Failure('INVALID_CURSOR', NOT_OF_THIS_LIST);
}

export function newestFirst<Node extends { sequence: number }>(
  args: PageArguments,
  list: (range: Newest) => Promise<Node[]>,
  count: () => Promise<number>,
): Promise<Page<Node>> {
  const fetch = (key: string | undefined, limit: number) => list({ before: numberIn(key), limit });
  return page({ ...args, keyOf: ({ sequence }) => String(sequence), fetch, count });
}

/** A page of a list in memory. `version` names the list, so that no cursor is carried over to one that has changed. */
export function pageOfList<Item extends object>(
  args: PageArguments,
  version: string,
  items: readonly Item[],
  isWanted: (item: Item) => boolean = () => true,
): Promise<Page<Item & { position: number }>> {
  const wanted = items.flatMap((item, position) => (isWanted(item) ? [position] : []));
  const prefix = `${version}:`;
  return page({
    ...args,
    maxSize: MAX_OBJECTS,
    keyOf: ({ position }) => prefix + position,
    count: async () => wanted.length,
    async fetch(key, limit) {
      if (key?.startsWith(prefix) === false) {
        throw new Failure('INVALID_CURSOR', 'The cursor is of another list, or this one has changed. Start again.');
      }
      const last = numberIn(key?.slice(prefix.length)) ?? -1;
      const positions = wanted.filter((position) => position > last).slice(0, limit);
      return positions.map((position) => ({ ...(items[position] as Item), position }));
    },
  });
}
