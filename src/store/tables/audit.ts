import { index, integer, text } from 'drizzle-orm/pg-core';
import { inOrder, instant, tapline } from './columns.ts';

/** Times are the store's, so that several gateways' events compare. */
export const auditEvents = tapline.table(
  'audit_events',
  {
    sequence: inOrder(),
    at: instant('at').notNull().defaultNow(),
    actor: text('actor').notNull(),
    action: text('action').notNull(),
    broker: text('broker'),
    node: text('node'),
    description: text('description').notNull(),
    outcome: text('outcome').notNull(),
    detail: text('detail'),
    finishedAt: instant('finished_at'),
    attempts: integer('attempts').notNull().default(1),
  },
  (table) => [index('audit_events_at').on(table.at)],
);
