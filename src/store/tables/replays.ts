import { sql } from 'drizzle-orm';
import { doublePrecision, index, integer, jsonb, text, uniqueIndex } from 'drizzle-orm/pg-core';
import type { MessageFilter } from '../../message/filter/filter.ts';
import type { Destination } from '../../port/sending.ts';
import { tapline } from './columns.ts';
import { jobColumns, jsonText } from './jobs.ts';
import { resources } from './resources.ts';

/** Which messages of its range a replay sends. */
export interface Selection {
  filter: MessageFilter | null;
  includesReplays: boolean;
  /** The cursor that it started after. An older release left this and the next out. */
  after?: string;
  /** Whether its caller named the node. */
  isNodeChosen?: boolean;
}

export const replays = tapline.table(
  'replays',
  {
    ...jobColumns<'SUCCEEDED' | 'CANCELLED' | 'FAILED' | 'INTERRUPTED'>(),
    tapId: text('tap_id')
      .notNull()
      .references(() => resources.id, { onDelete: 'cascade' }),
    node: text('node').notNull(),
    destination: jsonb('destination').$type<Destination>().notNull(),
    /** Null for one that an older release started, which cannot be resumed. */
    selection: jsonText('selection').$type<Selection>(),
    perSecond: doublePrecision('per_second').notNull(),
    total: integer('total').notNull(),
    skipped: integer('skipped').notNull(),
    /** Accepted by the broker. */
    sent: integer('sent').notNull().default(0),
    /** All that was to be sent up to here was accepted. */
    cursor: text('cursor').notNull(),
    /** The end of its range. */
    through: text('through').notNull(),
    /** How many after the cursor may have arrived. */
    inDoubt: integer('in_doubt').notNull().default(0),
    /** How many were in doubt, and were sent again. */
    possibleDuplicates: integer('possible_duplicates').notNull().default(0),
  },
  (table) => [
    uniqueIndex('replays_one_running').on(table.tapId).where(sql`${table.state} = 'RUNNING'`),
    index('replays_of_tap').on(table.tapId, table.sequence),
  ],
);
