import { requireRole } from '../../access/roles.ts';
import type { Plan, PlanStep } from '../../port/steps.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { HazardType } from '../failure.ts';
import { type Plannable, plannable } from '../mutation.ts';
import { TallyType } from '../queues/changes.ts';
import { BrokerObjectKind } from './status.ts';

const ROLE = 'operator';

const ChangeInput = builder.inputRef<Record<string, object>>('ChangeInput').implement({
  description: 'One mutation, with its input.',
  isOneOf: true,
  fields: (t) =>
    Object.fromEntries(
      [...plannable].map(([name, { type, role }]) => [
        name,
        t.field({ type, description: `As \`${name}\`${role === ROLE ? '' : ', and for the same role'}.` }),
      ]),
    ) as never,
});

const PlanAction = builder.enumType('PlanAction', {
  description: 'What a step does to an object.',
  values: {
    CREATE: { value: 'create', description: 'Makes it.' },
    UPDATE: { value: 'update', description: 'Changes it.' },
    REMOVE: { value: 'remove', description: 'Removes it.' },
  } as const,
});

export const PlanStepType = builder.objectRef<PlanStep>('PlanStep').implement({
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
    messages: t.field({
      type: TallyType,
      nullable: true,
      description: 'The count of a retry, move, purge, send or replay; null for any other change.',
      resolve: ({ messages }) => messages,
    }),
  }),
});

builder.queryField('plan', (t) =>
  t.field({
    ...needs(
      ROLE,
      "Runs a change's preflight and lists its steps. It changes nothing. Null, with an error, if it cannot be run.",
    ),
    type: PlanType,
    nullable: true,
    args: { change: t.arg({ type: ChangeInput, required: true, description: 'The change.' }) },
    resolve: (_root, { change }, context, info) => {
      const [name, { role, plan }] = [...plannable].find(([name]) => change[name]) as [string, Plannable];
      requireRole(context.principal, role);
      return plan(change[name] as never, context, info);
    },
  }),
);
