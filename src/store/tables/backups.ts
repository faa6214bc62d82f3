import { sql } from 'drizzle-orm';
import { boolean, integer, jsonb, primaryKey, smallint, text, unique, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Progress } from '../../model/backup.ts';
import type { Contents, Outcome } from '../../port/definitions.ts';
import { bytea, inOrder, instant, tapline } from './columns.ts';
import { jobColumns, jsonText } from './jobs.ts';

type CountedContents = Omit<Contents, 'sections'> & { sections: { name: string; count: number }[] };

export const backups = tapline.table('backups', {
  id: text('id').primaryKey(),
  sequence: inOrder(),
  source: text('source').$type<'TAKEN' | 'SCHEDULED' | 'SAFETY' | 'UPLOADED'>().notNull(),
  kind: text('kind').notNull(),
  /** Where it was taken. Both are null for an upload. */
  broker: text('broker'),
  vhost: text('vhost'),
  contents: jsonText('contents').$type<CountedContents>().notNull(),
  /** Long, so read only on demand. */
  names: jsonText('names').$type<Contents['sections']>().notNull(),
  sha256: text('sha256').notNull(),
  size: integer('size').notNull(),
  keyId: text('key_id').notNull(),
  sealVersion: smallint('seal_version').notNull(),
  createdAt: instant('created_at').notNull(),
  createdBy: text('created_by').notNull(),
  /** For a safety backup from before they expired: the time of that upgrade, from which its age counts. */
  keptSince: instant('kept_since'),
});

/** A backup's sealed bytes, in pieces, so that no one statement is large. */
export const backupParts = tapline.table(
  'backup_parts',
  {
    backupId: text('backup_id')
      .notNull()
      .references(() => backups.id, { onDelete: 'cascade' }),
    position: integer('position').notNull(),
    bytes: bytea('bytes').notNull(),
  },
  (table) => [primaryKey({ columns: [table.backupId, table.position] })],
);

/** No foreign key: removing a backup must not erase who has a copy. */
export const backupDownloads = tapline.table(
  'backup_downloads',
  {
    sequence: inOrder(),
    backupId: text('backup_id').notNull(),
    /** Of the backup, so that the record still says what left once the backup is removed. */
    sha256: text('sha256').notNull(),
    broker: text('broker'),
    format: text('format').$type<'ORIGINAL' | 'XML'>().notNull(),
    principal: text('principal').notNull(),
    address: text('address'),
    at: instant('at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.backupId, table.sequence] })],
);

/** A restore outlives its two backups. */
export const restores = tapline.table(
  'restores',
  {
    ...jobColumns<'SUCCEEDED' | 'PARTIAL' | 'FAILED' | 'INTERRUPTED'>(),
    /** Counts the restores of one broker. */
    number: integer('turn').notNull(),
    backupId: text('backup_id').notNull(),
    safetyBackupId: text('safety_backup_id'),
    vhost: text('vhost'),
    mode: text('mode').$type<'MERGE' | 'PRUNE'>().notNull(),
    force: boolean('force').notNull(),
    digest: text('digest').notNull(),
    progress: jsonb('progress').$type<Progress>().notNull(),
    summary: text('summary'),
    counts: jsonb('counts').$type<Partial<Record<Outcome, number>>>(),
  },
  (table) => [
    uniqueIndex('restores_one_running').on(table.broker).where(sql`${table.state} = 'RUNNING'`),
    // Of two that were planned after the same restore only one starts, even if it has ended before the other tries.
    unique('restores_turn').on(table.broker, table.number),
  ],
);

/** A restore's report. */
export const restoreObjects = tapline.table(
  'restore_objects',
  {
    restoreId: text('restore_id')
      .notNull()
      .references(() => restores.id, { onDelete: 'cascade' }),
    position: integer('position').notNull(),
    section: text('section').notNull(),
    name: text('name').notNull(),
    outcome: text('outcome').$type<Outcome>().notNull(),
    detail: text('detail'),
  },
  (table) => [primaryKey({ columns: [table.restoreId, table.position] })],
);
