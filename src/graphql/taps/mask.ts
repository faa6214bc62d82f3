import { MAX_MASKED } from '../../message/mask/spec.ts';
import type { Mask } from '../../model/tap.ts';
import { builder } from '../builder.ts';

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

export const MaskType = builder.objectRef<Mask>('Mask').implement({
  description: 'What a tap keeps out of the store.',
  fields: (t) => ({
    headers: t.exposeStringList('headers', { description: 'Header and property names, in lower case.' }),
    jsonPaths: t.exposeStringList('jsonPaths', { description: 'Paths into bodies.' }),
    dropBodies: t.exposeBoolean('dropBodies', { description: 'Whether no bodies are stored.' }),
  }),
});
