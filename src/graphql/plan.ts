import type { Plan, PlanStep } from '../reconcile/preflight.ts';
import { builder } from './builder.ts';
import { HazardType } from './failure.ts';
import { needs } from './rules.ts';
import { BrokerObjectKind } from './status.ts';
import { InstallTapInput, RemoveTapInput } from './tap-changes.ts';

const ChangeInput = builder.inputType('ChangeInput', {
  description: 'One mutation, with its input.',
  isOneOf: true,
  fields: (t) => ({
    installTap: t.field({ type: InstallTapInput, description: 'As `installTap`.' }),
    removeTap: t.field({ type: RemoveTapInput, description: 'As `removeTap`.' }),
  }),
});

const PlanAction = builder.enumType('PlanAction', {
  description: 'What a step does to an object.',
  values: {
    CREATE: { value: 'create', description: 'Makes it.' },
    UPDATE: { value: 'update', description: 'Changes it.' },
    REMOVE: { value: 'remove', description: 'Removes it.' },
  } as const,
});

const PlanStepType = builder.objectRef<PlanStep>('PlanStep').implement({
  description: 'One write to one node.',
  fields: (t) => ({
    description: t.exposeString('description', { description: 'The step in words.' }),
    action: t.expose('action', { type: PlanAction, description: 'What it does.' }),
    kind: t.expose('kind', { type: BrokerObjectKind, description: 'To what kind of object.' }),
    name: t.exposeString('name', { description: "The object's name. A new tap's id is shown as `xxxxxxxxxx`." }),
    node: t.exposeString('node', { description: 'On which node.' }),
  }),
});

const PlanType = builder.objectRef<Plan>('Plan').implement({
  description: 'What a change would do now.',
  fields: (t) => ({
    steps: t.expose('steps', { type: [PlanStepType], description: 'The writes, in order.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'What the preflight finds.' }),
  }),
});

builder.queryField('plan', (t) =>
  t.field({
    ...needs(
      'operator',
      "Runs a change's preflight and lists its steps. It changes nothing. Null, with an error, if it cannot be run.",
    ),
    type: PlanType,
    nullable: true,
    args: { change: t.arg({ type: ChangeInput, required: true, description: 'The change.' }) },
    resolve: (_root, { change }, { taps, principal }) =>
      change.installTap ? taps.planInstall(change.installTap, principal) : taps.planRemoval(change.removeTap),
  }),
);
