import { and, asc, eq, type SQL } from 'drizzle-orm';
import { type OtherIds, otherIdsOf } from '../../message/ids.ts';
import type { LogEntry } from '../../model/log.ts';
import { mapInTurns } from '../../model/turns.ts';
import type { Database, Engine } from '../engines/engine.ts';
import type { Space } from '../space.ts';
import { checkpoints, storedIds } from '../tables.ts';
import { appendStatement, type Claim, fromStorable, type NewEntries } from './append.ts';
import { IdleCheckpoints } from './checkpoints.ts';
import { readServer, takeClaim } from './claims.ts';
import { type NewEntry, type Segment, type Totals, toSegments } from './segment.ts';
import { copySegments } from './segment-copy.ts';

export class LostClaimError extends Error {
  override readonly name = 'LostClaimError';
  override readonly message =
    "Another writer has this tap's log, the store has restarted, or the tap was deleted or given another mask.";
}

/** Up to this size a segment goes inside the statement: one round trip, where a COPY and its transaction take five. */
const INLINE_BYTES = 32 * 1024;

const NO_BODY = Buffer.alloc(0);

/** A time further ahead than this came from a wrong clock, and following it would stop the log's time for as long. */
const MAX_SKEW_MS = 10 * 60_000;

/** Searches by time need it never to fall along a log, though a clock is set back or the next writer's is slower. */
function timeAfter(previous: number): number {
  const now = Date.now();
  return previous - now > MAX_SKEW_MS ? now : Math.max(previous, now);
}

async function advance(db: Database, statement: SQL): Promise<Totals> {
  const [before] = (await db.execute(statement)) as Record<keyof Totals, string>[];
  if (!before) throw new LostClaimError();
  return { sequence: Number(before.sequence), messages: Number(before.messages), bytes: Number(before.bytes) };
}

/** Numbered as if the log were empty, since their place is known only under its lock. */
function encode({ node, gaps, messages, idRules }: NewEntries, others: (OtherIds | null)[], time: number): Segment[] {
  let bytes = 0;
  const entries = [...gaps.map((gap) => ({ envelope: gap, body: NO_BODY })), ...messages].map(
    (each, index): NewEntry => {
      const envelope = JSON.stringify(each.envelope);
      const { body } = each;
      const count = Math.max(index + 1 - gaps.length, 0);
      const size = Buffer.byteLength(envelope) + body.length;
      bytes += size;
      const ids = each.envelope as NewEntry['ids'];
      const other = others[count - 1] ?? null;
      return {
        sequence: index + 1,
        messages: count,
        bytes,
        isGap: count === 0,
        time,
        node,
        envelope,
        body,
        size,
        ids,
        other,
      };
    },
  );
  return toSegments(entries).map((segment) => ({ ...segment, idsVersion: idRules?.ids?.version ?? 0 }));
}

function placed(segment: Segment, { sequence, messages, bytes }: Totals): Segment {
  return {
    ...segment,
    firstSequence: segment.firstSequence + sequence,
    lastSequence: segment.lastSequence + sequence,
    messagesBefore: segment.messagesBefore + messages,
    bytesBefore: segment.bytesBefore + bytes,
  };
}

/** What a reader would get for the batch. Envelopes and bodies are shared, not copied. */
function asStored({ node, gaps, messages }: NewEntries, capturedAt: Date, before: Totals): LogEntry[] {
  let { sequence, messages: count } = before;
  const entries: LogEntry[] = gaps.map((gap) => ({
    ...gap,
    position: { sequence: ++sequence, messages: count },
    node,
  }));
  for (const { envelope, body } of messages) {
    entries.push({ envelope, body, position: { sequence: ++sequence, messages: ++count }, capturedAt, node });
  }
  return entries;
}

/** The writing side of taps' logs. */
export class LogWriter {
  readonly #engine: Engine;
  readonly #space: Space;
  readonly #idle: IdleCheckpoints;

  constructor(engine: Engine, space: Space) {
    this.#engine = engine;
    this.#space = space;
    this.#idle = new IdleCheckpoints(engine.db);
  }

  /** Throws a `Failure` while the disk is too full for capture. */
  requireRoom(): void {
    this.#space.requireRoom();
  }

  /**
   * Waits for an earlier writer's open transaction, so that what is read afterwards is all that it ever stored.
   * `previous` is this writer's last claim, which knows what a failover has lost. The gap for that is `node`'s.
   */
  async claim(tapId: string, holder: string | null = null, previous: Claim | null = null, node = ''): Promise<Claim> {
    const server = await readServer(this.#engine);
    return this.#engine.transaction(async ({ db }) => {
      const claim = await takeClaim(db, server, tapId, holder, previous);
      if (!claim) throw new LostClaimError();
      if (!claim.fork?.loss) return claim;
      const batch = { node, gaps: [claim.fork.loss], messages: [] };
      const capturedAt = timeAfter(claim.capturedAt);
      await advance(db, appendStatement(claim, batch, encode(batch, [], capturedAt), true));
      return { ...claim, capturedAt, head: { ...claim.head, sequence: claim.head.sequence + 1 } };
    });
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
    const { node, gaps, messages, progress, idRules = {} } = batch;
    if (progress && gaps.length + messages.length + progress.ids.length === 0) {
      this.requireRoom();
      if (!(await this.#idle.save(claim, node, progress))) throw new LostClaimError();
      this.#space.onAppend(0);
      return [];
    }
    const others = await mapInTurns(messages, (message) => otherIdsOf(message, idRules));
    claim.capturedAt = timeAfter(claim.capturedAt);
    const capturedAt = new Date(claim.capturedAt);
    const rows = encode(batch, others, claim.capturedAt);
    const bytes = rows.reduce((sum, { envelopes, bodies }) => sum + envelopes.length + bodies.length, 0);
    const isInline = rows.length <= 1 && bytes <= INLINE_BYTES;
    const statement = appendStatement(claim, batch, rows, isInline);
    // A gap alone is let through, so that a tap can be removed.
    if (isInline && (progress || messages.length > 0)) this.requireRoom();
    const before = isInline
      ? await advance(this.#engine.db, statement)
      : await this.#engine.transaction(async (transaction) => {
          // Inside the transaction, so that it sees what the appends before it took.
          this.#space.requireRoom(bytes);
          const totals = await advance(transaction.db, statement);
          await copySegments(
            transaction,
            claim.log,
            rows.map((row) => placed(row, totals)),
          );
          return totals;
        });
    this.#space.onAppend(bytes);
    const entries = asStored(batch, capturedAt, before);
    claim.head = entries.at(-1)?.position ?? claim.head;
    return entries;
  }
}
