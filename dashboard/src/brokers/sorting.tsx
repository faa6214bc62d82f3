import type { JSX } from 'preact';
import type { SortDirection } from '../generated/graphql.ts';
import { setParams } from '../routes.ts';

/** By its name in the address. Brokers of both kinds sort by these. */
export const COLUMNS = {
  name: { title: 'Queue', sortBy: 'NAME', class: undefined },
  messages: { title: 'Messages', sortBy: 'MESSAGE_COUNT', class: 'number' },
  delivering: { title: 'Delivering', sortBy: 'DELIVERING_COUNT', class: 'number optional' },
  consumers: { title: 'Consumers', sortBy: 'CONSUMER_COUNT', class: 'number' },
} as const;

type Column = keyof typeof COLUMNS;

export interface Sorting {
  column: Column;
  direction: SortDirection;
}

/** Deepest first, unless the address says otherwise. */
export function sortingOf(sort = '', order = ''): Sorting {
  const column = Object.hasOwn(COLUMNS, sort) ? (sort as Column) : 'messages';
  const isAscending = order ? order === 'asc' : column === 'name';
  return { column, direction: isAscending ? 'ASC' : 'DESC' };
}

/** Without `sorting`, it is only a heading. */
export function Heading({ column, sorting }: { column: Column; sorting?: Sorting }): JSX.Element {
  const { title, class: className } = COLUMNS[column];
  const direction = sorting?.column === column ? sorting.direction : undefined;
  const order = direction && (direction === 'ASC' ? 'desc' : 'asc');
  return (
    <th class={className} aria-sort={direction && (direction === 'ASC' ? 'ascending' : 'descending')}>
      {sorting ? (
        <button type="button" onClick={() => setParams({ sort: column, order, page: undefined })}>
          {title}
        </button>
      ) : (
        title
      )}
    </th>
  );
}
