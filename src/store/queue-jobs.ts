import { and, desc, eq, gt, lt, ne, not, notInArray, type SQL, sql } from 'drizzle-orm';
import type { Maybe } from '../model/input.ts';
import type { Database, Engine } from './engines/engine.ts';
import { JobRecords } from './jobs.ts';
import { queueJobs, queuePlans } from './tables.ts';
import { matches } from './text.ts';

export const JOBS_KEPT = 1000;
export const PLAN_MINUTES = 60;

export type QueueJob = typeof queueJobs.$inferSelect;
export type QueuePlan = typeof queuePlans.$inferSelect;

const PLACE = ['broker', 'vhost', 'queue'] as const;
export type JobPlace = Partial<Record<(typeof PLACE)[number], Maybe<string>>>;

const isFresh = (minutes: number): SQL => gt(queuePlans.madeAt, sql`now() - make_interval(mins => ${minutes})`);

/** The plans that can still be started, and the newest jobs. */
export class QueueJobRecords {
  readonly jobs: JobRecords<QueueJob>;
  readonly #db: Database;

  constructor(engine: Engine) {
    this.jobs = new JobRecords(engine, queueJobs);
    this.#db = engine.db;
  }

  async addPlan(plan: typeof queuePlans.$inferInsert): Promise<void> {
    await this.#db.insert(queuePlans).values(plan);
  }

  /** One that a job runs on never grows too old. */
  async findPlan(id: string, isRunning = false): Promise<QueuePlan | null> {
    const wanted = and(matches(queuePlans.id, id), isRunning ? undefined : isFresh(PLAN_MINUTES));
    return (await this.#db.select().from(queuePlans).where(wanted))[0] ?? null;
  }

  async deletePlan(id: string, db = this.#db): Promise<void> {
    await db.delete(queuePlans).where(eq(queuePlans.id, id));
  }

  async find(id: string): Promise<QueueJob | null> {
    return (await this.#db.select().from(queueJobs).where(matches(queueJobs.id, id)))[0] ?? null;
  }

  /** Newest first. */
  all(place: JobPlace = {}): Promise<QueueJob[]> {
    const wanted = PLACE.map((key) =>
      typeof place[key] === 'string' ? matches(queueJobs[key], place[key]) : undefined,
    );
    return this.#db
      .select()
      .from(queueJobs)
      .where(and(...wanted))
      .orderBy(desc(queueJobs.sequence))
      .limit(JOBS_KEPT);
  }

  /** A plan outlives its time by a minute, so that a job which starts just then keeps it. */
  async deleteOld(): Promise<void> {
    const db = this.#db;
    const inUse = db.select({ id: queueJobs.planId }).from(queueJobs).where(eq(queueJobs.state, 'RUNNING'));
    await db.delete(queuePlans).where(and(not(isFresh(PLAN_MINUTES + 1)), notInArray(queuePlans.id, inUse)));
    const oldest = sql`(select max(sequence) - ${JOBS_KEPT} from ${queueJobs})`;
    await db.delete(queueJobs).where(and(ne(queueJobs.state, 'RUNNING'), lt(queueJobs.sequence, oldest)));
  }
}
