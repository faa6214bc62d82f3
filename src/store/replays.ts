import { and, desc, eq, inArray, notInArray } from 'drizzle-orm';
import type { Tap } from '../model/resource.ts';
import type { Database, Engine } from './engines/engine.ts';
import { JobRecords } from './jobs.ts';
import { replays, resources } from './tables.ts';
import { matches } from './text.ts';

export const REPLAYS_KEPT = 100;

export type Replay = typeof replays.$inferSelect;

export interface ReplayOfTap {
  replay: Replay;
  tap: Tap;
}

export interface ReplayQuery {
  tapId?: string | undefined;
  states?: Replay['state'][] | undefined;
}

/** Each tap's newest replays. */
export class ReplayRecords {
  readonly jobs: JobRecords<Replay>;
  readonly #db: Database;

  constructor(engine: Engine) {
    this.jobs = new JobRecords(engine, replays);
    this.#db = engine.db;
  }

  /** Deletes the tap's oldest, so that there is room for one more. */
  async makeRoom(tapId: string): Promise<void> {
    const ofTap = eq(replays.tapId, tapId);
    const kept = this.#db
      .select({ id: replays.id })
      .from(replays)
      .where(ofTap)
      .orderBy(desc(replays.sequence))
      .limit(REPLAYS_KEPT - 1);
    await this.#db.delete(replays).where(and(ofTap, notInArray(replays.id, kept)));
  }

  async find(id: string): Promise<ReplayOfTap | null> {
    const [row] = await this.#db
      .select({ replay: replays, tap: resources })
      .from(replays)
      .innerJoin(resources, eq(resources.id, replays.tapId))
      .where(matches(replays.id, id));
    return (row as ReplayOfTap | undefined) ?? null;
  }

  /** Newest first. */
  async list({ tapId, states }: ReplayQuery, limit = REPLAYS_KEPT): Promise<ReplayOfTap[]> {
    const rows = await this.#db
      .select({ replay: replays, tap: resources })
      .from(replays)
      .innerJoin(resources, eq(resources.id, replays.tapId))
      .where(and(tapId === undefined ? undefined : eq(replays.tapId, tapId), states && inArray(replays.state, states)))
      .orderBy(desc(replays.sequence))
      .limit(limit);
    return rows as ReplayOfTap[];
  }
}
