import type { RestorePlan } from '../../backup/plan.ts';
import { type PlannedObject, RESTORE_ACTIONS, type RestoreObject } from '../../port/definitions.ts';
import { needs } from '../access/rules.ts';
import { builder, describedEnum, type InputFields, type Types } from '../builder.ts';
import { HazardType } from '../failure.ts';
import { MAX_OBJECTS, pageArguments, pageOfList } from '../paging/lists.ts';
import { connectionOf } from '../paging/paging.ts';
import { BackupType } from './backup.ts';

export const RestoreMode = describedEnum('RestoreMode', 'What becomes of objects that the backup lacks.', {
  MERGE: 'Nothing that is absent from the backup is removed.',
  PRUNE: 'What is absent from the backup is deleted.',
});
const RestoreAction = describedEnum('RestoreAction', 'What a restore would do with an object.', RESTORE_ACTIONS);

export function planFields(t: InputFields) {
  return {
    backup: t.id({ required: true, description: "The backup's id." }),
    broker: t.string({ required: true, description: "The target broker's name." }),
    vhost: t.string({
      description:
        "The target of a vhost's backup. An uploaded one needs it; one that Tapline took defaults to its own. It is refused for a whole broker's.",
    }),
    prune: t.boolean({ description: 'Also deletes what the backup lacks. Without it, nothing is removed.' }),
    force: t.boolean({ description: 'Lets `prune` delete queues that have messages or consumers.' }),
  };
}

export function objectFields(t: PothosSchemaTypes.ObjectFieldBuilder<Types, RestoreObject>) {
  return {
    section: t.exposeString('section', { description: 'Its kind, such as `queues`.' }),
    name: t.exposeString('name', { description: 'Its name.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'What differs, or why. It holds no secret.' }),
  };
}

const PlanInput = builder.inputType('RestorePlanInput', { description: 'A restore to plan.', fields: planFields });

const PlannedObjectType = builder.objectRef<PlannedObject>('PlannedObject').implement({
  description: 'One object of the backup or of the target.',
  fields: (t) => ({
    ...objectFields(t as never),
    action: t.expose('action', { type: RestoreAction, description: 'What the restore would do with it.' }),
  }),
});
const PlannedObjectConnection = connectionOf(PlannedObjectType);

const ActionCount = builder.objectRef<[PlannedObject['action'], number]>('RestoreActionCount').implement({
  description: 'How many objects of a plan have one action.',
  fields: (t) => ({
    action: t.field({ type: RestoreAction, description: 'The action.', resolve: ([action]) => action }),
    count: t.int({ description: 'How many.', resolve: ([, count]) => count }),
  }),
});

const RestorePlanType = builder.objectRef<RestorePlan>('RestorePlan').implement({
  description: 'What a restore would do now.',
  fields: (t) => ({
    digest: t.exposeString('digest', {
      description:
        "For `restoreBackup`. It covers the backup's hash, the target, the mode, the objects and the hazards.",
    }),
    backup: t.expose('backup', { type: BackupType, description: 'What would be restored.' }),
    broker: t.exposeString('broker', { description: "The target broker's name." }),
    vhost: t.exposeString('vhost', { nullable: true, description: 'The target vhost; null for the whole broker.' }),
    mode: t.expose('mode', { type: RestoreMode, description: 'Whether anything would be removed.' }),
    summary: t.exposeString('summary', { description: 'The target, the counts and the mode, in words.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'What the checks found.' }),
    counts: t.field({
      type: [ActionCount],
      description: 'One for each action.',
      resolve: ({ counts }) => Object.entries(counts) as [PlannedObject['action'], number][],
    }),
    objects: t.field({
      type: PlannedObjectConnection,
      description: 'Each object. A cursor is refused once the plan has changed.',
      args: {
        actions: t.arg({ type: [RestoreAction], description: 'Only those with one of these actions.' }),
        section: t.arg.string({ description: 'Only those of this section.' }),
        ...pageArguments(t, MAX_OBJECTS),
      },
      resolve: ({ digest, objects }, { actions, section, ...paging }) =>
        pageOfList(
          paging,
          `${digest.slice(0, 16)}-${objects.length}`,
          objects,
          (object) => (actions?.includes(object.action) ?? true) && (section ?? object.section) === object.section,
        ),
    }),
  }),
});

builder.queryField('restorePlan', (t) =>
  t.field({
    ...needs(
      'admin',
      'Compares a backup with a broker, and runs the checks. It changes nothing. Null, with an error, if it cannot be done.',
    ),
    type: RestorePlanType,
    nullable: true,
    args: { input: t.arg({ type: PlanInput, required: true, description: 'The restore.' }) },
    resolve: (_root, { input }, { restores }) => restores.plan(input),
  }),
);
