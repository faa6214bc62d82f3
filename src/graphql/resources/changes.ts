import type { InputFieldMap, InputShapeFromFields } from '@pothos/core';
import type { Role } from '../../model/principal.ts';
import type { Declared } from '../../model/resource.ts';
import type { Installed } from '../../reconcile/changes/changes.ts';
import type { InstallRequest } from '../../reconcile/changes/input.ts';
import type { Removal } from '../../reconcile/changes/removal.ts';
import type { RoutingName } from '../../reconcile/changes/routings.ts';
import type { EffectiveChange } from '../../reconcile/drift.ts';
import { builder, type InputFields, type Types } from '../builder.ts';
import type { Context } from '../context.ts';
import { installFields } from '../guards.ts';
import { ACCEPTED_HAZARDS, type Mutation, mutation, type Success } from '../mutation.ts';
import { BrokerObjectType, DriftPolicy } from './status.ts';

// What a vendor builds the mutations of its resource kinds from.

const EffectiveChangeType = builder.objectRef<EffectiveChange>('EffectiveChange').implement({
  description: 'A value that changed for the addresses of a match, whichever entry gives it.',
  fields: (t) => ({
    node: t.exposeString('node', { description: 'On which node.' }),
    field: t.exposeString('field', { description: 'A settings key, or `grants.<role>`.' }),
    before: t.exposeString('before', { nullable: true, description: 'Null if no entry set it.' }),
    after: t.exposeString('after', { nullable: true, description: 'Null if no entry sets it.' }),
  }),
});

const CHANGES = {
  type: [EffectiveChangeType] as [typeof EffectiveChangeType],
  description: 'Every effective value that changed, asked for or not. Narrower matches keep their own.',
};

export function routingFields(t: InputFields) {
  return {
    broker: t.string({ required: true, description: "The broker's name." }),
    onDrift: t.field({
      type: DriftPolicy,
      description: 'What to do about a change made by hand; `REPORT` unless given.',
    }),
    ...installFields(t),
  };
}

export function adoptField(t: InputFields) {
  return {
    adopt: t.boolean({ description: 'Takes over what somebody else made under this name, in place of a `CONFLICT`.' }),
  };
}

/** `isMerged` is for a kind whose values the broker merges with others: it adds what changed in effect. */
export function installed<Kept extends Declared>(
  type: PothosSchemaTypes.ObjectRef<Types, Kept>,
  description: string,
  isMerged = false,
): Success<Installed<Declared>> {
  return {
    description,
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({
      resource: t.field({
        type,
        description: 'Its record, with its spec and status.',
        resolve: ({ resource }) => resource as never,
      }),
      ...(isMerged && { changes: t.expose('changes', CHANGES) }),
    }),
  };
}

export function removed(isMerged = false): Success<Removal> {
  return {
    description: 'The removal is recorded. A running gateway finishes whatever is pending, then forgets the record.',
    hazards: 'Notices, such as values that are still live.',
    fields: (t) => ({
      removed: t.expose('removed', { type: [BrokerObjectType], description: 'What this call removed.' }),
      pending: t.expose('pending', {
        type: [BrokerObjectType],
        description: 'What is still there, or was when last seen.',
      }),
      ...(isMerged && { changes: t.expose('changes', CHANGES) }),
    }),
  };
}

type Change<Fields extends InputFieldMap, Result, Request> = Omit<Mutation<Fields, Result>, 'role' | 'run' | 'plan'> & {
  /** `operator` unless given. */
  role?: Role;
  read(input: InputShapeFromFields<Fields>, context: Context): Request;
};

/** By the mutation's name. */
export const installReaders = new Map<string, (input: never, context: Context) => InstallRequest<Declared>>();

export function installMutation<Fields extends InputFieldMap>(
  name: string,
  { read, role = 'operator', ...rest }: Change<Fields, Installed<Declared>, InstallRequest<Declared>>,
): void {
  installReaders.set(name, read);
  mutation(name, {
    ...rest,
    role,
    run: (input, context) => context.routings.install(read(input, context), context.principal),
    plan: (input, context) => context.routings.planInstall(read(input, context), context.principal),
  });
}

export function removeMutation<Fields extends InputFieldMap>(
  name: string,
  { read, role = 'operator', ...rest }: Change<Fields, Removal, RoutingName>,
): void {
  mutation(name, {
    ...rest,
    role,
    run: (input, context) => context.routings.remove(read(input, context), context.principal),
    plan: (input, context) => context.routings.planRemoval(read(input, context)),
  });
}
