import { bigint, index, integer, text } from 'drizzle-orm/pg-core';
import { counter, instant, tapline } from './columns.ts';
import { resources } from './resources.ts';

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
