import { sql } from 'drizzle-orm';
import { boolean, index, integer, jsonb, primaryKey, smallint, text } from 'drizzle-orm/pg-core';
import { bytea, counter, instant, tapline } from './columns.ts';
import { resources } from './resources.ts';

/**
 * One row for each tap: the two ends of its log. Each end is a running total of entries, messages and bytes.
 * It outlives its tap until the last entry is deleted.
 */
export const logs = tapline.table('logs', {
  key: integer('key').primaryKey().generatedAlwaysAsIdentity(),
  tapId: text('tap_id')
    .unique()
    .references(() => resources.id, { onDelete: 'set null' }),
  epoch: counter('epoch').default(0),
  headSequence: counter('head_sequence').default(0),
  headMessages: counter('head_messages').default(0),
  headBytes: counter('head_bytes').default(0),
  trimmedSequence: counter('trimmed_sequence').default(0),
  trimmedMessages: counter('trimmed_messages').default(0),
  trimmedBytes: counter('trimmed_bytes').default(0),
  /** When the newest trimmed entry was captured. */
  trimmedThrough: instant('trimmed_through'),
  /** When the first kept entry was captured, if that lies inside a segment. */
  oldestAt: instant('oldest_at'),
  /** Up to here, small segments have been merged. */
  mergedSequence: counter('merged_sequence').default(0),
  mergedBytes: counter('merged_bytes').default(0),
  indexedBlocks: counter('indexed_blocks').default(0),
  /** Up to `keyedSequence`, segments have the keys of this version of the tap's `ids`. */
  idsVersion: integer('ids_version').notNull().default(0),
  keyedSequence: counter('keyed_sequence').default(0),
  /** PostgreSQL's timeline at the last claim. A promotion starts another. */
  timeline: text('timeline'),
});

export type LogRow = typeof logs.$inferSelect;

/** Runs of messages, or of gaps. A migration tells PostgreSQL not to compress keys, envelopes and bodies again. */
export const segments = tapline.table(
  'segments',
  {
    firstSequence: counter('first_sequence'),
    lastSequence: counter('last_sequence'),
    /** Running totals, so that a count or size between two places is a subtraction. */
    messagesBefore: counter('messages_before'),
    bytesBefore: counter('bytes_before'),
    firstAt: instant('first_at').notNull(),
    lastAt: instant('last_at').notNull(),
    log: integer('log').notNull(),
    size: integer('size').notNull(),
    format: smallint('format').notNull(),
    isGap: boolean('is_gap').notNull(),
    envelopesCompressed: boolean('envelopes_compressed').notNull(),
    bodiesCompressed: boolean('bodies_compressed').notNull(),
    /** Hashes of the ids, which may be long or hold NUL. A match has to be checked against the envelope. */
    idKeys: integer('id_keys').array().notNull(),
    envelopes: bytea('envelopes').notNull(),
    bodies: bytea('bodies').notNull(),
    /** Of the tap's `ids`, by which the keys were made; 0 for none. */
    idsVersion: integer('ids_version').notNull().default(0),
    /** How many of its messages may have ids in a body that could not be read. */
    unreadIds: integer('unread_ids').notNull().default(0),
  },
  (table) => [
    primaryKey({ columns: [table.log, table.firstSequence] }),
    index('segments_gaps').on(table.log, table.firstSequence).where(sql`${table.isGap}`),
    index('segments_unread_ids').on(table.log).where(sql`${table.unreadIds} > 0`),
  ],
);

const ofLog = () =>
  integer('log')
    .notNull()
    .references(() => logs.key, { onDelete: 'cascade' });

/** The keys of one bucket in one block of a log, each with a place in that block whose segment has it. */
export const idBuckets = tapline.table(
  'id_buckets',
  {
    block: counter('block'),
    /** When the last of their segments ends. */
    lastAt: instant('last_at').notNull(),
    log: ofLog(),
    bucket: smallint('bucket').notNull(),
    keys: integer('keys').array().notNull(),
    places: smallint('places').array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.log, table.bucket, table.block] })],
);

/** The keys by which a view finds a caller's messages: those of one bucket in one block, each with its message's place. */
export const viewKeys = tapline.table(
  'view_keys',
  {
    block: counter('block'),
    log: ofLog(),
    bucket: smallint('bucket').notNull(),
    /** A hash of all that decides a message's keys. */
    rule: text('rule').notNull(),
    keys: integer('keys').array().notNull(),
    places: smallint('places').array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.log, table.rule, table.block, table.bucket] })],
);

/** Where ingest stands on each node, in its vendor's own terms. */
export const checkpoints = tapline.table(
  'checkpoints',
  { log: ofLog(), node: text('node').notNull(), scope: text('scope').notNull(), state: jsonb('state').notNull() },
  (table) => [primaryKey({ columns: [table.log, table.node] })],
);

/** The broker's ids of the copies last stored, one row for each batch. They outlast retention, to spot redeliveries. */
export const storedIds = tapline.table(
  'stored_ids',
  {
    log: ofLog(),
    /** Within one scope the broker never reuses an id. */
    scope: text('scope').notNull(),
    /** How many ids the scope has had, this row's included. */
    total: counter('total'),
    ids: text('ids').notNull(),
  },
  (table) => [primaryKey({ columns: [table.log, table.scope, table.total] })],
);

/** What each log took in each slot of time. These outlast retention. */
export const tallies = tapline.table(
  'tallies',
  {
    log: ofLog(),
    startsAt: instant('starts_at').notNull(),
    messages: counter('messages'),
    bytes: counter('bytes'),
    gaps: counter('gaps'),
    missed: counter('missed'),
  },
  (table) => [primaryKey({ columns: [table.log, table.startsAt] })],
);
