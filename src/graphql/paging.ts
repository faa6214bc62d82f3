import { Failure } from '../model/failure.ts';
import { builder, type Types } from './builder.ts';

export const DEFAULT_PAGE_SIZE = 100;
export const MAX_PAGE_SIZE = 1000;

interface Edge<Node> {
  /** Most callers want only the last one. */
  cursor(): string;
  node: Node;
}

export interface Page<Node> {
  edges: Edge<Node>[];
  hasNextPage: boolean;
  hasPreviousPage: boolean;
  count(): Promise<number>;
}

const PageInfo = builder.objectRef<Page<unknown>>('PageInfo').implement({
  description: 'Where a page lies in its list.',
  fields: (t) => ({
    hasNextPage: t.exposeBoolean('hasNextPage', { description: 'Whether more follow `endCursor`.' }),
    hasPreviousPage: t.exposeBoolean('hasPreviousPage', { description: 'Whether the page starts after a cursor.' }),
    startCursor: t.string({
      nullable: true,
      description: "The first item's cursor.",
      resolve: (page) => page.edges[0]?.cursor(),
    }),
    endCursor: t.string({
      nullable: true,
      description: 'Pass it as `after` for the next page.',
      resolve: (page) => page.edges.at(-1)?.cursor(),
    }),
  }),
});

/** A Relay connection, with `nodes`. */
export function connectionOf<Node, Shape extends Page<Node> = Page<Node>>(
  type: PothosSchemaTypes.ObjectRef<Types, Node> | PothosSchemaTypes.InterfaceRef<Types, Node>,
): PothosSchemaTypes.ObjectRef<Types, Shape> {
  const EdgeType = builder.objectRef<Edge<Node>>(`${type.name}Edge`).implement({
    description: `A \`${type.name}\` with its cursor.`,
    fields: (t) => ({
      cursor: t.string({ description: 'Pass it as `after` to go on from here.', resolve: (edge) => edge.cursor() }),
      node: t.field({ type, description: 'The item.', resolve: ({ node }) => node as never }),
    }),
  });
  return builder.objectRef<Page<Node>>(`${type.name}Connection`).implement({
    description: `A page of \`${type.name}\` items.`,
    fields: (t) => ({
      nodes: t.field({
        type: [type],
        description: 'The items.',
        resolve: ({ edges }) => edges.map(({ node }) => node) as never,
      }),
      edges: t.field({ type: [EdgeType], description: 'The items with their cursors.', resolve: ({ edges }) => edges }),
      pageInfo: t.field({ type: PageInfo, description: 'How to go on.', resolve: (page) => page }),
      totalCount: t.int({ description: 'How many items there are on all pages.', resolve: (page) => page.count() }),
    }),
  }) as never;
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

function toCursor(key: string): string {
  return Buffer.from(`page1:${key}`).toString('base64url');
}

function toKey(cursor: string): string {
  const key = Buffer.from(cursor, 'base64url').toString().slice('page1:'.length);
  if (toCursor(key) === cursor && !key.includes('\0')) return key;
  throw new Failure('INVALID_CURSOR', 'This is not a cursor of this list. Pass `pageInfo.endCursor` as it came.');
}

export async function page<Node>(request: PageRequest<Node>): Promise<Page<Node>> {
  const { first, after, maxSize = MAX_PAGE_SIZE, keyOf, fetch, count } = request;
  const size = first ?? DEFAULT_PAGE_SIZE;
  if (size < 0) throw new Failure('INVALID_INPUT', '`first` must not be negative.', { field: 'first' });
  if (size > maxSize) {
    throw new Failure('LIMIT_EXCEEDED', `\`first\` may be ${maxSize} at most. Page with \`after\`.`, {
      field: 'first',
    });
  }
  const nodes = await fetch(after ? toKey(after) : undefined, size + 1);
  const edges = nodes.slice(0, size).map((node) => ({ node, cursor: () => toCursor(keyOf(node)) }));
  return { edges, hasNextPage: nodes.length > size, hasPreviousPage: Boolean(after), count };
}
