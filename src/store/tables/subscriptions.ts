import { bigint, index, integer, text } from 'drizzle-orm/pg-core';
import { counter, instant, tapline } from './columns.ts';
import { resources } from './resources.ts';

/** What outlasts reclaiming. */
const settingsAndPosition = () => ({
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
  createdAt: instant('created_at').notNull(),
});

/** Tapline's durable subscriptions. */
export const subscriptions = tapline.table(
  'subscriptions',
  {
    ...settingsAndPosition(),
    /** The installation's uptime when it was last used; null while a reader is attached. */
    idleSince: bigint('idle_since', { mode: 'number' }),
    /** The attachment that may deliver, and its gateway while that is alive. */
    reader: text('reader'),
    gateway: text('gateway'),
    /** At the reader's last report: its unacknowledged messages, and the tap's count at the newest that it sent. */
    outstanding: integer('outstanding').notNull().default(0),
    sentMessages: counter('sent_messages').default(0),
  },
  (table) => [index('subscriptions_tap').on(table.tapId)],
);

/** These hold no backlog and are not listed, but a reader that returns goes on from its position. */
export const reclaimedSubscriptions = tapline.table('reclaimed_subscriptions', settingsAndPosition(), (table) => [
  index('reclaimed_subscriptions_tap').on(table.tapId),
]);
