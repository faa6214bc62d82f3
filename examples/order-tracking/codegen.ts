import type { CodegenConfig } from '@graphql-codegen/cli';

/** Paths are from the repository's root. `tapline schema` writes the schema. */
export default {
  schema: 'examples/order-tracking/schema.graphql',
  documents: ['examples/order-tracking/src/*.{ts,tsx}'],
  generates: {
    'examples/order-tracking/src/generated/': {
      preset: 'client',
      presetConfig: { fragmentMasking: false },
      config: {
        strictScalars: true,
        enumsAsTypes: true,
        useTypeImports: true,
        scalars: { Decimal: 'string', TaplineDateTime: 'string', FieldSet: 'string', link__Import: 'unknown' },
      },
    },
  },
} satisfies CodegenConfig;
