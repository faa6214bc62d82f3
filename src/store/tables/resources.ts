import { sql } from 'drizzle-orm';
import { boolean, check, integer, jsonb, primaryKey, text, unique, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import { counter, instant, tapline } from './columns.ts';

export const installation = tapline.table(
  'installation',
  {
    isOnlyRow: boolean('is_only_row').primaryKey().default(true),
    id: text('id').notNull(),
    /** How long a gateway has run on this store, in all. Idle subscriptions age by this clock. */
    uptimeMs: counter('uptime_ms').default(0),
    /** Encrypts the cursors and ids of views. */
    cursorKey: uuid('cursor_key').notNull().defaultRandom(),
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
    /** The set of the file whose apply made it. */
    set: text('set_name'),
    /** Of a tap's log. They are here because whoever makes a cursor has the tap at hand. */
    forks: jsonb('forks'),
  },
  (table) => [
    unique('resources_name').on(table.broker, table.kind, table.name),
    uniqueIndex('resources_tap_name').on(table.name).where(sql`${table.kind} = 'TAP'`),
  ],
);

/** The brokers' own durable subscriptions that have had no consumer at any look since `since`. */
export const unattended = tapline.table(
  'unattended',
  {
    broker: text('broker').notNull(),
    /** Tells a queue from an earlier one of its name. */
    key: text('key').notNull(),
    since: instant('since').notNull(),
    /** In the vendor's own terms, such as counters that show a consumer came and went between two looks. */
    state: jsonb('state').notNull(),
  },
  (table) => [primaryKey({ columns: [table.broker, table.key] })],
);
