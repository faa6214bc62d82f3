import type { Progress } from '../../model/backup.ts';
import { type Outcome, RESTORE_OUTCOMES, type ReportedObject } from '../../port/definitions.ts';
import type { Restore } from '../../store/restores.ts';
import { needs } from '../access/rules.ts';
import { builder, describedEnum } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { mutation } from '../mutation.ts';
import { findable, Node } from '../node.ts';
import { MAX_OBJECTS, newestFirst, numberIn, pageArguments } from '../paging/lists.ts';
import { connectionOf, page } from '../paging/paging.ts';
import { BackupType } from './backup.ts';
import { objectFields, planFields, RestoreMode } from './restore-plan.ts';

const RestoreState = describedEnum('RestoreState', 'How a restore stands.', {
  RUNNING: 'It is under way.',
  SUCCEEDED: 'Every object was read back as planned, and none conflicts.',
  PARTIAL: 'An object conflicts, or failed while others were restored or deleted.',
  FAILED: 'Objects failed and none was restored or deleted, or it broke off. `detail` says which.',
  INTERRUPTED: 'The gateway stopped, crashed or lost the store meanwhile, so the broker may hold a part of the backup.',
});
const RestoreOutcome = describedEnum('RestoreOutcome', 'What became of an object in a restore.', RESTORE_OUTCOMES);

const ProgressType = builder.objectRef<Progress>('RestoreProgress').implement({
  description: 'How far a restore has come.',
  fields: (t) => ({
    phase: t.exposeString('phase', { description: 'What it is doing, or did last, in words.' }),
    done: t.exposeInt('done', { description: "How many of this phase's steps are done." }),
    total: t.exposeInt('total', { description: 'How many steps this phase has.' }),
  }),
});

const ReportedObjectType = builder.objectRef<ReportedObject>('ReportedObject').implement({
  description: 'One object of a restore, as it was read back.',
  fields: (t) => ({
    ...objectFields(t as never),
    outcome: t.expose('outcome', { type: RestoreOutcome, description: 'What became of it.' }),
  }),
});
const ReportConnection = connectionOf(ReportedObjectType);

const OutcomeCount = builder.objectRef<[Outcome, number]>('RestoreOutcomeCount').implement({
  description: 'How many objects of a restore had one outcome.',
  fields: (t) => ({
    outcome: t.field({ type: RestoreOutcome, description: 'The outcome.', resolve: ([outcome]) => outcome }),
    count: t.int({ description: 'How many.', resolve: ([, count]) => count }),
  }),
});

const RestoreType = builder.objectRef<Restore>('Restore').implement({
  interfaces: [Node],
  description: 'One run of a plan.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'Opaque.' }),
    state: t.expose('state', { type: RestoreState, description: 'How it stands.' }),
    progress: t.expose('progress', { type: ProgressType, description: 'How far it has come.' }),
    broker: t.exposeString('broker', { description: "The target broker's name." }),
    vhost: t.exposeString('vhost', { nullable: true, description: 'The target vhost; null for the whole broker.' }),
    mode: t.expose('mode', { type: RestoreMode, description: 'Whether it removes anything.' }),
    force: t.exposeBoolean('force', { description: 'Whether it may delete queues that are in use.' }),
    digest: t.exposeString('digest', { description: "Its plan's digest." }),
    backup: t.field({
      type: BackupType,
      nullable: true,
      description: 'What it restores. Null once that is removed.',
      resolve: ({ backupId }, _args, { backups }) => backups.records.find(backupId),
    }),
    safetyBackup: t.field({
      type: BackupType,
      nullable: true,
      description:
        'The target before the first write. Null until it is taken, if the vhost did not exist, or once removed.',
      resolve: ({ safetyBackupId: id }, _args, { backups }) => (id === null ? null : backups.records.find(id)),
    }),
    summary: t.exposeString('summary', {
      nullable: true,
      description: 'Such as `restored=2 unchanged=14`. Null while it has no report.',
    }),
    detail: t.exposeString('detail', { nullable: true, description: 'Why it did not succeed.' }),
    counts: t.field({
      type: [OutcomeCount],
      nullable: true,
      description: 'One for each outcome. Null while it has no report.',
      resolve: ({ counts }) =>
        counts && (Object.keys(RESTORE_OUTCOMES) as Outcome[]).map((key): [Outcome, number] => [key, counts[key] ?? 0]),
    }),
    report: t.field({
      type: ReportConnection,
      nullable: true,
      description: 'Each object. Null while it runs, and if it ended without reading the broker back.',
      args: {
        outcomes: t.arg({ type: [RestoreOutcome], description: 'Only those with one of these outcomes.' }),
        section: t.arg.string({ description: 'Only those of this section.' }),
        ...pageArguments(t, MAX_OBJECTS),
      },
      resolve: ({ id, counts }, args, { restores: { records } }) =>
        counts &&
        page({
          ...args,
          maxSize: MAX_OBJECTS,
          fetch: (key, limit) => records.report(id, args, numberIn(key), limit),
          keyOf: ({ position }) => String(position),
          count: () => records.countReport(id, args),
        }),
    }),
    startedAt: t.expose('startedAt', { type: 'DateTime', description: 'When it started.' }),
    startedBy: t.exposeString('startedBy', { description: 'By which principal.' }),
    finishedAt: t.expose('finishedAt', {
      type: 'DateTime',
      nullable: true,
      description: 'When it ended, or was found interrupted.',
    }),
  }),
});
const RestoreConnection = connectionOf(RestoreType);

builder.queryFields((t) => ({
  restore: t.field({
    ...needs('admin', 'One restore, or null if none has the id.'),
    type: RestoreType,
    nullable: true,
    args: { id: t.arg.id({ required: true, description: "The restore's id." }) },
    resolve: (_root, { id }, { restores }) => restores.records.find(id),
  }),
  restores: t.field({
    ...needs('admin', 'The restores, newest first.'),
    type: RestoreConnection,
    args: {
      broker: t.arg.string({ description: 'Only those onto this broker.' }),
      state: t.arg({ type: RestoreState, description: 'Only those in this state.' }),
      ...pageArguments(t),
    },
    resolve: (_root, args, { restores: { records } }) =>
      newestFirst(
        args,
        (range) => records.list(args, range),
        () => records.count(args),
      ),
  }),
}));

mutation('restoreBackup', {
  role: 'admin',
  description: 'Starts a planned restore in the background, after a safety backup. A broker takes one at a time.',
  argument: 'The restore.',
  input: {
    description: 'The input of a plan, and its digest.',
    fields: (t) => ({
      ...planFields(t),
      digest: t.string({
        required: true,
        description: 'From `restorePlan`. It fails with `CONFLICT` unless it still holds.',
      }),
      acceptHazards: guardFields(t).acceptHazards,
    }),
  },
  run: async (input, { restores, principal }) => ({ restore: await restores.start(input, principal) }),
  success: {
    description: 'The restore has started. Only its `state` tells how it ends.',
    fields: (t) => ({ restore: t.expose('restore', { type: RestoreType, description: 'The restore.' }) }),
  },
});

builder.subscriptionField('restoreChanged', (t) =>
  t.field({
    ...needs('admin', 'A restore as it is now, and after each change. The stream ends when the restore has.'),
    type: RestoreType,
    args: { id: t.arg.id({ required: true, description: "The restore's id." }) },
    subscribe: (_root, { id }, { restores }) => restores.follow(id),
    resolve: (restore: Restore) => restore,
  }),
);

findable(RestoreType.name, {
  rule: 'restore',
  isPlain: true,
  find: ([id = ''], { restores }) => restores.records.find(id),
});
