import { sql } from 'drizzle-orm';
import {
  bigint,
  boolean,
  check,
  customType,
  index,
  integer,
  jsonb,
  pgSchema,
  primaryKey,
  smallint,
  text,
  timestamp,
  unique,
  uniqueIndex,
} from 'drizzle-orm/pg-core';

const bytea = customType<{ data: Buffer; driverData: Uint8Array }>({
  dataType: () => 'bytea',
  fromDriver: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
});
const counter = (name: string) => bigint(name, { mode: 'number' }).notNull();
const instant = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });

export const tapline = pgSchema('tapline');

export const installation = tapline.table(
  'installation',
  {
    isOnlyRow: boolean('is_only_row').primaryKey().default(true),
    id: text('id').notNull(),
    /** How long a gateway has run on this store, in all. Idle subscriptions age by this clock. */
    uptimeMs: counter('uptime_ms').default(0),
  },
  (table) => [check('installation_has_one_row', sql`${table.isOnlyRow}`)],
);

/** What Tapline owns: the intent, and what the last reconcile pass saw. */
export const resources = tapline.table(
  'resources',
  {
    id: text('id').primaryKey(),
    broker: text('broker').notNull(),
    kind: text('kind').notNull(),
    name: text('name').notNull(),
    spec: jsonb('spec').notNull(),
    generation: integer('generation').notNull(),
    intent: text('intent').notNull(),
    acceptedHazards: jsonb('accepted_hazards').notNull(),
    status: jsonb('status').notNull(),
    createdAt: instant('created_at').notNull(),
    installedBy: text('installed_by').notNull(),
    installedAt: instant('installed_at').notNull(),
    reason: text('reason'),
    adoptedAt: instant('adopted_at'),
  },
  (table) => [
    unique('resources_name').on(table.broker, table.kind, table.name),
    uniqueIndex('resources_tap_name').on(table.name).where(sql`${table.kind} = 'TAP'`),
  ],
);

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
  /** Entries up to this one were stored before ids were indexed, and have yet to get their keys. */
  unkeyedSequence: counter('unkeyed_sequence').default(0),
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

/** Where ingest stands on each node, in its adapter's own terms. */
export const checkpoints = tapline.table(
  'checkpoints',
  { log: ofLog(), node: text('node').notNull(), scope: text('scope').notNull(), state: jsonb('state').notNull() },
  (table) => [primaryKey({ columns: [table.log, table.node] })],
);

/** The broker's ids of the copies last stored, one row for each batch. They outlast retention, to spot redeliveries. */
export const receipts = tapline.table(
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

/** Tapline's durable subscriptions. */
export const subscriptions = tapline.table(
  'subscriptions',
  {
    id: text('id').primaryKey(),
    tapId: text('tap_id')
      .notNull()
      .references(() => resources.id, { onDelete: 'cascade' }),
    principal: text('principal').notNull(),
    name: text('name').notNull(),
    /** JSON, kept as text because jsonb refuses an escaped NUL. */
    filter: text('filter'),
    acknowledgement: text('acknowledgement').notNull(),
    maxUnacknowledged: integer('max_unacknowledged').notNull(),
    inactiveTimeoutMs: counter('inactive_timeout_ms'),
    acknowledgedSequence: counter('acknowledged_sequence'),
    acknowledgedMessages: counter('acknowledged_messages'),
    /** The installation's uptime when it was last used; null while a reader is attached. */
    idleSince: bigint('idle_since', { mode: 'number' }),
    createdAt: instant('created_at').notNull(),
  },
  (table) => [index('subscriptions_tap').on(table.tapId)],
);

/** The brokers' own durable subscriptions that have had no consumer at any look since `since`. */
export const unattended = tapline.table(
  'unattended',
  {
    broker: text('broker').notNull(),
    /** Tells a queue from an earlier one of its name. */
    key: text('key').notNull(),
    since: instant('since').notNull(),
    /** In the adapter's own terms, such as counters that show a consumer came and went between two looks. */
    state: jsonb('state').notNull(),
  },
  (table) => [primaryKey({ columns: [table.broker, table.key] })],
);

const inOrder = () => bigint('sequence', { mode: 'number' }).notNull().generatedAlwaysAsIdentity().unique();

export const backups = tapline.table('backups', {
  id: text('id').primaryKey(),
  sequence: inOrder(),
  source: text('source').notNull(),
  kind: text('kind').notNull(),
  broker: text('broker'),
  vhost: text('vhost'),
  /** Both are JSON, kept as text because jsonb refuses an escaped NUL. `names` is long, and read only on demand. */
  contents: text('contents').notNull(),
  names: text('names').notNull(),
  sha256: text('sha256').notNull(),
  size: integer('size').notNull(),
  keyId: text('key_id').notNull(),
  sealVersion: smallint('seal_version').notNull(),
  createdAt: instant('created_at').notNull(),
  createdBy: text('created_by').notNull(),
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
    sha256: text('sha256').notNull(),
    broker: text('broker'),
    format: text('format').notNull(),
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
    id: text('id').primaryKey(),
    sequence: inOrder(),
    turn: integer('turn').notNull(),
    backupId: text('backup_id').notNull(),
    safetyBackupId: text('safety_backup_id'),
    broker: text('broker').notNull(),
    vhost: text('vhost'),
    mode: text('mode').notNull(),
    force: boolean('force').notNull(),
    digest: text('digest').notNull(),
    state: text('state').notNull(),
    progress: jsonb('progress').notNull(),
    summary: text('summary'),
    detail: text('detail'),
    counts: jsonb('counts'),
    startedAt: instant('started_at').notNull(),
    startedBy: text('started_by').notNull(),
    finishedAt: instant('finished_at'),
  },
  (table) => [
    uniqueIndex('restores_one_running').on(table.broker).where(sql`${table.state} = 'RUNNING'`),
    // Of two that were planned after the same restore only one starts, even if it has ended before the other tries.
    unique('restores_turn').on(table.broker, table.turn),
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
    outcome: text('outcome').notNull(),
    detail: text('detail'),
  },
  (table) => [primaryKey({ columns: [table.restoreId, table.position] })],
);
