import { MAX_MASKED } from '../../message/mask/spec.ts';
import type { Mask, TapSpec } from '../../model/tap.ts';
import { builder, type Types } from '../builder.ts';
import './tap.ts';

export const MaskInput = builder.inputType('MaskInput', {
  description: 'What to keep out of the store. A masked value is stored as `***`.',
  fields: (t) => ({
    headers: t.stringList({
      description: `Up to ${MAX_MASKED} header names, in any case; also keys within a header's table, and properties such as \`correlationId\`.`,
    }),
    jsonPaths: t.stringList({
      description: `Up to ${MAX_MASKED} paths such as \`card.number\` or \`items[*].owner\`, found at any depth and in any case. With any, a body that cannot be parsed is withheld.`,
    }),
    dropBodies: t.boolean({ description: 'Stores no bodies at all.' }),
  }),
});

const MaskType = builder.objectRef<Mask>('Mask').implement({
  description: 'What a tap keeps out of the store.',
  fields: (t) => ({
    headers: t.exposeStringList('headers', { description: 'Header and property names, in lower case.' }),
    jsonPaths: t.exposeStringList('jsonPaths', { description: 'Paths into bodies.' }),
    dropBodies: t.exposeBoolean('dropBodies', { description: 'Whether no bodies are stored.' }),
  }),
});

builder.objectField('TapSpec' as unknown as PothosSchemaTypes.ObjectRef<Types, TapSpec>, 'mask', (t) =>
  t.field({
    type: MaskType,
    nullable: true,
    description: 'What is kept out of the store; null if nothing is.',
    resolve: ({ mask }) => mask,
  }),
);
