import type { BackupFailure, BackupStatus } from '../../backup/status.ts';
import { isStale } from '../../backup/timetable.ts';
import { openToNarrowed } from '../access/narrowing.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { BackupType } from './backup.ts';

const FailureType = builder.objectRef<BackupFailure>('ScheduledBackupFailure').implement({
  description: 'A scheduled backup that could not be taken, or was refused as too small.',
  fields: (t) => ({
    at: t.expose('at', { type: 'DateTime', description: 'When it was tried.' }),
    message: t.string({ description: 'The error code and the cause.', resolve: ({ detail }) => detail ?? '' }),
  }),
});

const StatusType = builder.objectRef<BackupStatus>('BackupStatus').implement({
  description: "How one broker's backups stand.",
  fields: (t) => ({
    broker: t.exposeString('broker', { description: "The broker's name." }),
    lastGood: t.expose('lastGood', {
      type: BackupType,
      nullable: true,
      description: "The newest `SCHEDULED` or `TAKEN` backup of the whole broker under the gateway's key.",
    }),
    every: t.expose('everyMs', { type: 'Duration', nullable: true, description: 'Null without a schedule.' }),
    nextAt: t.expose('nextAt', {
      type: 'DateTime',
      nullable: true,
      description: 'The next scheduled time. A failed backup is tried again sooner.',
    }),
    stale: t.boolean({
      description: 'Whether it has a schedule, and no good backup from the last one and a half periods.',
      resolve: ({ everyMs, lastGood }) => isStale(everyMs, lastGood?.createdAt, Date.now()),
    }),
    failure: t.field({
      type: FailureType,
      nullable: true,
      description: 'The last scheduled attempt, if it failed and no good backup has come since.',
      resolve: (status, _args, { backups }) => backups.failure(status),
    }),
  }),
});

builder.queryFields((t) => ({
  backupStatuses: t.field({
    ...needs('admin', "Each broker's schedule and last good backup."),
    type: [StatusType],
    resolve: (_root, _args, { backups }) => backups.statuses(),
  }),
}));

openToNarrowed({ Query: 'backupStatuses' });
