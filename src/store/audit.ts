import { and, desc, eq, gte, inArray, isNotNull, lt, type SQL, sql } from 'drizzle-orm';
import type { Attempt, AuditAction, AuditEnding, AuditEvent, AuditOutcome } from '../model/audit.ts';
import type { Maybe } from '../model/input.ts';
import type { Engine } from './engines/engine.ts';
import type { Newest } from './pages.ts';
import { auditEvents as events } from './tables.ts';
import { matches, storable } from './text.ts';

export interface AuditQuery {
  actor?: Maybe<string>;
  broker?: Maybe<string>;
  action?: Maybe<AuditAction>;
  outcome?: Maybe<AuditOutcome>;
  from?: Maybe<Date>;
  before?: Maybe<Date>;
}

const MAX_TEXT_LENGTH = 4000;
const ROW_BYTES = 256;
const NOW = sql`now()`;

function clipped(text: string): string {
  return storable(text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH - 1)}…` : text);
}

function columnsOf({ actor, action, broker, node, description }: Attempt): Attempt {
  return {
    action,
    actor: clipped(actor),
    broker: broker && clipped(broker),
    node: node && clipped(node),
    description: clipped(description),
  };
}

function finished({ outcome, detail }: AuditEnding): AuditEnding & { finishedAt: SQL } {
  return { outcome, detail: detail && clipped(detail), finishedAt: NOW };
}

function ago(durationMs: number): SQL {
  return sql`now() - make_interval(secs => ${durationMs / 1000})`;
}

/** PostgreSQL reads neither the year 0 nor JavaScript's spelling of the years past 9999. */
function instantOf(time: Date): Date {
  return new Date(Math.min(Math.max(time.getTime(), 0), Date.UTC(9999, 0)));
}

function conditionOf({ actor, broker, action, outcome, from, before }: AuditQuery): SQL | undefined {
  return and(
    matches(events.actor, actor),
    matches(events.broker, broker),
    matches(events.action, action),
    matches(events.outcome, outcome),
    from ? gte(events.at, instantOf(from)) : undefined,
    before ? lt(events.at, instantOf(before)) : undefined,
  );
}

export class AuditRecords {
  readonly #engine: Engine;
  readonly #onChurn: (bytes: number) => void;

  constructor(engine: Engine, onChurn: (bytes: number) => void) {
    this.#engine = engine;
    this.#onChurn = onChurn;
  }

  /** Resolves with the event's sequence number once it is committed. */
  async add(attempt: Attempt, ending?: AuditEnding): Promise<number> {
    const row = { ...columnsOf(attempt), outcome: 'UNKNOWN', ...(ending && finished(ending)) };
    this.#onChurn(ROW_BYTES + row.description.length);
    const [added] = await this.#engine.db.insert(events).values(row).returning({ sequence: events.sequence });
    return (added as { sequence: number }).sequence;
  }

  async finish(sequence: number, ending: AuditEnding): Promise<void> {
    this.#onChurn(ROW_BYTES);
    await this.#engine.db.update(events).set(finished(ending)).where(eq(events.sequence, sequence));
  }

  /** As `finish`, but a recent event of the same attempt and outcome counts this one in, and stands for it. */
  async finishRepeated(sequence: number, attempt: Attempt, ending: AuditEnding, withinMs: number): Promise<void> {
    const { node, description, ...same } = columnsOf(attempt);
    const isSame = and(
      conditionOf({ ...same, outcome: ending.outcome }),
      matches(events.node, node),
      eq(events.description, description),
      isNotNull(events.finishedAt),
      gte(events.at, ago(withinMs)),
    );
    this.#onChurn(ROW_BYTES);
    await this.#engine.transaction(async ({ db }) => {
      const latest = db.select({ sequence: events.sequence }).from(events).where(isSame);
      const counted = await db
        .update(events)
        .set({ ...finished(ending), attempts: sql`${events.attempts} + 1` })
        .where(inArray(events.sequence, latest.orderBy(desc(events.at)).limit(1)))
        .returning({ sequence: events.sequence });
      if (counted.length > 0) await db.delete(events).where(eq(events.sequence, sequence));
      else await db.update(events).set(finished(ending)).where(eq(events.sequence, sequence));
    });
  }

  async list(query: AuditQuery, { before, limit }: Newest): Promise<AuditEvent[]> {
    const rows = await this.#engine.db
      .select()
      .from(events)
      .where(and(conditionOf(query), before === undefined ? undefined : lt(events.sequence, before)))
      .orderBy(desc(events.sequence))
      .limit(limit);
    return rows as AuditEvent[];
  }

  async count(query: AuditQuery): Promise<number> {
    return this.#engine.db.$count(events, conditionOf(query));
  }

  /** Resolves with how many went. Rows that another gateway is deleting are left to it. */
  async deleteOlder(ageMs: number, limit: number): Promise<number> {
    const { db } = this.#engine;
    const old = db
      .select({ sequence: events.sequence })
      .from(events)
      .where(and(lt(events.at, ago(ageMs)), sql`coalesce(${events.finishedAt}, ${events.at}) < ${ago(ageMs)}`))
      .orderBy(events.at)
      .limit(limit)
      .for('update', { skipLocked: true });
    const gone = await db.delete(events).where(inArray(events.sequence, old)).returning({ sequence: events.sequence });
    if (gone.length > 0) this.#onChurn(gone.length * ROW_BYTES);
    return gone.length;
  }
}
