// Each segment lists the keys of its ids, so an append writes no index entry for a message. Once a block of sequence
// numbers is complete, its keys are sorted into buckets, a row each. A search reads one row of each block, and the
// lists of the segments after the last block.
import { and, eq, lt, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { Database } from '../engines/engine.ts';
import { idBuckets, type LogRow, logs, segments } from '../tables.ts';
import { overlaps, type Range, startOf, type Value } from './segment-queries.ts';

// Stored rows depend on these two.
export const BLOCK_ENTRIES = 16_384;
const bucketOf = (key: SQL): SQL => sql`(${key} >> 24) & 255`;
const BUCKETS = 256;

export const SEGMENTS_FOUND = 20;
/** A segment may lie in two blocks, and the block at either end may have the key only outside the range. */
const BLOCKS_READ = 2 * SEGMENTS_FOUND + 4;
const BLOCKS_PER_PASS = 16;
const BLOCK = sql.raw(String(BLOCK_ENTRIES));

const blocksIn = (sequence: number): number => Math.floor(sequence / BLOCK_ENTRIES);

/**
 * Selects the first sequence numbers of segments that have one of the keys: an array, as text, of one bucket. The first
 * `SEGMENTS_FOUND` of the range are all among them; of the rest any may be. `isWanted` leaves out blocks before the range.
 */
export function segmentsWith(
  keys: string | SQLWrapper,
  { log, after, through, isBackward }: Record<'log' | 'after' | 'through', Value> & Pick<Range, 'isBackward'>,
  isWanted = sql`true`,
): SQL {
  const wanted = sql`(${keys}::text::integer[])`;
  const indexed = sql`(select own.indexed_blocks * ${BLOCK} from tapline.logs own where own.key = ${log})`;
  // Segments may have been merged since, so a place is only somewhere in its segment.
  return sql`
    select ${startOf(log, sql`found.block * ${BLOCK} + id.place`)} from (
      select block, keys, places from tapline.id_buckets bucket
      where bucket.log = ${log} and bucket = (${bucketOf(sql`${wanted}[1]`)})::smallint and keys && ${wanted} and ${isWanted}
        and block between ${after}::bigint / ${BLOCK} and ${through}::bigint / ${BLOCK}
      order by block ${sql.raw(isBackward ? 'desc' : 'asc')} limit ${BLOCKS_READ}
    ) found, unnest(found.keys, found.places) id (key, place) where id.key = any(${wanted})
    union all
    select newer.first_sequence from tapline.segments newer
    where newer.log = ${log} and newer.id_keys && ${wanted}
      and newer.first_sequence between ${startOf(log, sql`greatest(${after}::bigint, ${indexed}) + 1`)} and ${through}`;
}

/** Indexes some of the blocks that are complete at `through`. Gateways may do so at once. */
export async function indexBlocks(db: Database, log: LogRow, through: number): Promise<void> {
  let indexed = log.indexedBlocks;
  const first = Math.max(log.indexedBlocks, blocksIn(log.trimmedSequence));
  for (let block = first; block < Math.min(blocksIn(through), first + BLOCKS_PER_PASS); block++) {
    const after = block * BLOCK_ENTRIES;
    await db.execute(sql`
      insert into ${idBuckets} (log, bucket, block, last_at, keys, places)
      select ${log.key}, ${bucketOf(sql`key`)}, ${block}, max(last_at),
        array_agg(key), array_agg(greatest(first_sequence - ${after}, 1))
      from ${segments}, unnest(id_keys) key
      where ${overlaps({ log: log.key, after, through: after + BLOCK_ENTRIES })}
      group by 2 order by 2
      on conflict (log, bucket, block) do update set keys = excluded.keys, places = excluded.places`);
    // Unless new keys have set it back meanwhile.
    await db
      .update(logs)
      .set({ indexedBlocks: block + 1 })
      .where(and(eq(logs.key, log.key), eq(logs.indexedBlocks, indexed)));
    indexed = block + 1;
  }
}

export async function deleteTrimmedBlocks(db: Database, { key, trimmedSequence }: LogRow): Promise<void> {
  // With every bucket named, the primary key seeks in each and reads no row that stays.
  const inAnyBucket = sql`${idBuckets.bucket} = any(array(select generate_series(0, ${sql.raw(String(BUCKETS - 1))})))`;
  await db
    .delete(idBuckets)
    .where(and(eq(idBuckets.log, key), inAnyBucket, lt(idBuckets.block, blocksIn(trimmedSequence))));
}
