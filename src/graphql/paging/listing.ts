import type { FieldRef, InputFieldBuilder, InputFieldMap, ObjectFieldBuilder } from '@pothos/core';
import type { GraphQLResolveInfo } from 'graphql';
import type { Item, Listing } from '../../port/inventory.ts';
import { keyIn, type Order, sortedAfter } from '../../queues/listing/order.ts';
import { following, type Live } from '../brokers/live.ts';
import { builder, describedEnum, type Types } from '../builder.ts';
import type { Context } from '../context.ts';
import { connectionOf, DEFAULT_PAGE_SIZE, type Page, page } from './paging.ts';

/** A broker gives its whole list for each page, so large pages are the cheap ones. */
const MAX_LISTING_SIZE = 10_000;

export const UNREAD_NODES =
  'Nodes that may be active and could not be read in full. Unless it is empty, objects may be missing and counters too low.';

const SortDirection = describedEnum('SortDirection', 'Which way a list is sorted.', {
  ASC: 'The least first.',
  DESC: 'The greatest first.',
});

type ListingPage<Node> = Page<Node> & { unreadNodes: string[] };

interface ListingArgs<Filter> {
  filter?: Filter | null | undefined;
  sortBy: string;
  direction: 'ASC' | 'DESC';
  first?: number | null | undefined;
  after?: string | null | undefined;
}

async function pageOf<One extends Item, Filter>(
  { rows, unreadNodes }: Listing<One>,
  order: Order,
  passes: (filter: Filter, row: One) => boolean,
  { filter, first, after }: ListingArgs<Filter>,
  { spend }: Live,
): Promise<ListingPage<One> | null> {
  if (!spend('searched', rows.length)) return null;
  const passing = filter ? rows.filter((row) => passes(filter, row)) : rows;
  const found = await page<One>({
    first,
    after,
    maxSize: MAX_LISTING_SIZE,
    keyOf: (row) => keyIn(order, row),
    fetch: async (afterKey, limit) => sortedAfter(order, passing, afterKey).slice(0, limit),
    count: async () => passing.length,
  });
  return spend('returned', found.edges.length) ? { ...found, unreadNodes } : null;
}

export interface ListingOptions<Kind extends string> {
  kind: Kind;
  type: { name: string };
  /** By name, with their descriptions. */
  counters: Readonly<Record<string, string>>;
  filters?(t: InputFieldBuilder<Types, 'InputObject'>): InputFieldMap;
}

export type ListingField<One, Filter> = <Parent extends { broker: string } | { name: string }>(
  t: ObjectFieldBuilder<Types, Parent>,
  description: string,
  read: (
    parent: Parent,
    live: Live,
    context: Context,
    info: GraphQLResolveInfo,
    filter: Filter | null,
  ) => Promise<Listing<One>>,
) => FieldRef<Types, unknown>;

/** Declares the connection, filter and sort of one kind of object. The result makes a field that lists it. */
export function listingOf<One extends Item, Conditions>(
  options: ListingOptions<string>,
  passes: (filter: Conditions, row: One) => boolean,
): ListingField<One, Conditions> {
  const { kind, type, counters, filters } = options;
  const Connection = connectionOf<One, ListingPage<One>>(type as never);
  builder.objectField(Connection, 'unreadNodes', (t) =>
    t.stringList({ description: UNREAD_NODES, resolve: ({ unreadNodes }) => unreadNodes }),
  );

  const Filter = builder.inputRef<object>(`${type.name}Filter`).implement({
    description: `Narrows a list of \`${type.name}\` items to those that meet every condition given.`,
    fields: (t) => ({
      nameContains: t.string({ description: 'Part of the name. Case counts, and no character is a wildcard.' }),
      nameStartsWith: t.string({ description: 'The start of the name.' }),
      ...filters?.(t),
    }),
  });

  const counterAt = new Map(Object.keys(counters).map((key) => [key.replace(/[A-Z]/g, '_$&').toUpperCase(), key]));
  const Sort = describedEnum<string>(`${type.name}Sort`, `What a list of \`${type.name}\` items is sorted by.`, {
    NAME: 'The name, by UTF-16 code unit.',
    ...Object.fromEntries([...counterAt].map(([value, key]) => [value, `\`${key}\`, then the name.`])),
  });

  return (t, description, read) =>
    t.field({
      type: Connection,
      extensions: { isMetered: true },
      nullable: true,
      description: `${description} Null, with an error, if no active node can be read.`,
      args: {
        filter: t.arg({ type: Filter, description: 'Only those that meet it.' }),
        sortBy: t.arg({ type: Sort, required: true, defaultValue: 'NAME', description: 'What to sort by.' }),
        direction: t.arg({ type: SortDirection, required: true, defaultValue: 'ASC', description: 'Which way.' }),
        first: t.arg.int({ description: `How many: ${DEFAULT_PAGE_SIZE} unless given, ${MAX_LISTING_SIZE} at most.` }),
        after: t.arg.string({ description: "The last page's `endCursor`, under the same sort." }),
      },
      resolve: following(
        async (parent: Parameters<typeof read>[0], args: ListingArgs<Conditions>, live, context, info) => {
          const order = {
            list: kind,
            counter: counterAt.get(args.sortBy) ?? null,
            isDescending: args.direction === 'DESC',
          };
          return pageOf(await read(parent, live, context, info, args.filter ?? null), order, passes, args, live);
        },
      ) as never,
    });
}
