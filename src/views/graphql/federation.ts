import { type GraphQLSchema, Kind, parse, print, printSchema, visit } from 'graphql';
import { remember } from '../../model/memo.ts';
import { ViewMessage } from '../items.ts';
import { type Builder, messageTypeName } from './builder.ts';
import { entitiesFor } from './entities.ts';
import { addScalar } from './payloads.ts';

/** Subscriptions need 2.4. The definitions make it plain SDL as well, for code generators. */
const LINK = `@link(url: "https://specs.apollo.dev/federation/v2.4", import: ["@key", "@shareable", "FieldSet"])`;
const DEFINITIONS = `
  directive @link(url: String, as: String, for: link__Purpose, import: [link__Import]) repeatable on SCHEMA
  directive @key(fields: FieldSet!, resolvable: Boolean = true) repeatable on OBJECT | INTERFACE
  directive @shareable repeatable on OBJECT | FIELD_DEFINITION
  scalar FieldSet
  scalar link__Import
  enum link__Purpose { SECURITY EXECUTION }`;

/** The schema with its federation directives. A subgraph leaves out `node`, which only one service of a supergraph can have. */
export function printViews(schema: GraphQLSchema, { isSubgraph }: { isSubgraph: boolean }): string {
  const roots = `query: Query ${schema.getSubscriptionType() ? 'subscription: Subscription' : ''}`;
  const document = visit(parse(`schema ${LINK} { ${roots} } ${DEFINITIONS} ${printSchema(schema)}`), {
    leave(node) {
      if (!node.kind.endsWith('TypeDefinition') || !('name' in node) || !node.name) return;
      const name = node.name.value;
      if (name.startsWith('_')) return null;
      if (node.kind !== Kind.OBJECT_TYPE_DEFINITION) return;
      const isKept = (field: string): boolean =>
        name !== 'Query' || !(field.startsWith('_') || (isSubgraph && field === 'node'));
      const spelled = (schema.getType(name)?.extensions.directives ?? []) as string[];
      const [{ directives }] = parse(`type T ${spelled.join(' ')}`).definitions as [typeof node];
      return { ...node, directives, fields: node.fields?.filter((field) => isKept(field.name.value)) };
    },
  });
  return `${print(document)}\n`;
}

/** The two fields by which a gateway uses a subgraph. */
export function addFederation(builder: Builder, messages: unknown[], keyed: unknown[]): void {
  const sdlOf = remember((schema: GraphQLSchema) => printViews(schema, { isSubgraph: true }));
  const Service = builder.objectRef<GraphQLSchema>('_Service').implement({
    description: 'This subgraph.',
    fields: (t) => ({ sdl: t.string({ description: 'Its schema.', resolve: sdlOf }) }),
  });
  const Entity = builder.unionType('_Entity', {
    description: 'What a federation gateway can fetch by its key.',
    types: [...messages, ...keyed] as (typeof Service)[],
    resolveType: (value: object) =>
      value instanceof ViewMessage ? messageTypeName(value.source.view) : (value as { __typename: string }).__typename,
  });
  const Any = addScalar(builder, { name: '_Any', readAs: 'JSON' }) as 'String';
  builder.queryFields((t) => ({
    _service: t.field({
      type: Service,
      description: 'For federation gateways.',
      resolve: (_root, _args, _context, { schema }) => schema,
    }),
    _entities: t.field({
      type: [Entity],
      nullable: { list: false, items: true },
      description: 'For federation gateways. A payload is that of your newest message with its key.',
      args: { representations: t.arg({ type: [Any], required: true, description: 'Their types and keys.' }) },
      resolve: (_root, { representations }, context, info) => entitiesFor(representations, context, info) as never,
    }),
  }));
}
