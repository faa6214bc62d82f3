import type { Guards } from '../../reconcile/changes/input.ts';
import type { Removal } from '../../reconcile/changes/removal.ts';
import type { RoutingName } from '../../reconcile/changes/routings.ts';
import type { EffectiveChange } from '../../reconcile/drift.ts';
import type { Routing } from '../../vendors/artemis/routing/model.ts';
import { builder, type Types } from '../builder.ts';
import { HazardType, resultOf } from '../failure.ts';
import { installFields } from '../guards.ts';
import { BrokerObjectType, DriftPolicy } from './status.ts';

export const EffectiveChangeType = builder.objectRef<EffectiveChange>('EffectiveChange').implement({
  description: 'A value that changed for the addresses of a match, whichever entry gives it.',
  fields: (t) => ({
    node: t.exposeString('node', { description: 'On which node.' }),
    field: t.exposeString('field', { description: 'A settings key, or `grants.<role>`.' }),
    before: t.exposeString('before', { nullable: true, description: 'Null if no entry set it.' }),
    after: t.exposeString('after', { nullable: true, description: 'Null if no entry sets it.' }),
  }),
});

export const CHANGES = 'Every effective value that changed, asked for or not. Narrower matches keep their own.';
export const HAZARDS = 'Notices, and the hazards that were accepted.';

export function routingFields(t: PothosSchemaTypes.InputFieldBuilder<Types, 'InputObject'>) {
  return {
    broker: t.string({ required: true, description: "The broker's name." }),
    onDrift: t.field({
      type: DriftPolicy,
      description: 'What to do about a change made by hand; `REPORT` unless given.',
    }),
    ...installFields(t),
  };
}

export function removalResult(name: string, hasChanges: boolean) {
  const success = builder.objectRef<Removal>(`${name}Success`).implement({
    description: 'The removal is recorded. A running gateway finishes whatever is pending, then forgets the record.',
    fields: (t) => ({
      removed: t.expose('removed', { type: [BrokerObjectType], description: 'What this call removed.' }),
      pending: t.expose('pending', {
        type: [BrokerObjectType],
        description: 'What is still there, or was when last seen.',
      }),
      hazards: t.expose('hazards', { type: [HazardType], description: 'Notices, such as values that are still live.' }),
      ...(hasChanges && { changes: t.expose('changes', { type: [EffectiveChangeType], description: CHANGES }) }),
    }),
  });
  return resultOf(`${name}Result`, success);
}

export function settingNamed(
  kind: Routing['kind'],
  { match, ...rest }: Guards & { broker: string; match: string },
): RoutingName {
  return { ...rest, kind, name: match };
}
