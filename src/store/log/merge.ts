// Slow traffic leaves a small segment for each commit. Merged, they compress, and a reader has fewer rows to fetch.
import { and, between, eq, gt, lt } from 'drizzle-orm';
import type { Engine } from '../engines/engine.ts';
import { type LogRow, logs, segments } from '../tables.ts';
import { asNew, entriesOf, runsOf, SEGMENT_BYTES, type Span, toSegments, totalSize } from './segment.ts';
import { copySegments } from './segment-copy.ts';
import { SPAN } from './segment-queries.ts';

const FEWEST_MERGED = 16;
/** A busy tap's commits are larger, and compress by themselves. Merging those would only delay the next. */
const SMALL_BYTES = 4096;
/** More than a segment's worth of the smallest entries, so that each pass completes a run. */
const SPANS_PER_PASS = 5000;

const follows = (last: Span, next: Span): boolean =>
  next.isGap === last.isGap && next.idsVersion === last.idsVersion && next.firstAt >= last.lastAt;

function isWorthMerging(run: Span[]): boolean {
  const isOneByOne = run.every(({ firstSequence, lastSequence }) => firstSequence === lastSequence);
  return run.length >= FEWEST_MERGED && (isOneByOne || totalSize(run) <= run.length * SMALL_BYTES);
}

/** It joins whatever is there, which another gateway may have changed. It never splits, since the id index forbids it. */
function merge(engine: Engine, log: number, run: Span[]): Promise<void> {
  const [first, last] = [run[0], run.at(-1)] as [Span, Span];
  return engine.transaction(async (transaction) => {
    const rows = await transaction.db
      .delete(segments)
      .where(and(eq(segments.log, log), between(segments.firstSequence, first.firstSequence, last.firstSequence)))
      .returning();
    const entries = rows.sort((a, b) => a.firstSequence - b.firstSequence).flatMap((row) => entriesOf(row));
    const [version = 0, another] = new Set(rows.map(({ idsVersion }) => idsVersion));
    const keys = {
      idKeys: [...new Set(rows.flatMap(({ idKeys }) => idKeys))],
      unreadIds: rows.reduce((sum, { unreadIds }) => sum + unreadIds, 0),
      // No tap has that version, so it gets new keys.
      idsVersion: another === undefined ? version : -1,
    };
    const merged = toSegments(entries.map(asNew), Number.POSITIVE_INFINITY);
    await copySegments(
      transaction,
      log,
      merged.map((segment) => ({ ...segment, ...keys })),
    );
  });
}

/** Goes on from where the last pass ended, once a segment's worth has come since. */
export async function mergeSmallSegments(engine: Engine, log: LogRow, onChurn: (bytes: number) => void): Promise<void> {
  if (log.headBytes - Math.max(log.mergedBytes, log.trimmedBytes) < SEGMENT_BYTES) return;
  const spans = await engine.db
    .select(SPAN)
    .from(segments)
    .where(
      and(eq(segments.log, log.key), gt(segments.firstSequence, Math.max(log.mergedSequence, log.trimmedSequence))),
    )
    .orderBy(segments.firstSequence)
    .limit(SPANS_PER_PASS);
  const runs = runsOf(spans, follows, ({ size }) => size, SEGMENT_BYTES);
  const open = totalSize(runs.at(-1) ?? []) < SEGMENT_BYTES ? runs.pop()?.[0] : undefined;
  for (const run of runs.filter(isWorthMerging)) {
    await merge(engine, log.key, run);
    onChurn(totalSize(run));
  }
  const last = spans.at(-1);
  const merged = open
    ? { mergedSequence: open.firstSequence - 1, mergedBytes: open.bytesBefore }
    : last
      ? { mergedSequence: last.lastSequence, mergedBytes: last.bytesBefore + last.size }
      : { mergedSequence: log.headSequence, mergedBytes: log.headBytes };
  await engine.db
    .update(logs)
    .set(merged)
    .where(and(eq(logs.key, log.key), lt(logs.mergedSequence, merged.mergedSequence)));
}
