import type { InputFields } from './builder.ts';
import { HazardCode } from './failure.ts';

/** The fields of every install and removal. */
export function guardFields(t: InputFields) {
  return {
    acceptHazards: t.field({ type: [HazardCode], description: 'The codes of the harmful hazards to go ahead with.' }),
    ifGeneration: t.int({
      description: 'Fails with `CONFLICT` unless it is at this generation; 0 means that it must not exist.',
    }),
  };
}

export function installFields(t: InputFields) {
  return {
    reason: t.string({ description: 'Why, for whoever finds it later. Empty text clears it.' }),
    set: t.string({ description: 'The set that may prune it. It counts only when the install creates the record.' }),
    ...guardFields(t),
  };
}
