import { sql } from 'drizzle-orm';
import { doublePrecision, integer, text, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Edits } from '../../message/mend/edits.ts';
import type { Decoding } from '../../model/decoding.ts';
import type { Hazard } from '../../model/hazard.ts';
import type { Place } from '../../model/place.ts';
import type { MessageTally } from '../../port/queues.ts';
import { bytea, instant, tapline } from './columns.ts';
import { jobColumns, jsonText } from './jobs.ts';

export type QueueAction = 'RETRY' | 'MOVE' | 'DISCARD';

/** What a job is to do, as a reading of its queue found. */
export interface QueueWork {
  decode: Decoding | null;
  edits: Edits | null;
  targets: MessageTally['targets'];
  /** Those that follow from the messages. Those of the queues are looked for again at the start. */
  hazards: Hazard[];
}

const subjectColumns = () => ({
  node: text('node').notNull(),
  vhost: text('vhost'),
  queue: text('queue').notNull(),
  action: text('action').$type<QueueAction>().notNull(),
  /** The queue that a move goes to. */
  to: text('to'),
  /** What a grant has to cover. */
  place: jsonText('place').$type<Place>().notNull(),
  total: integer('total').notNull(),
});

/** It holds values to be set in messages, so it is deleted when its job ends, or soon after it was made. */
export const queuePlans = tapline.table('queue_plans', {
  id: text('id').primaryKey(),
  broker: text('broker').notNull(),
  ...subjectColumns(),
  work: jsonText('work').$type<QueueWork>().notNull(),
  /** Eight bytes for each message. */
  keys: bytea('keys').notNull(),
  madeAt: instant('made_at').notNull().defaultNow(),
});

export const queueJobs = tapline.table(
  'queue_jobs',
  {
    ...jobColumns<'SUCCEEDED' | 'CANCELLED' | 'FAILED'>(),
    ...subjectColumns(),
    planId: text('plan_id').notNull().unique(),
    /** The name of the lock on its queue. */
    lock: text('lock').notNull(),
    perSecond: doublePrecision('per_second'),
    /** While it runs, one that a broker's crash brought back counts again. */
    done: integer('done').notNull().default(0),
    left: integer('left').notNull().default(0),
    /** How many are being acted on. */
    inDoubt: integer('in_doubt').notNull().default(0),
    /** How many others may be on their way to the back of the queue. */
    puttingBack: integer('putting_back').notNull().default(0),
    /** How many were in doubt when it was interrupted. */
    unsure: integer('unsure').notNull().default(0),
    possibleDuplicates: integer('possible_duplicates').notNull().default(0),
  },
  (table) => [uniqueIndex('queue_jobs_one_running').on(table.lock).where(sql`${table.state} = 'RUNNING'`)],
);
