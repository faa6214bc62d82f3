import type { Item } from '../../port/inventory.ts';

/** A field that is null or left out asks for nothing. */
export type Filter = Readonly<Record<string, unknown>>;

/** By the filter's field. A field without one gives the value that the row's field of that name must have. */
export type Conditions<Row> = Readonly<Record<string, (row: Row, wanted: never) => boolean>>;

/** A count that is unknown meets no condition. */
const COMMON: Conditions<Item> = {
  nameContains: ({ name }, part: string) => name.includes(part),
  search: ({ name }, part: string) => name.toLowerCase().includes(part.trim().toLowerCase()),
  nameStartsWith: ({ name }, start: string) => name.startsWith(start),
  hasConsumers: ({ counters: { consumerCount: count } }, wanted: boolean) =>
    count !== undefined && count > 0n === wanted,
  minMessageCount: ({ counters: { messageCount: count } }, least: bigint) => count !== undefined && count >= least,
};

/** The rows that meet every condition of the filter. */
export function filtered<Row extends Item>(rows: readonly Row[], filter: Filter, own: Conditions<Row> = {}): Row[] {
  const given = Object.entries(filter).filter(([, wanted]) => wanted !== null && wanted !== undefined);
  return rows.filter((row) =>
    given.every(([field, wanted]) => {
      const condition = own[field] ?? COMMON[field];
      return condition ? condition(row, wanted as never) : row[field as keyof Row] === wanted;
    }),
  );
}
