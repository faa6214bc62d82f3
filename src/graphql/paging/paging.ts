import type { ArgBuilder } from '@pothos/core';
import type { PageInfoShape } from '@pothos/plugin-relay';
import { cursorCodec } from '../../model/cursor.ts';
import type { Maybe } from '../../model/input.ts';
import { remember } from '../../model/memo.ts';
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, pageSize } from '../../model/paging.ts';
import { builder, type Types } from '../builder.ts';

export const HOW_MANY = `How many: ${DEFAULT_PAGE_SIZE} unless given, ${MAX_PAGE_SIZE} at most.`;

export interface PageArguments {
  first?: Maybe<number>;
  after?: Maybe<string>;
}

export function forwardArguments(arg: ArgBuilder<Types>) {
  return {
    first: arg.int({ description: HOW_MANY }),
    after: arg.string({ description: "The last page's `endCursor`." }),
  };
}

export interface UncountedPage<Node> {
  edges: { cursor: string; node: Node }[];
  pageInfo: PageInfoShape;
}

export interface Page<Node> extends UncountedPage<Node> {
  count(): Promise<number>;
}

type NodeRef<Node> = PothosSchemaTypes.ObjectRef<Types, Node> | PothosSchemaTypes.InterfaceRef<Types, Node>;

/** Two connections of one type share their edge. */
const edgeOf = remember((type: NodeRef<never>) =>
  builder.edgeObject({ type, name: `${type.name}Edge`, description: `A \`${type.name}\` with its cursor.` }),
);

/** A Relay connection, with `nodes`, for a list whose length is not known. */
export function uncountedConnectionOf<Node, Shape extends UncountedPage<Node>>(
  type: NodeRef<Node>,
  name: string,
  description: string,
): PothosSchemaTypes.ObjectRef<Types, Shape> {
  return builder.connectionObject({ type, name, description }, edgeOf(type as never)) as never;
}

/** A Relay connection, with `nodes` and `totalCount`. */
export function connectionOf<Node, Shape extends Page<Node> = Page<Node>>(
  type: NodeRef<Node>,
): PothosSchemaTypes.ObjectRef<Types, Shape> {
  const { name } = type;
  const connection = uncountedConnectionOf<Node, Page<Node>>(type, `${name}Connection`, `A page of \`${name}\` items.`);
  builder.objectField(connection, 'totalCount', (t) =>
    t.int({ description: 'How many items there are on all pages.', resolve: (page) => page.count() }),
  );
  return connection as never;
}

/** The cursors of `info` say where a search started and stopped; without them, those of the first and last node do. */
export function pageOfNodes<Node>(
  nodes: readonly Node[],
  cursorOf: (node: Node, index: number) => string,
  info: PageInfoShape,
): UncountedPage<Node> {
  const edges = nodes.map((node, index) => ({
    node,
    // Most callers want only the last one.
    get cursor() {
      return cursorOf(node, index);
    },
  }));
  const [startCursor, endCursor] = [info.startCursor ?? edges[0]?.cursor, info.endCursor ?? edges.at(-1)?.cursor];
  return { edges, pageInfo: { ...info, startCursor, endCursor } };
}

interface PageRequest<Node> extends PageArguments {
  maxSize?: number;
  /** The text by which the list is sorted. */
  keyOf(node: Node): string;
  fetch(afterKey: string | undefined, limit: number): Promise<Node[]>;
  count(): Promise<number>;
}

export const NOT_OF_THIS_LIST = 'This is not a cursor of this list. Pass `pageInfo.endCursor` as it came.';

/** The key of the last item. The store cannot take NUL. */
const codec = cursorCodec('page1', [/[^\0]*/], NOT_OF_THIS_LIST);

export async function page<Node>(request: PageRequest<Node>): Promise<Page<Node>> {
  const { first, after, maxSize, keyOf, fetch, count } = request;
  const size = pageSize(first, 'first', maxSize);
  const nodes = await fetch(after ? codec.decode(after)[0] : undefined, size + 1);
  const info = { hasNextPage: nodes.length > size, hasPreviousPage: Boolean(after) };
  return { ...pageOfNodes(nodes.slice(0, size), (node) => codec.encode(keyOf(node)), info), count };
}
