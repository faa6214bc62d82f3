import type { Backup } from '../../model/backup.ts';
import type { Hazard } from '../../model/hazard.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { HazardType, orFailure, resultOf } from '../failure.ts';
import { guardFields } from '../guards.ts';
import { newestFirst, pageArguments } from '../paging/lists.ts';
import { connectionOf } from '../paging/paging.ts';
import { BackupSource, BackupType, DownloadConnection, downloadsOf } from './backup.ts';
import './restore.ts';

const BackupConnection = connectionOf(BackupType);

builder.queryFields((t) => ({
  backups: t.field({
    ...needs('admin', 'The stored backups, newest first.'),
    type: BackupConnection,
    args: {
      broker: t.arg.string({ description: 'Only those taken from this broker.' }),
      vhost: t.arg.string({ description: 'Only those taken of this vhost alone.' }),
      source: t.arg({ type: BackupSource, description: 'Only those that came this way.' }),
      ...pageArguments(t),
    },
    resolve: (_root, args, { backups: { records } }) =>
      newestFirst(
        args,
        (range) => records.list(args, range),
        () => records.count(args),
      ),
  }),
  backup: t.field({
    ...needs('admin', 'One backup, or null if none has the id.'),
    type: BackupType,
    nullable: true,
    args: { id: t.arg.id({ required: true, description: "The backup's id." }) },
    resolve: (_root, { id }, { backups }) => backups.records.find(id),
  }),
  backupDownloads: t.field({
    ...needs('admin', 'Every download, newest first, those of removed backups included.'),
    type: DownloadConnection,
    args: { backup: t.arg.id({ description: 'Only those of the backup with this id.' }), ...pageArguments(t) },
    resolve: (_root, args, context) => downloadsOf(args.backup, args, context),
  }),
}));

const CreateInput = builder.inputType('CreateBackupInput', {
  description: 'What to back up.',
  fields: (t) => ({
    broker: t.string({ required: true, description: "The broker's name." }),
    vhost: t.string({ description: 'Only this vhost of a RabbitMQ broker; the whole broker unless given.' }),
    acceptHazards: guardFields(t).acceptHazards,
  }),
});

const RemoveInput = builder.inputType('RemoveBackupInput', {
  description: 'Which backup to remove.',
  fields: (t) => ({ id: t.id({ required: true, description: "The backup's id." }) }),
});

const CreateSuccess = builder.objectRef<{ backup: Backup; hazards: Hazard[] }>('CreateBackupSuccess').implement({
  description: 'The backup is sealed and stored.',
  fields: (t) => ({
    backup: t.expose('backup', { type: BackupType, description: 'The backup.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'What was accepted in taking it.' }),
  }),
});

const RemoveSuccess = builder.objectRef<{ backup: Backup }>('RemoveBackupSuccess').implement({
  description: 'The backup is gone. The record of its downloads, and its restores, stay.',
  fields: (t) => ({
    id: t.id({ description: 'The id that it had.', resolve: ({ backup }) => backup.id }),
    summary: t.string({ description: 'What it held.', resolve: ({ backup }) => backup.contents.summary }),
  }),
});

const CreateResult = resultOf('CreateBackupResult', CreateSuccess);
const RemoveResult = resultOf('RemoveBackupResult', RemoveSuccess);

builder.mutationFields((t) => ({
  createBackup: t.field({
    ...needs(
      'admin',
      "Exports a broker's definitions, and stores them sealed. An export that is empty, or far smaller than the last, needs its hazard accepted.",
    ),
    type: CreateResult,
    args: { input: t.arg({ type: CreateInput, required: true, description: 'What to back up.' }) },
    resolve: (_root, { input }, { backups, principal }) => orFailure(() => backups.create(input, principal)),
  }),
  removeBackup: t.field({
    ...needs('admin', 'Deletes a backup. It is refused while a restore is using it.'),
    type: RemoveResult,
    args: { input: t.arg({ type: RemoveInput, required: true, description: 'Which.' }) },
    resolve: (_root, { input }, { backups, principal }) =>
      orFailure(async () => ({ backup: await backups.remove(input.id, principal) })),
  }),
}));
