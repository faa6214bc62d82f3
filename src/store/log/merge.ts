// Slow traffic leaves a small segment for each commit. Merged, they compress, and a reader has fewer rows to fetch.
import { and, between, eq, gt, lt } from 'drizzle-orm';
import type { Engine } from '../engines/engine.ts';
import { type LogRow, logs, segments } from '../tables.ts';
import { entriesOf, runsOf, SEGMENT_BYTES, type Span, toSegments, totalSize, withIds } from './segment.ts';
import { copySegments } from './segment-copy.ts';
import { SPAN, WITH_CONTENT } from './segment-queries.ts';

/** With fewer in a segment's worth, each is large enough to compress by itself. */
const FEWEST_MERGED = 32;
/** More than a segment's worth of the smallest entries, so that each pass completes a run. */
const SPANS_PER_PASS = 5000;

const follows = (last: Span, next: Span): boolean => next.isGap === last.isGap && next.firstAt >= last.lastAt;

/** It joins whatever is there, which another gateway may have changed. It never splits, since the id index forbids it. */
function merge(engine: Engine, log: number, run: Span[]): Promise<void> {
  const [first, last] = [run[0], run.at(-1)] as [Span, Span];
  return engine.transaction(async (transaction) => {
    const rows = await transaction.db
      .delete(segments)
      .where(and(eq(segments.log, log), between(segments.firstSequence, first.firstSequence, last.firstSequence)))
      .returning(WITH_CONTENT);
    const entries = rows.sort((a, b) => a.firstSequence - b.firstSequence).flatMap((row) => entriesOf(row));
    await copySegments(transaction, log, toSegments(entries.map(withIds), Number.POSITIVE_INFINITY));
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
  for (const run of runs.filter(({ length }) => length >= FEWEST_MERGED)) {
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
