import { createHash } from 'node:crypto';
import type { Comparison } from '../../backup/compare.ts';
import { CHANGES, type FieldDifference, type ObjectDifference } from '../../backup/difference.ts';
import { openToNarrowed } from '../access/narrowing.ts';
import { needs } from '../access/rules.ts';
import { builder, describedEnum } from '../builder.ts';
import { MAX_OBJECTS, pageArguments, pageOfList } from '../paging/lists.ts';
import { connectionOf } from '../paging/paging.ts';
import { BackupType } from './backup.ts';

const Change = describedEnum('BackupChange', 'How an object differs between two sides.', CHANGES);

const FieldType = builder.objectRef<FieldDifference>('BackupFieldDifference').implement({
  description: 'One field that differs. Its values are JSON text, with `***` for what is secret.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'Such as `arguments.x-max-length`.' }),
    before: t.exposeString('before', { nullable: true, description: 'On the first side; null if it is absent.' }),
    after: t.exposeString('after', { nullable: true, description: 'On the second side; null if it is absent.' }),
    isSecret: t.exposeBoolean('isSecret', { description: 'Whether a part is hidden, so the two may look alike.' }),
  }),
});

const ObjectType = builder.objectRef<ObjectDifference>('BackupObjectDifference').implement({
  description: 'One object that differs.',
  fields: (t) => ({
    section: t.exposeString('section', { description: 'Its kind, such as `queues`.' }),
    name: t.exposeString('name', { description: 'Its name.' }),
    change: t.expose('change', { type: Change, description: 'How it differs.' }),
    fields: t.expose('fields', { type: [FieldType], description: 'Those that differ; all, if one side lacks it.' }),
  }),
});
const ObjectConnection = connectionOf(ObjectType);

const DifferenceType = builder.objectRef<Comparison>('BackupDifference').implement({
  description: 'How a backup differs from another, or from a live broker, in what a backup holds.',
  fields: (t) => ({
    from: t.expose('from', { type: BackupType, description: 'The first side.' }),
    to: t.expose('to', { type: BackupType, nullable: true, description: 'The second side; null if that is live.' }),
    broker: t.exposeString('broker', { nullable: true, description: "The second side's broker; null for an upload." }),
    vhost: t.exposeString('vhost', { nullable: true, description: "The second side's vhost, if it is of one." }),
    objects: t.field({
      type: ObjectConnection,
      description: 'By section and name. A cursor is refused once the difference has changed.',
      args: pageArguments(t, MAX_OBJECTS),
      resolve: ({ objects }, args) =>
        pageOfList(args, createHash('sha256').update(JSON.stringify(objects)).digest('hex'), objects),
    }),
  }),
});

builder.queryFields((t) => ({
  backupDifference: t.field({
    ...needs('admin', 'Compares a backup with another, or with the live broker, by object and field.'),
    type: DifferenceType,
    nullable: true,
    args: {
      from: t.arg.id({ required: true, description: "The first backup's id." }),
      to: t.arg.id({ description: "The second backup's id. Without it, the live broker is read." }),
      broker: t.arg.string({ description: "The live broker; the first backup's own unless given." }),
      vhost: t.arg.string({ description: "The live vhost, for a vhost's backup; its own unless given." }),
    },
    resolve: (_root, args, { backups }) => backups.compare(args),
  }),
}));

openToNarrowed({ Query: 'backupDifference' });
