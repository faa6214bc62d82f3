import type { FieldRef, InputFieldMap, ObjectFieldBuilder } from '@pothos/core';
import type { GraphQLResolveInfo } from 'graphql';
import { invalid, type Maybe } from '../../model/input.ts';
import { DEFAULT_PAGE_SIZE } from '../../model/paging.ts';
import type { Item, Listing } from '../../port/inventory.ts';
import { type Conditions, type Filter, filtered } from '../../queues/listing/filters.ts';
import { keyIn, sortedAfter } from '../../queues/listing/order.ts';
import { following, type Live, type OnBroker } from '../brokers/live.ts';
import { builder, describedEnum, type InputFields, type Types } from '../builder.ts';
import type { Context } from '../context.ts';
import { connectionOf, type Page, type PageArguments, page } from './paging.ts';

/** A broker gives its whole list for each page, so large pages are the cheap ones. */
const MAX_LISTING_SIZE = 10_000;

export const UNREAD_NODES =
  'Nodes that may be active and could not be read in full. Unless it is empty, objects may be missing and counters too low.';

const SortDirection = describedEnum('SortDirection', 'Which way a list is sorted.', {
  ASC: 'The least first.',
  DESC: 'The greatest first.',
});

interface ListingArguments extends PageArguments {
  filter?: Maybe<Filter>;
  skip?: Maybe<number>;
  sortBy: string;
  direction: 'ASC' | 'DESC';
}

export interface ListingOptions<One> {
  /** Names the list in its cursors. */
  kind: string;
  /** By name, with their descriptions. */
  counters?: Readonly<Record<string, string>>;
  filters?(t: InputFields): InputFieldMap;
  conditions?: Conditions<One>;
}

export type ListingField<One> = <Parent extends OnBroker>(
  t: ObjectFieldBuilder<Types, Parent>,
  description: string,
  read: (
    parent: Parent,
    live: Live,
    context: Context,
    info: GraphQLResolveInfo,
    filter: Filter,
  ) => Promise<Listing<One>>,
) => FieldRef<Types, unknown>;

/** Declares the connection, filter and sort of one kind of object. The result makes a field that lists it. */
export function listingOf<One extends Item>(
  type: PothosSchemaTypes.ObjectRef<Types, One>,
  { kind, counters = {}, filters, conditions }: ListingOptions<NoInfer<One>>,
): ListingField<One> {
  const Connection = connectionOf<One, Page<One> & { unreadNodes: string[] }>(type);
  builder.objectField(Connection, 'unreadNodes', (t) =>
    t.stringList({ description: UNREAD_NODES, resolve: ({ unreadNodes }) => unreadNodes }),
  );

  const FilterType = builder.inputRef<object>(`${type.name}Filter`).implement({
    description: `Narrows a list of \`${type.name}\` items to those that meet every condition given.`,
    fields: (t) => ({
      nameContains: t.string({ description: 'Part of the name. Case counts, and no character is a wildcard.' }),
      search: t.string({ description: 'Part of the name, as a person types it: case and outer spaces do not count.' }),
      nameStartsWith: t.string({ description: 'The start of the name.' }),
      ...filters?.(t),
    }),
  });

  const counterAt = new Map(Object.keys(counters).map((key) => [key.replace(/[A-Z]/g, '_$&').toUpperCase(), key]));
  const Sort = describedEnum<string>(`${type.name}Sort`, `What a list of \`${type.name}\` items is sorted by.`, {
    NAME: 'The name, by UTF-16 code unit.',
    ...Object.fromEntries([...counterAt].map(([value, key]) => [value, `\`${key}\`, then the name.`])),
  });

  async function pageOf(rows: One[], args: ListingArguments): Promise<Page<One>> {
    const order = { list: kind, counter: counterAt.get(args.sortBy) ?? null, isDescending: args.direction === 'DESC' };
    const passing = args.filter ? filtered(rows, args.filter, conditions) : rows;
    const skip = args.skip ?? 0;
    if (skip < 0) throw invalid('skip', 'must not be negative');
    const found = await page<One>({
      ...args,
      maxSize: MAX_LISTING_SIZE,
      keyOf: (row) => keyIn(order, row),
      fetch: async (afterKey, limit) => sortedAfter(order, passing, afterKey).slice(skip, skip + limit),
      count: async () => passing.length,
    });
    return skip > 0 ? { ...found, pageInfo: { ...found.pageInfo, hasPreviousPage: true } } : found;
  }

  return (t, description, read) =>
    t.field({
      type: Connection,
      extensions: { isMetered: true },
      nullable: true,
      description: `${description} Null, with an error, if no active node can be read.`,
      args: {
        filter: t.arg({ type: FilterType, description: 'Only those that meet it.' }),
        sortBy: t.arg({ type: Sort, required: true, defaultValue: 'NAME', description: 'What to sort by.' }),
        direction: t.arg({ type: SortDirection, required: true, defaultValue: 'ASC', description: 'Which way.' }),
        first: t.arg.int({ description: `How many: ${DEFAULT_PAGE_SIZE} unless given, ${MAX_LISTING_SIZE} at most.` }),
        after: t.arg.string({ description: "The last page's `endCursor`, under the same sort." }),
        skip: t.arg.int({ description: 'How many to pass over first, to reach a page by its number.' }),
      },
      resolve: following(async (parent: Parameters<typeof read>[0], args: ListingArguments, live, context, info) => {
        const { rows, unreadNodes } = await read(parent, live, context, info, args.filter ?? {});
        if (!live.spend('searched', rows.length)) return null;
        const found = await pageOf(rows, args);
        return live.spend('returned', found.edges.length) ? { ...found, unreadNodes } : null;
      }) as never,
    });
}
