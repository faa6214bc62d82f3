import { and, type BuildColumns, eq, type SQL, sql } from 'drizzle-orm';
import type { PgTableWithColumns } from 'drizzle-orm/pg-core';
import type { Database, Engine } from './engines/engine.ts';
import { isUniqueViolation, StoreError } from './engines/errors.ts';
import type { jobColumns } from './tables/jobs.ts';
import { storable } from './text.ts';

type Columns = BuildColumns<string, ReturnType<typeof jobColumns<string>>, 'pg'>;
type JobTable = PgTableWithColumns<{ name: string; schema: string; columns: Columns; dialect: 'pg' }>;

export type JobRow = JobTable['$inferSelect'];
type Held = Pick<JobRow, 'id' | 'epoch'>;

/** A job's last change. `alongWith` is saved in the same transaction. */
export type Ending<Row extends JobRow> = Partial<Row> &
  Pick<Row, 'state' | 'detail'> & { alongWith?(db: Database): Promise<void> };

/** A lost connection, a rollback, a full, stopping or read-only server, or an error that has no SQLSTATE. */
export function isOutage(error: unknown): boolean {
  return error instanceof StoreError && /^(?:08|40|5[37]|25006|EPIPE|(?!\w{5}$))/.test(error.code ?? '');
}

/** The jobs of one kind. Only a running one can change. */
export class JobRecords<Row extends JobRow> {
  readonly #engine: Engine;
  readonly #table: JobTable;

  constructor(engine: Engine, table: { $inferSelect: Row }) {
    this.#engine = engine;
    this.#table = table as unknown as JobTable;
  }

  /** Null if a unique index of the table keeps it out. */
  async begin(job: JobTable['$inferInsert']): Promise<Row | null> {
    try {
      const [row] = await this.#engine.db.insert(this.#table).values(job).returning();
      return row as Row;
    } catch (error) {
      if (isUniqueViolation(error)) return null;
      throw error;
    }
  }

  async running(): Promise<Row[]> {
    return (await this.#engine.db.select().from(this.#table).where(this.#isRunning())) as Row[];
  }

  /** Null if it has ended, or another epoch has begun. */
  save({ id, epoch }: Held, change: Partial<Row>, db = this.#engine.db): Promise<Row | null> {
    return this.#update(db, id, change, eq(this.#table.epoch, epoch));
  }

  /** Null if another gateway was quicker. */
  takeOver(job: Held, gateway: string): Promise<Row | null> {
    return this.save(job, { gateway, epoch: job.epoch + 1 } as Partial<Row>);
  }

  finish(job: Held, { alongWith, detail, ...change }: Ending<Row>): Promise<void> {
    const ending = { ...change, detail: detail && storable(detail), finishedAt: sql`now()` };
    return this.#engine.transaction(async ({ db }) => {
      if (await this.save(job, ending as unknown as Partial<Row>, db)) await alongWith?.(db);
    });
  }

  /** For whichever gateway runs it, now or later. */
  async askToStop(id: string, why: { isCancelling: true } | { refusal: string }): Promise<void> {
    await this.#update(this.#engine.db, id, why);
  }

  async #update(db: Database, id: string, change: Partial<JobRow>, condition?: SQL): Promise<Row | null> {
    const [row = null] = await db
      .update(this.#table)
      .set(change)
      .where(and(eq(this.#table.id, id), this.#isRunning(), condition))
      .returning();
    return row as Row | null;
  }

  #isRunning(): SQL {
    return sql`${this.#table.state} = 'RUNNING'`;
  }
}
