import type { GraphQLSchema } from 'graphql';

export function recordStreams(schema: GraphQLSchema): GraphQLSchema {
  return schema;
}
