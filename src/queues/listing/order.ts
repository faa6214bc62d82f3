import { Failure } from '../../model/failure.ts';
import type { Item } from '../../port/inventory.ts';

/** What a list is sorted by. A cursor holds all of it, so it serves no other list or sort. */
export interface Order {
  list: string;
  /** Null for the name, which also breaks ties. */
  counter: string | null;
  isDescending: boolean;
}

/** `key` stands in for a name that is not unique in its list. */
type Sortable = Item & { key?: string };

interface SortKey {
  name: string;
  count: bigint;
}

/** A count that is unknown is less than any other. */
function sortKeyOf({ counter }: Order, { name, key, counters }: Sortable): SortKey {
  return { name: key ?? name, count: counter === null ? 0n : (counters[counter] ?? -1n) };
}

function compare({ isDescending }: Order, one: SortKey, other: SortKey): number {
  if (one.count === other.count && one.name === other.name) return 0;
  const isLess = one.count === other.count ? one.name < other.name : one.count < other.count;
  return isLess === isDescending ? 1 : -1;
}

function spell({ list, counter, isDescending }: Order, { count, name }: SortKey): string {
  return JSON.stringify([list, counter, isDescending, String(count), name]);
}

/** A row's place as text. It holds values and no position, so it outlasts the row and any change before it. */
export function keyIn(order: Order, row: Item): string {
  return spell(order, sortKeyOf(order, row));
}

function parseSortKey(order: Order, key: string): SortKey {
  try {
    const [, , , count, name] = JSON.parse(key);
    const place = { count: BigInt(count), name: String(name) };
    if (spell(order, place) === key) return place;
  } catch {
    // Refused below, like any other key that is not ours.
  }
  throw new Failure(
    'INVALID_CURSOR',
    'This cursor is of another list or sort. Keep `sortBy` and `direction` while you page, or start again.',
    { field: 'after' },
  );
}

/** The rows that follow a key, in order. */
export function sortedAfter<Row extends Item>(order: Order, rows: readonly Row[], afterKey: string | undefined): Row[] {
  const start = afterKey === undefined ? null : parseSortKey(order, afterKey);
  return rows
    .map((row) => ({ row, place: sortKeyOf(order, row) }))
    .filter(({ place }) => !start || compare(order, place, start) > 0)
    .sort((one, other) => compare(order, one.place, other.place))
    .map(({ row }) => row);
}
