import { and, asc, desc, eq, type SQL, sql } from 'drizzle-orm';
import type { LogEntry } from '../../model/log.ts';
import type { Database, Engine } from '../engines/engine.ts';
import type { Space } from '../space.ts';
import { checkpoints, entries, logs, storedIds } from '../tables.ts';
import { appendStatement, type Claim, fromStorable, isLeasedTo, type NewEntries } from './append.ts';
import { asStored, COPY_TARGET, EncodedEntries, type Totals } from './entry-codec.ts';

export class LostClaimError extends Error {
  override readonly name = 'LostClaimError';
  override readonly message = "Another writer has this tap's log, or the tap was deleted or given another mask.";
}

/** Up to this size the entries go inside the statement: one round trip, where a COPY and its transaction take five. */
const INLINE_BYTES = 32 * 1024;

/** A time further ahead than this came from a wrong clock, and following it would stop the log's time for as long. */
const MAX_SKEW_MS = 10 * 60_000;

/** Searches by time need it never to fall along a log, though a clock is set back or the next writer's is slower. */
function timeAfter(previous: number): number {
  const now = Date.now();
  return previous - now > MAX_SKEW_MS ? now : Math.max(previous, now);
}

async function headAfter(db: Database, statement: SQL): Promise<Totals> {
  const [head] = (await db.execute(statement)) as Record<keyof Totals, string>[];
  if (!head) throw new LostClaimError();
  return { sequence: Number(head.sequence), messages: Number(head.messages), bytes: Number(head.bytes) };
}

/** The writing side of taps' logs. */
export class LogWriter {
  readonly #engine: Engine;
  readonly #space: Space;

  constructor(engine: Engine, space: Space) {
    this.#engine = engine;
    this.#space = space;
  }

  /** Throws a `Failure` while the disk is too full for capture. */
  requireRoom(): void {
    this.#space.requireRoom();
  }

  /** Waits for an earlier writer's open transaction, so that what is read afterwards is all that it ever stored. */
  async claim(tapId: string, holder: string | null = null): Promise<Claim> {
    const { db } = this.#engine;
    const [claim] = await db
      .update(logs)
      .set({ epoch: sql`${logs.epoch} + 1` })
      .where(and(eq(logs.tapId, tapId), isLeasedTo(holder, true)))
      .returning({ log: logs.key, epoch: logs.epoch });
    if (!claim) throw new LostClaimError();
    const [newest] = await db
      .select({ at: entries.capturedAt })
      .from(entries)
      .where(eq(entries.log, claim.log))
      .orderBy(desc(entries.sequence))
      .limit(1);
    return { ...claim, holder, capturedAt: newest?.at.getTime() ?? 0 };
  }

  async checkpoints({ log }: Claim): Promise<Map<string, unknown>> {
    const rows = await this.#engine.db.select().from(checkpoints).where(eq(checkpoints.log, log));
    return new Map(rows.map(({ node, state }) => [node, fromStorable(state)]));
  }

  async storedIds({ log }: Claim, scope: string): Promise<string[]> {
    const rows = await this.#engine.db
      .select({ ids: storedIds.ids })
      .from(storedIds)
      .where(and(eq(storedIds.log, log), eq(storedIds.scope, scope)))
      .orderBy(asc(storedIds.total));
    return rows.flatMap(({ ids }) => ids.split(','));
  }

  /**
   * All or nothing. Sequence numbers are given out under the log's row lock, so their order is commit order.
   * Resolves with the new entries, as a reader would get them.
   */
  async append(claim: Claim, batch: NewEntries): Promise<LogEntry[]> {
    const encoded = new EncodedEntries(batch.gaps, batch.messages);
    claim.capturedAt = timeAfter(claim.capturedAt);
    const capturedAt = new Date(claim.capturedAt);
    const isInline = encoded.size.bytes <= INLINE_BYTES;
    const statement = appendStatement(claim, batch, encoded, capturedAt, isInline);
    // A gap alone is let through, so that a tap can be removed.
    if (isInline && (batch.progress || batch.messages.length > 0)) this.requireRoom();
    const head = isInline
      ? await headAfter(this.#engine.db, statement)
      : await this.#engine.transaction(async ({ db, copy }) => {
          // Inside the transaction, so that it sees what the appends before it took.
          this.#space.requireRoom(encoded.size.bytes);
          const advanced = await headAfter(db, statement);
          await copy(COPY_TARGET, encoded.toCopy(claim.log, batch.node, capturedAt, advanced));
          return advanced;
        });
    this.#space.onAppend(encoded.size.bytes);
    return asStored(batch, capturedAt, head);
  }
}
