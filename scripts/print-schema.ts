import { type GraphQLSchema, printSchema } from 'graphql';

/** graphql-js takes `@oneOf` for built in, and tools that follow an older specification do not. */
export const printWhole = (schema: GraphQLSchema): string =>
  `directive @oneOf on INPUT_OBJECT\n\n${printSchema(schema)}\n`;
