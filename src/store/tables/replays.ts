import { sql } from 'drizzle-orm';
import { boolean, doublePrecision, index, integer, jsonb, text, uniqueIndex } from 'drizzle-orm/pg-core';
import type { ReplayState } from '../../model/replay.ts';
import type { Destination } from '../../port/sending.ts';
import { inOrder, instant, tapline } from './columns.ts';
import { resources } from './resources.ts';

export const replays = tapline.table(
  'replays',
  {
    id: text('id').primaryKey(),
    sequence: inOrder(),
    tapId: text('tap_id')
      .notNull()
      .references(() => resources.id, { onDelete: 'cascade' }),
    broker: text('broker').notNull(),
    node: text('node').notNull(),
    destination: jsonb('destination').$type<Destination>().notNull(),
    perSecond: doublePrecision('per_second').notNull(),
    total: integer('total').notNull(),
    skipped: integer('skipped').notNull(),
    sent: integer('sent').notNull().default(0),
    cursor: text('cursor').notNull(),
    through: text('through').notNull(),
    state: text('state').$type<ReplayState>().notNull().default('RUNNING'),
    detail: text('detail'),
    isCancelling: boolean('is_cancelling').notNull().default(false),
    startedAt: instant('started_at').notNull().defaultNow(),
    startedBy: text('started_by').notNull(),
    finishedAt: instant('finished_at'),
    /** The one that runs it, and when that last saved its progress. */
    gateway: text('gateway').notNull(),
    heardAt: instant('heard_at').notNull().defaultNow(),
  },
  (table) => [
    uniqueIndex('replays_one_running').on(table.tapId).where(sql`${table.state} = 'RUNNING'`),
    index('replays_of_tap').on(table.tapId, table.sequence),
  ],
);
