import { and, desc, eq, type SQL, sql } from 'drizzle-orm';
import type { Gap, Position } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import type { Database, Engine } from '../engines/engine.ts';
import { StoreError } from '../engines/errors.ts';
import { logs, resources, segments } from '../tables.ts';
import { type Claim, isLeasedTo, isOnServer } from './append.ts';
import { forkAt } from './forks.ts';

interface Server {
  startedAt: string;
  /** Null if the server does not tell. */
  timeline: string | null;
}

/** Not supported, not permitted, not defined, and not in this state: a hosted service may keep its log to itself. */
const WITHHELD = ['0A000', '42501', '42883', '55000'];

export async function readServer({ db, sharing }: Engine): Promise<Server> {
  const read = async (timeline: SQL): Promise<Server> => {
    const query = sql`select pg_postmaster_start_time()::text as "startedAt", ${timeline} as timeline`;
    return ((await db.execute(query)) as [Server])[0];
  };
  if (!sharing) return read(sql`null`);
  return read(sql`left(pg_walfile_name(pg_current_wal_lsn()), 8)`).catch((error: unknown) => {
    if (error instanceof StoreError && WITHHELD.includes(error.code ?? '')) return read(sql`null`);
    throw error;
  });
}

/** `known` is the head after the last commit that was acknowledged to a broker. */
function lossSince(known: Position | null, head: Position, tap: Tap): Gap | null {
  if (known && known.sequence <= head.sequence) return null;
  const missed = known && known.messages - head.messages;
  // The losses that lost gaps had counted are not in that number.
  const isCounted = known && missed === known.sequence - head.sequence;
  return {
    reason: 'STORE_FAILOVER',
    missed: isCounted ? missed : null,
    accuracy: isCounted ? 'AT_MOST' : 'UNKNOWN',
    // When they were sent went with them.
    from: tap.createdAt.getTime(),
    to: Date.now(),
    detail: known
      ? 'The store came back without its last commits. Readers may have had those messages before they were lost.'
      : 'The store failed over, and no gateway knows how far this tap had come. A synchronous standby loses nothing.',
  };
}

/** Runs in a transaction, in which the claim's `loss` has to be appended. Null if the holder may not have the log. */
export async function takeClaim(
  db: Database,
  server: Server,
  tapId: string,
  holder: string | null,
  previous: Claim | null,
): Promise<Claim | null> {
  const [log] = await db
    .update(logs)
    .set({ epoch: sql`${logs.epoch} + 1` })
    .where(and(eq(logs.tapId, tapId), isLeasedTo(holder, true), isOnServer(server.startedAt)))
    .returning();
  if (!log) return null;
  const [newest] = await db
    .select({ at: segments.lastAt })
    .from(segments)
    .where(eq(segments.log, log.key))
    .orderBy(desc(segments.firstSequence))
    .limit(1);
  const head = { sequence: log.headSequence, messages: log.headMessages };
  const capturedAt = newest?.at.getTime() ?? 0;
  const claim = { log: log.key, epoch: log.epoch, holder, server: server.startedAt, head, capturedAt };

  const timeline = server.timeline ?? log.timeline;
  if (timeline !== log.timeline) await db.update(logs).set({ timeline }).where(eq(logs.key, log.key));
  const isPromoted = log.timeline !== null && timeline !== log.timeline;
  if (!isPromoted && (previous?.head.sequence ?? 0) <= head.sequence) return claim;

  const [tap] = (await db.select().from(resources).where(eq(resources.id, tapId))) as [Tap];
  const forks = [...(tap.forks ?? []), forkAt(tap, head)];
  await db.update(resources).set({ forks }).where(eq(resources.id, tapId));
  // After another writer's claim, ours says nothing of the head.
  const known = previous && log.epoch <= previous.epoch + 1 ? previous.head : null;
  return { ...claim, fork: { loss: lossSince(known, head, tap) } };
}
