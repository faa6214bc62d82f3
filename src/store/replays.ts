import { and, desc, eq, lt, notExists, notInArray, or, sql } from 'drizzle-orm';
import type { Replay, ReplayEnding, ReplayProgress } from '../model/replay.ts';
import type { Tap } from '../model/resource.ts';
import type { Database } from './engines/engine.ts';
import { isUniqueViolation } from './engines/errors.ts';
import { gateways, replays, resources } from './tables.ts';
import { matches, storable } from './text.ts';

export const REPLAYS_KEPT = 100;

export interface ReplayOfTap {
  replay: Replay;
  tap: Tap;
}

const isRunning = eq(replays.state, 'RUNNING');
const NOW = sql`now()`;
const LOST =
  "Its gateway was lost. One burst after `cursor`, of a tenth of a second's messages or a single one, may have been sent.";

/** Each tap's newest replays. */
export class ReplayRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Null if one of the tap is running. */
  async begin(replay: typeof replays.$inferInsert): Promise<Replay | null> {
    await this.#closeAbandoned();
    const ofTap = eq(replays.tapId, replay.tapId);
    const kept = this.#db
      .select({ id: replays.id })
      .from(replays)
      .where(ofTap)
      .orderBy(desc(replays.sequence))
      .limit(REPLAYS_KEPT - 1);
    await this.#db.delete(replays).where(and(ofTap, notInArray(replays.id, kept)));
    try {
      const [row = null] = await this.#db.insert(replays).values(replay).returning();
      return row;
    } catch (error) {
      if (isUniqueViolation(error)) return null;
      throw error;
    }
  }

  /** `ENDED` if it was given up, or its tap deleted. */
  async advance(id: string, progress: ReplayProgress): Promise<'RUNNING' | 'CANCELLING' | 'ENDED'> {
    const [row] = await this.#db
      .update(replays)
      .set({ ...progress, heardAt: NOW })
      .where(and(eq(replays.id, id), isRunning))
      .returning({ isCancelling: replays.isCancelling });
    if (!row) return 'ENDED';
    return row.isCancelling ? 'CANCELLING' : 'RUNNING';
  }

  /** Also over one that was given up, since its own gateway knows better what it sent. */
  async finish(id: string, progress: ReplayProgress, { state, detail }: ReplayEnding): Promise<void> {
    const ending = { state, detail: detail && storable(detail), finishedAt: NOW };
    await this.#db
      .update(replays)
      .set({ ...progress, ...ending })
      .where(eq(replays.id, id));
  }

  async cancel(id: string): Promise<void> {
    await this.#db
      .update(replays)
      .set({ isCancelling: true })
      .where(and(eq(replays.id, id), isRunning));
  }

  async find(id: string): Promise<ReplayOfTap | null> {
    await this.#closeAbandoned();
    const [row] = await this.#db
      .select({ replay: replays, tap: resources })
      .from(replays)
      .innerJoin(resources, eq(resources.id, replays.tapId))
      .where(matches(replays.id, id));
    return (row as ReplayOfTap | undefined) ?? null;
  }

  /** Newest first. */
  async ofTap(tapId: string): Promise<Replay[]> {
    await this.#closeAbandoned();
    return this.#db.select().from(replays).where(eq(replays.tapId, tapId)).orderBy(desc(replays.sequence));
  }

  /** The silence covers one that was stored although its gateway never heard so. */
  async #closeAbandoned(): Promise<void> {
    const itsGateway = this.#db.select().from(gateways).where(eq(gateways.id, replays.gateway));
    const isSilent = lt(replays.heardAt, sql`now() - interval '2 minutes'`);
    await this.#db
      .update(replays)
      .set({ state: 'INTERRUPTED', detail: LOST, finishedAt: NOW })
      .where(and(isRunning, or(notExists(itsGateway), isSilent)));
  }
}
