import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { mutation } from '../mutation.ts';
import { newestFirst, pageArguments } from '../paging/lists.ts';
import { connectionOf } from '../paging/paging.ts';
import { BackupSource, BackupType, DownloadConnection, downloadsOf } from './backup.ts';
import './difference.ts';
import './restore.ts';
import './status.ts';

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

mutation('createBackup', {
  role: 'admin',
  description:
    "Exports a broker's definitions, and stores them sealed. An export that is empty, or far smaller than the last, needs its hazard accepted.",
  argument: 'What to back up.',
  input: {
    description: 'What to back up.',
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name." }),
      vhost: t.string({ description: 'Only this vhost of a RabbitMQ broker; the whole broker unless given.' }),
      acceptHazards: guardFields(t).acceptHazards,
    }),
  },
  run: (input, { backups, principal }) => backups.create(input, principal),
  success: {
    description: 'The backup is sealed and stored.',
    hazards: 'What was accepted in taking it.',
    fields: (t) => ({ backup: t.expose('backup', { type: BackupType, description: 'The backup.' }) }),
  },
});

mutation('removeBackup', {
  role: 'admin',
  description: 'Deletes a backup. It is refused while a restore is using it.',
  argument: 'Which.',
  input: {
    description: 'Which backup to remove.',
    fields: (t) => ({ id: t.id({ required: true, description: "The backup's id." }) }),
  },
  run: ({ id }, { backups, principal }) => backups.remove(id, principal),
  success: {
    description: 'The backup is gone. The record of its downloads, and its restores, stay.',
    fields: (t) => ({
      backupId: t.exposeID('id', { description: 'The id that it had.' }),
      summary: t.string({ description: 'What it held.', resolve: ({ contents }) => contents.summary }),
    }),
  },
});
