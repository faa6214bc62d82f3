import { and, desc, eq, gt, inArray, lt, or, type SQL, sql } from 'drizzle-orm';
import type { Maybe } from '../model/input.ts';
import type { Outcome, ReportedObject } from '../port/definitions.ts';
import type { Database, Engine } from './engines/engine.ts';
import { JobRecords } from './jobs.ts';
import type { Newest } from './pages.ts';
import { restoreObjects, restores } from './tables.ts';
import { matches, storable } from './text.ts';

export type Restore = typeof restores.$inferSelect;

interface RestoreQuery {
  broker?: Maybe<string>;
  state?: Maybe<Restore['state']>;
}

interface ReportQuery {
  outcomes?: Maybe<readonly Outcome[]>;
  section?: Maybe<string>;
}

type ReportRow = typeof restoreObjects.$inferSelect;

const ROWS_PER_INSERT = 5000;

function matching({ broker, state }: RestoreQuery): SQL | undefined {
  return and(matches(restores.broker, broker), matches(restores.state, state));
}

function inReport(id: string, { outcomes, section }: ReportQuery): SQL | undefined {
  return and(
    eq(restoreObjects.restoreId, id),
    outcomes ? inArray(restoreObjects.outcome, [...outcomes]) : undefined,
    matches(restoreObjects.section, section),
  );
}

/** One parameter for all rows: building a statement with six for each takes longer than running it. */
function insertion(id: string, objects: readonly ReportedObject[], start: number): SQL {
  const rows = objects.map(({ section, name, outcome, detail }) => [
    storable(section),
    storable(name),
    outcome,
    detail && storable(detail),
  ]);
  return sql`insert into ${restoreObjects} (restore_id, position, section, name, outcome, detail)
    select ${id}, ${start}::integer + place, item ->> 0, item ->> 1, item ->> 2, item ->> 3
    from jsonb_array_elements(${JSON.stringify(rows)}::text::jsonb) with ordinality as items (item, place)`;
}

/** For a restore's ending, so that the state and the report show together or not at all. */
export function savingReport(id: string, report: readonly ReportedObject[]): (db: Database) => Promise<void> {
  return async (db) => {
    for (let start = 0; start < report.length; start += ROWS_PER_INSERT) {
      await db.execute(insertion(id, report.slice(start, start + ROWS_PER_INSERT), start));
    }
  };
}

/** Restores and their reports. */
export class RestoreRecords {
  readonly jobs: JobRecords<Restore>;
  readonly #db: Database;

  constructor(engine: Engine) {
    this.jobs = new JobRecords(engine, restores);
    this.#db = engine.db;
  }

  async find(id: string): Promise<Restore | null> {
    const [restore] = await this.#select(matches(restores.id, id), 1);
    return restore ?? null;
  }

  async runningWith(backupId: string): Promise<Restore | null> {
    const usesIt = or(eq(restores.backupId, backupId), eq(restores.safetyBackupId, backupId));
    const [restore] = await this.#select(and(eq(restores.state, 'RUNNING'), usesIt), 1);
    return restore ?? null;
  }

  list(query: RestoreQuery, { before, limit }: Newest): Promise<Restore[]> {
    return this.#select(and(matching(query), before === undefined ? undefined : lt(restores.sequence, before)), limit);
  }

  async count(query: RestoreQuery): Promise<number> {
    return this.#db.$count(restores, matching(query));
  }

  report(id: string, query: ReportQuery, after: number | undefined, limit: number): Promise<ReportRow[]> {
    const { position } = restoreObjects;
    return this.#db
      .select()
      .from(restoreObjects)
      .where(and(inReport(id, query), after === undefined ? undefined : gt(position, sql`${after}::bigint`)))
      .orderBy(position)
      .limit(limit);
  }

  async countReport(id: string, query: ReportQuery): Promise<number> {
    return this.#db.$count(restoreObjects, inReport(id, query));
  }

  #select(where: SQL | undefined, limit: number): Promise<Restore[]> {
    return this.#db.select().from(restores).where(where).orderBy(desc(restores.sequence)).limit(limit);
  }
}
