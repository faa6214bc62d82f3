import type { CodegenConfig } from '@graphql-codegen/cli';

/** What a client team would write. It sees the published schema and nothing of the gateway's source. */
const config: CodegenConfig = {
  schema: 'schema/schema.graphql',
  documents: 'test/contract/operations.graphql',
  importExtension: '.js',
  generates: {
    'test/contract/generated/': {
      preset: 'client',
      config: {
        strictScalars: true,
        enumsAsTypes: true,
        useTypeImports: true,
        scalars: {
          BigInt: { input: 'string | number', output: 'string' },
          DateTime: 'string',
          Duration: 'string',
          JSON: 'unknown',
        },
      },
    },
  },
};

export default config;
