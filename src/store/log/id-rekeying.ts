// Each segment says by which version of its tap's `ids` its keys were made. After a change, the older ones get new keys.
import { and, eq, ne, sql } from 'drizzle-orm';
import { otherIdsOf } from '../../message/ids.ts';
import type { LoggedMessage } from '../../model/log.ts';
import type { TapSpec } from '../../model/tap.ts';
import { mapInTurns } from '../../model/turns.ts';
import type { Database } from '../engines/engine.ts';
import { type LogRow, logs, resources, segments } from '../tables.ts';
import { BLOCK_ENTRIES } from './id-index.ts';
import { decodeEntry, entriesOf, keysOf } from './segment.ts';
import { MAX_SEGMENTS, readSegments } from './segment-queries.ts';

const STEP = { rows: MAX_SEGMENTS, bytes: 2 ** 20 };
/** Of each pass of retention, so that capture and the other taps get their share. */
const PASS_MS = 500;

/** Gives the log as it then is. Gateways may do this at once, and with different specs. */
export async function rekey(db: Database, log: LogRow, version: number): Promise<LogRow> {
  let keyed = log.idsVersion === version ? log.keyedSequence : 0;
  let current = log;
  for (const until = performance.now() + PASS_MS; keyed < log.headSequence && performance.now() < until; ) {
    const range = { log: log.key, after: Math.max(keyed, log.trimmedSequence), through: log.headSequence };
    const stale = await readSegments(db, range, STEP, and(ne(segments.idsVersion, version), eq(segments.isGap, false)));
    // Only what has been seen to be done is passed, since a merge may replace a segment meanwhile.
    keyed = stale[0] ? stale[0].firstSequence - 1 : log.headSequence;
    const indexedBlocks = sql`least(${logs.indexedBlocks}, ${Math.floor(keyed / BLOCK_ENTRIES)})`;
    const progress = { idsVersion: version, keyedSequence: keyed, ...(stale[0] && { indexedBlocks }) };
    [current = log] = await db.update(logs).set(progress).where(eq(logs.key, log.key)).returning();
    if (!stale[0]) break;

    const [tap] = await db
      .select({ spec: resources.spec })
      .from(resources)
      .where(eq(resources.id, log.tapId ?? ''));
    const spec = tap?.spec as TapSpec | undefined;
    if (spec?.ids?.version !== version) break;
    for (const segment of stale) {
      const messages = entriesOf(segment).map(decodeEntry) as LoggedMessage[];
      const ids = await mapInTurns(messages, (message) => ({
        ids: message.envelope,
        other: otherIdsOf(message, spec),
      }));
      await db
        .update(segments)
        .set({ ...keysOf(ids), idsVersion: version })
        .where(sql`log = ${log.key} and first_sequence = ${segment.firstSequence} and last_sequence = ${segment.lastSequence}
          and exists (select from tapline.logs where key = ${log.key} and logs.ids_version = ${version})`);
    }
  }
  return current;
}
