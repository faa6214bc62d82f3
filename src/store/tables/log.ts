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
  deletedSequence: counter('deleted_sequence').default(0),
  /** Always 0. Gateways of the last release select it, and they run beside this one during an upgrade. */
  unused: counter('unkeyed_sequence').default(0),
});

/** Messages and gaps. No foreign key: checking one for each row would slow COPY. */
export const entries = tapline.table(
  'entries',
  {
    sequence: counter('sequence'),
    /** Running totals, this entry included, so that a count or size between two entries is a subtraction. */
    messages: counter('messages'),
    bytes: counter('bytes'),
    capturedAt: instant('captured_at').notNull(),
    log: integer('log').notNull(),
    format: smallint('format').notNull(),
    isGap: boolean('is_gap').notNull(),
    node: text('node').notNull(),
    /** JSON, kept as bytes because jsonb and text refuse NUL. */
    envelope: bytea('envelope').notNull(),
    body: bytea('body').notNull(),
    /** Hashes of the two ids, which may be long or hold NUL. A match has to be checked against the envelope. */
    messageKey: integer('message_key'),
    correlationKey: integer('correlation_key'),
  },
  (table) => [
    primaryKey({ columns: [table.log, table.sequence] }),
    index('entries_message_key')
      .on(table.messageKey, table.log, table.sequence)
      .where(sql`${table.messageKey} is not null`),
    index('entries_correlation_key')
      .on(table.correlationKey, table.log, table.sequence)
      .where(sql`${table.correlationKey} is not null`),
    index('entries_gaps').on(table.log, table.sequence).where(sql`${table.isGap}`),
  ],
);

const ofLog = () =>
  integer('log')
    .notNull()
    .references(() => logs.key, { onDelete: 'cascade' });

/** Where ingest stands on each node, in its vendor's own terms. */
export const checkpoints = tapline.table(
  'checkpoints',
  { log: ofLog(), node: text('node').notNull(), scope: text('scope').notNull(), state: jsonb('state').notNull() },
  (table) => [primaryKey({ columns: [table.log, table.node] })],
);

/** The broker's ids of the copies last stored, one row for each batch. They outlast retention, to spot redeliveries. */
export const storedIds = tapline.table(
  'receipts',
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
