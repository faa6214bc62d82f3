import { and, asc, eq, exists, notExists, type SQL, sql } from 'drizzle-orm';
import type { Gap, LogEntry } from '../model/log.ts';
import type { Message } from '../model/message.ts';
import type { Tally } from '../model/rates.ts';
import type { Mask } from '../model/tap.ts';
import type { Database, Engine } from './engine.ts';
import { asStored, COPY_TARGET, EncodedEntries, type Totals } from './entry-codec.ts';
import { checkpoints, leases, logs, receipts, resources } from './tables.ts';
import { addTally } from './tallies.ts';

/** The right to append to one log. The next claim voids it, and so does the end of its holder's lease. */
export interface Claim {
  log: number;
  /** The fencing token. */
  epoch: number;
  /** The gateway with the tap's lease; null for a log that no gateway has. */
  holder: string | null;
}

export interface Appendix {
  node: string;
  gaps: readonly Gap[];
  messages: readonly Message[];
  /** The mask that the messages went through. They are refused unless the tap still has it. */
  mask?: Mask | null;
  /** Where ingest stands once these are stored. */
  progress?: { checkpoint: unknown; scope: string; ids: readonly string[] };
}

export class LostClaimError extends Error {
  override readonly name = 'LostClaimError';
  override readonly message = "Another writer has this tap's log, or the tap was deleted or given another mask.";
}

/** With the lock, the lease cannot end between this check and the commit. */
function isLeasedTo(db: Database, holder: string | null, isLocking: boolean): SQL {
  const ofHolder = holder === null ? undefined : eq(leases.gateway, holder);
  const lease = db
    .select({ tapId: leases.tapId })
    .from(leases)
    .where(and(eq(leases.tapId, logs.tapId), ofHolder));
  if (holder === null) return notExists(lease);
  return exists(isLocking ? lease.for('share') : lease);
}

/** With the lock, no change of the mask can commit between this check and the append's commit. */
function hasMask(db: Database, mask: Mask | null): SQL {
  const isSame = sql`coalesce(${resources.spec}->'mask', 'null') = ${JSON.stringify(mask)}::text::jsonb`;
  const tap = db.select({ id: resources.id }).from(resources);
  return exists(tap.where(and(eq(resources.id, logs.tapId), isSame)).for('share'));
}

function tallyOf(gaps: readonly Gap[], { messages, bytes }: Totals): Tally {
  const missed = gaps.reduce((sum, gap) => sum + (gap.missed ?? 0), 0);
  return { messages, bytes: bytes - new EncodedEntries(gaps, []).size.bytes, gaps: gaps.length, missed };
}

/** A checkpoint may hold a broker's text, and jsonb refuses NUL and halves of surrogate pairs. Such a one goes as text. */
function storable(state: unknown): unknown {
  const json = JSON.stringify(state) ?? '';
  return /\\u(?:0000|d[89a-f])/.test(json) ? { escapedJson: json } : state;
}

function fromStorable(state: unknown): unknown {
  const json = (state as { escapedJson?: string } | null)?.escapedJson;
  return json === undefined ? state : JSON.parse(json);
}

/** The writing side of taps' logs. */
export class LogWriter {
  readonly #engine: Engine;
  readonly #onChurn: (bytes: number) => void;

  constructor(engine: Engine, onChurn: (bytes: number) => void) {
    this.#engine = engine;
    this.#onChurn = onChurn;
  }

  /** Waits for an earlier writer's open transaction, so that what is read afterwards is all that it ever stored. */
  async claim(tapId: string, holder: string | null = null): Promise<Claim> {
    const { db } = this.#engine;
    const [claim] = await db
      .update(logs)
      .set({ epoch: sql`${logs.epoch} + 1` })
      .where(and(eq(logs.tapId, tapId), isLeasedTo(db, holder, true)))
      .returning({ log: logs.key, epoch: logs.epoch });
    if (!claim) throw new LostClaimError();
    return { ...claim, holder };
  }

  async checkpoints({ log }: Claim): Promise<Map<string, unknown>> {
    const rows = await this.#engine.db.select().from(checkpoints).where(eq(checkpoints.log, log));
    return new Map(rows.map(({ node, state }) => [node, fromStorable(state)]));
  }

  async receipts({ log }: Claim, scope: string): Promise<string[]> {
    const rows = await this.#engine.db
      .select({ ids: receipts.ids })
      .from(receipts)
      .where(and(eq(receipts.log, log), eq(receipts.scope, scope)))
      .orderBy(asc(receipts.total));
    return rows.flatMap(({ ids }) => ids.split(','));
  }

  /**
   * All or nothing. Sequence numbers are given out under the log's row lock, so their order is commit order.
   * Resolves with the new entries, as a reader would get them.
   */
  async append({ log, epoch, holder }: Claim, appendix: Appendix): Promise<LogEntry[]> {
    const { node, gaps, messages, mask, progress } = appendix;
    const encoded = new EncodedEntries(gaps, messages);
    const { size } = encoded;
    const stored = await this.#engine.transaction(async ({ db, copy }) => {
      const capturedAt = new Date();
      const isMasked = mask === undefined || messages.length === 0 ? undefined : hasMask(db, mask);
      const advance = db
        .update(logs)
        .set({
          headSequence: sql`${logs.headSequence} + ${size.sequence}`,
          headMessages: sql`${logs.headMessages} + ${size.messages}`,
          headBytes: sql`${logs.headBytes} + ${size.bytes}`,
        })
        .where(and(eq(logs.key, log), eq(logs.epoch, epoch), isLeasedTo(db, holder, false), isMasked))
        .returning({ key: logs.key, sequence: logs.headSequence, messages: logs.headMessages, bytes: logs.headBytes });
      const advanced = db.$with('advanced').as(advance);
      const tallied = db.$with('tallied', {}).as(addTally(sql`${advanced}`, capturedAt, tallyOf(gaps, size)));
      const [head] = await (size.sequence > 0 ? db.with(advanced, tallied).select().from(advanced) : advance);
      if (!head) throw new LostClaimError();
      if (size.sequence > 0) await copy(COPY_TARGET, encoded.toCopy(log, node, capturedAt, head));
      const entries = asStored(appendix, capturedAt, head);
      if (!progress) return entries;

      const { checkpoint: state, scope, ids } = progress;
      const checkpoint = db
        .insert(checkpoints)
        .values({ log, node, scope, state: storable(state) })
        .onConflictDoUpdate({
          target: [checkpoints.log, checkpoints.node],
          set: { scope, state: sql`excluded.state` },
        });
      if (ids.length === 0) return checkpoint.then(() => entries);
      const sameScope = and(eq(receipts.log, log), eq(receipts.scope, scope));
      const total = sql`(select coalesce(max(${receipts.total}), 0) from ${receipts} where ${sameScope}) + ${ids.length}`;
      await db
        .with(db.$with('checkpoint').as(checkpoint.returning({ log: checkpoints.log })))
        .insert(receipts)
        .values({ log, scope, total, ids: ids.join(',') });
      return entries;
    });
    this.#onChurn(size.bytes);
    return stored;
  }
}
