import { scopeOf } from '../access/grant.ts';
import { failureMessageFor, hazardMessageFor } from '../access/withhold.ts';
import { ERROR_CODES, type Failure } from '../model/failure.ts';
import { HAZARD_CODES, HAZARD_SEVERITIES, type Hazard } from '../model/hazard.ts';
import { fromVendors } from '../port/registry.ts';
import { builder, describedEnum, vendorEnum } from './builder.ts';

const ErrorCode = describedEnum('ErrorCode', 'Why something failed. More values may come.', ERROR_CODES);
export const HazardCode = vendorEnum<Hazard['code']>(
  'HazardCode',
  'What a hazard is about. More values may come.',
  () => ({ ...HAZARD_CODES, ...fromVendors(({ hazards }) => hazards) }),
);
const HazardSeverity = describedEnum('HazardSeverity', 'What a hazard does to a change.', HAZARD_SEVERITIES);

export const HazardType = builder.objectRef<Hazard>('Hazard').implement({
  description: 'Something that a change does to production, or that keeps it from working.',
  fields: (t) => ({
    code: t.expose('code', { type: HazardCode, description: 'What to pass in `acceptHazards`.' }),
    severity: t.expose('severity', { type: HazardSeverity, description: 'Whether it stops the change.' }),
    message: t.string({
      description: 'The cause and the remedy.',
      resolve: (hazard, _args, { principal }) => hazardMessageFor(scopeOf(principal), hazard),
    }),
  }),
});

/** A `Failure` as a value. The executor would throw the error itself. */
export interface Failed extends Pick<Failure, 'code' | 'message' | 'field' | 'hazards'> {
  isFailure: true;
}

export const FailureType = builder.objectRef<Failed>('Failure').implement({
  description: 'A change that was not made.',
  fields: (t) => ({
    code: t.expose('code', { type: ErrorCode, description: 'For programs.' }),
    message: t.string({
      description: 'The cause and the remedy.',
      resolve: (failure, _args, { principal }) => failureMessageFor(scopeOf(principal), failure),
    }),
    field: t.exposeString('field', { nullable: true, description: 'The input at fault, as a dotted path.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'All that the preflight found, if it ran.' }),
  }),
});
