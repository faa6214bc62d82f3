import type { Types } from './builder.ts';
import { HazardCode } from './failure.ts';

type Fields = PothosSchemaTypes.InputFieldBuilder<Types, 'InputObject'>;

/** The fields of every install and removal. */
export function guardFields(t: Fields) {
  return {
    acceptHazards: t.field({ type: [HazardCode], description: 'The codes of the harmful hazards to go ahead with.' }),
    ifGeneration: t.int({
      description: 'Fails with `CONFLICT` unless it is at this generation; 0 means that it must not exist.',
    }),
  };
}

export function installFields(t: Fields) {
  return { reason: t.string({ description: 'Why, for whoever finds it later.' }), ...guardFields(t) };
}
