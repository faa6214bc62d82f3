import { and, count, desc, eq, gt, inArray, lt, or, type SQL, sql } from 'drizzle-orm';
import type { Ending, Newest, Outcome, Progress, Restore } from '../model/backup.ts';
import type { Maybe } from '../model/input.ts';
import type { ReportedObject } from '../port/definitions.ts';
import type { Engine } from './engines/engine.ts';
import { isUniqueViolation } from './engines/errors.ts';
import { restoreObjects, restores } from './tables.ts';
import { matches, storable } from './text.ts';

export interface RestoreQuery {
  broker?: Maybe<string>;
  state?: Maybe<Restore['state']>;
}

export interface ReportQuery {
  outcomes?: Maybe<readonly Outcome[]>;
  section?: Maybe<string>;
}

export type NewRestore = Omit<Restore, 'sequence' | 'safetyBackupId' | 'finishedAt' | keyof Ending> & {
  gateway: string;
};
export type Running = Pick<Restore, 'id' | 'broker'> & { gateway: string };
export type ReportRow = ReportedObject & { position: number };

const ROWS_PER_INSERT = 5000;
const isRunning = eq(restores.state, 'RUNNING');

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

/** Restores and their reports. Only a running one can change. */
export class RestoreRecords {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Null if one is running on the broker, or has had that turn. */
  async begin(restore: NewRestore): Promise<Restore | null> {
    try {
      const [row] = await this.#engine.db
        .insert(restores)
        .values({ ...restore, state: 'RUNNING' })
        .returning();
      return row as Restore;
    } catch (error) {
      if (isUniqueViolation(error)) return null;
      throw error;
    }
  }

  /** False if it is no longer running. */
  async advance(
    id: string,
    change: { gateway: string; progress: Progress; safetyBackupId?: string | null },
  ): Promise<boolean> {
    const progress = { ...change.progress, phase: storable(change.progress.phase) };
    const rows = await this.#engine.db
      .update(restores)
      .set({ ...change, progress })
      .where(and(eq(restores.id, id), isRunning))
      .returning({ id: restores.id });
    return rows.length > 0;
  }

  /** The state and the report show together or not at all. */
  finish(id: string, ending: Ending, progress: Progress, report: readonly ReportedObject[]): Promise<void> {
    return this.#engine.transaction(async ({ db }) => {
      const rows = await db
        .update(restores)
        .set({
          ...ending,
          detail: ending.detail && storable(ending.detail),
          progress: { ...progress, phase: storable(progress.phase) },
          finishedAt: new Date(),
        })
        .where(and(eq(restores.id, id), isRunning))
        .returning({ id: restores.id });
      if (rows.length === 0) return;
      for (let start = 0; start < report.length; start += ROWS_PER_INSERT) {
        await db.execute(insertion(id, report.slice(start, start + ROWS_PER_INSERT), start));
      }
    });
  }

  running(): Promise<Running[]> {
    const { id, broker, gateway } = restores;
    return this.#engine.db.select({ id, broker, gateway }).from(restores).where(isRunning);
  }

  /** False if it has ended meanwhile, or its gateway has come back under a new id. */
  async abandon({ id, gateway }: Running, ending: Ending): Promise<boolean> {
    const rows = await this.#engine.db
      .update(restores)
      .set({ ...ending, finishedAt: new Date() })
      .where(and(eq(restores.id, id), isRunning, eq(restores.gateway, gateway)))
      .returning({ id: restores.id });
    return rows.length > 0;
  }

  async find(id: string): Promise<Restore | null> {
    const [restore] = await this.#select(matches(restores.id, id), 1);
    return restore ?? null;
  }

  async runningWith(backupId: string): Promise<Restore | null> {
    const usesIt = or(eq(restores.backupId, backupId), eq(restores.safetyBackupId, backupId));
    const [restore] = await this.#select(and(isRunning, usesIt), 1);
    return restore ?? null;
  }

  list(query: RestoreQuery, { before, limit }: Newest): Promise<Restore[]> {
    return this.#select(and(matching(query), before === undefined ? undefined : lt(restores.sequence, before)), limit);
  }

  async count(query: RestoreQuery): Promise<number> {
    const [row] = await this.#engine.db.select({ all: count() }).from(restores).where(matching(query));
    return row?.all ?? 0;
  }

  async report(id: string, query: ReportQuery, after: number | undefined, limit: number): Promise<ReportRow[]> {
    const { position } = restoreObjects;
    const rows = await this.#engine.db
      .select()
      .from(restoreObjects)
      .where(and(inReport(id, query), after === undefined ? undefined : gt(position, sql`${after}::bigint`)))
      .orderBy(position)
      .limit(limit);
    return rows as ReportRow[];
  }

  async countReport(id: string, query: ReportQuery): Promise<number> {
    const [row] = await this.#engine.db.select({ all: count() }).from(restoreObjects).where(inReport(id, query));
    return row?.all ?? 0;
  }

  async #select(where: SQL | undefined, limit: number): Promise<Restore[]> {
    const query = this.#engine.db.select().from(restores).where(where);
    return (await query.orderBy(desc(restores.sequence)).limit(limit)) as Restore[];
  }
}
