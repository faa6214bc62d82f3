import { count, eq, sql } from 'drizzle-orm';
import type { Database } from './engines/engine.ts';
import { installation, logs, resources, segments, subscriptions } from './tables.ts';

export interface TapFigures {
  broker: string;
  tap: string;
  /** Since the tap was made. */
  capturedMessages: number;
  capturedBytes: number;
  gaps: number;
  storedMessages: number;
  storedBytes: number;
  subscriptions: number;
  largestBacklog: number;
}

export interface StoreFigures {
  taps: TapFigures[];
  resources: { broker: string; kind: string; state: string; count: number }[];
  /** `repairedAt` is ISO 8601. */
  drift: { broker: string; kind: string; drifted: number; repairedAt: string | null }[];
  sizeBytes: number;
}

/** A row's header, fixed columns and index entries. */
const ROW_BYTES = 300;
/** For pages that are not full, and the error of the sample. */
const MARGIN = 1.25;
const SAMPLED_BYTES = 16 * 2 ** 20;

/** What the segments take on disk, and a high estimate of what they would without the space of deleted ones. */
export async function readSegmentsSize(db: Database): Promise<{ fileBytes: number; liveBytes: number }> {
  const share = sql`least(1, ${SAMPLED_BYTES}::real / (pg_relation_size('tapline.segments') + 1))`;
  const rowBytes = sql`pg_column_size(envelopes) + pg_column_size(bodies) + pg_column_size(id_keys) + ${ROW_BYTES}`;
  const [size] = (await db.execute(sql`
    select pg_total_relation_size('tapline.segments') as file, sum(${rowBytes}) / ${share} as live
    from ${segments} tablesample system (100 * ${share})`)) as Record<'file' | 'live', unknown>[];
  return { fileBytes: Number(size?.file), liveBytes: Number(size?.live) * MARGIN };
}

/** The store's side of the metrics. It reads running totals only, so its cost does not grow with the logs. */
export async function readFigures(db: Database): Promise<StoreFigures> {
  const state = sql<string>`${resources.status} ->> 'state'`;
  const tables = sql`pg_class where relkind = 'r' and relnamespace = 'tapline'::regnamespace`;
  const [taps, states, drift, [size]] = await Promise.all([
    db
      .select({
        broker: resources.broker,
        tap: resources.name,
        capturedMessages: logs.headMessages,
        capturedBytes: logs.headBytes,
        gaps: sql`${logs.headSequence} - ${logs.headMessages}`.mapWith(Number),
        storedMessages: sql`${logs.headMessages} - ${logs.trimmedMessages}`.mapWith(Number),
        storedBytes: sql`${logs.headBytes} - ${logs.trimmedBytes}`.mapWith(Number),
        subscriptions: count(subscriptions.id),
        largestBacklog: sql`coalesce(${logs.headMessages} - min(${subscriptions.acknowledgedMessages}), 0)`.mapWith(
          Number,
        ),
      })
      .from(logs)
      .innerJoin(resources, eq(resources.id, logs.tapId))
      .leftJoin(subscriptions, eq(subscriptions.tapId, logs.tapId))
      .groupBy(logs.key, resources.id),
    db
      .select({ broker: resources.broker, kind: resources.kind, state, count: count() })
      .from(resources)
      .groupBy(resources.broker, resources.kind, state),
    db
      .select({
        broker: resources.broker,
        kind: resources.kind,
        drifted: sql`count(*) filter (where jsonb_path_exists(${resources.status}, '$.nodes[*].drift[*]'))`.mapWith(
          Number,
        ),
        repairedAt: sql<string | null>`max(${resources.status} -> 'lastRepair' ->> 'at')`,
      })
      .from(resources)
      .groupBy(resources.broker, resources.kind),
    db
      .select({ bytes: sql`(select sum(pg_total_relation_size(oid)) from ${tables})`.mapWith(Number) })
      .from(installation),
  ]);
  return { taps, resources: states, drift, sizeBytes: size?.bytes ?? 0 };
}
