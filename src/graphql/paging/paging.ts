import { cursorCodec } from '../../model/cursor.ts';
import { Failure } from '../../model/failure.ts';
import { remember } from '../../model/memo.ts';
import { builder, type Types } from '../builder.ts';

export const DEFAULT_PAGE_SIZE = 100;
export const MAX_PAGE_SIZE = 1000;

interface Edge<Node> {
  /** Most callers want only the last one. */
  cursor(): string;
  node: Node;
}

export interface UncountedPage<Node> {
  edges: Edge<Node>[];
  hasNextPage: boolean;
  hasPreviousPage: boolean;
  /** Where a search started and stopped; without them, the cursors of the first and last edge. */
  startCursor?: string | null;
  endCursor?: string | null;
}

export interface Page<Node> extends UncountedPage<Node> {
  count(): Promise<number>;
}

type NodeRef<Node> = PothosSchemaTypes.ObjectRef<Types, Node> | PothosSchemaTypes.InterfaceRef<Types, Node>;

const PageInfo = builder.objectRef<UncountedPage<unknown>>('PageInfo').implement({
  description: 'Where a page lies in its list.',
  fields: (t) => ({
    hasNextPage: t.exposeBoolean('hasNextPage', { description: 'Whether more follow `endCursor`.' }),
    hasPreviousPage: t.exposeBoolean('hasPreviousPage', { description: 'Whether more may precede the page.' }),
    startCursor: t.string({
      nullable: true,
      description: "The first item's cursor; or where a search with `last` stopped, to be passed as `before`.",
      resolve: (page) => page.startCursor ?? page.edges[0]?.cursor(),
    }),
    endCursor: t.string({
      nullable: true,
      description: 'Pass it as `after` for the next page.',
      resolve: (page) => page.endCursor ?? page.edges.at(-1)?.cursor(),
    }),
  }),
});

const edgeOf = remember((type: NodeRef<never>) =>
  builder.objectRef<Edge<unknown>>(`${type.name}Edge`).implement({
    description: `A \`${type.name}\` with its cursor.`,
    fields: (t) => ({
      cursor: t.string({ description: 'Pass it as `after` to go on from here.', resolve: (edge) => edge.cursor() }),
      node: t.field({ type, description: 'The item.', resolve: ({ node }) => node as never }),
    }),
  }),
);

/** A Relay connection, with `nodes`, for a list whose length is not known. */
export function uncountedConnectionOf<Node, Shape extends UncountedPage<Node>>(
  type: NodeRef<Node>,
  name: string,
  description: string,
): PothosSchemaTypes.ObjectRef<Types, Shape> {
  const EdgeType = edgeOf(type as never);
  return builder.objectRef<UncountedPage<Node>>(name).implement({
    description,
    fields: (t) => ({
      nodes: t.field({
        type: [type],
        description: 'The items.',
        resolve: ({ edges }) => edges.map(({ node }) => node) as never,
      }),
      edges: t.field({ type: [EdgeType], description: 'The items with their cursors.', resolve: ({ edges }) => edges }),
      pageInfo: t.field({ type: PageInfo, description: 'How to go on.', resolve: (page) => page }),
    }),
  }) as never;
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

export function pageSize(given: number | null | undefined, field: 'first' | 'last', maxSize = MAX_PAGE_SIZE): number {
  const size = given ?? DEFAULT_PAGE_SIZE;
  if (size < 0) throw new Failure('INVALID_INPUT', `\`${field}\` must not be negative.`, { field });
  if (size <= maxSize) return size;
  const cursor = field === 'first' ? 'after' : 'before';
  throw new Failure('LIMIT_EXCEEDED', `\`${field}\` may be ${maxSize} at most. Page with \`${cursor}\`.`, { field });
}

export interface PageRequest<Node> {
  first: number | null | undefined;
  after: string | null | undefined;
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
  const edges = nodes.slice(0, size).map((node) => ({ node, cursor: () => codec.encode(keyOf(node)) }));
  return { edges, hasNextPage: nodes.length > size, hasPreviousPage: Boolean(after), count };
}
