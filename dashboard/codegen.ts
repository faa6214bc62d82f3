import type { CodegenConfig } from '@graphql-codegen/cli';

/** Paths are from the repository's root. */
const config: CodegenConfig = {
  schema: 'schema/schema.graphql',
  documents: ['dashboard/src/**/*.{ts,tsx}', '!dashboard/src/generated/**'],
  generates: {
    'dashboard/src/generated/': {
      preset: 'client',
      presetConfig: { fragmentMasking: false },
      config: {
        // Documents stay text, so the page needs no GraphQL parser or printer.
        documentMode: 'string',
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
