// Which messages have which key, for each view that compares a message with its caller. Unlike ids, these keys follow
// from a gateway's configuration, so they are made after the commit, a block of sequence numbers at a time.
import { and, between, desc, eq, lt, sql } from 'drizzle-orm';
import type { Database } from '../engines/engine.ts';
import { type LogRow, viewKeys } from '../tables.ts';
import type { Step } from './search.ts';
import { hashOf } from './segment.ts';
import type { Range } from './segment-queries.ts';

export interface KeyQuery {
  rule: string;
  keys: readonly string[];
}

// Stored rows depend on these three.
export const KEY_BLOCK = 1024;
const BUCKETS = 16;
const bucketOf = (key: number): number => key & (BUCKETS - 1);

/** More than the buckets, so that a step always has a whole block. */
const ROWS_PER_STEP = 48;
const MESSAGES_PER_STEP = 200;

const blockOf = (sequence: number): number => Math.floor((sequence - 1) / KEY_BLOCK);

export class KeyIndex {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Every kept message up to this sequence number is in the index. */
  async indexedThrough(log: number, rule: string): Promise<number> {
    const [last] = await this.#db
      .select({ block: viewKeys.block })
      .from(viewKeys)
      .where(and(eq(viewKeys.log, log), eq(viewKeys.rule, rule)))
      .orderBy(desc(viewKeys.block))
      .limit(1);
    return last ? (last.block + 1) * KEY_BLOCK : 0;
  }

  /** For the block that ends at `through`, which must be the next. Gateways may do this at once. */
  async add(log: number, rule: string, through: number, keysBySequence: Map<number, readonly string[]>): Promise<void> {
    const block = blockOf(through);
    const rows = Array.from({ length: BUCKETS }, (_, bucket) => ({
      bucket,
      keys: [] as number[],
      places: [] as number[],
    }));
    for (const [sequence, keys] of keysBySequence) {
      for (const key of keys.map(hashOf)) {
        rows[bucketOf(key)]?.keys.push(key);
        rows[bucketOf(key)]?.places.push(sequence - block * KEY_BLOCK);
      }
    }
    await this.#db.execute(sql`
      insert into ${viewKeys} (log, rule, block, bucket, keys, places)
      select ${log}::integer, ${rule}::text, ${block}::bigint, bucket, keys, places
      from jsonb_to_recordset(${JSON.stringify(rows)}::text::jsonb) as given (bucket smallint, keys integer[], places smallint[])
      on conflict do nothing`);
  }

  /** The first part of an indexed range, with its messages that may have one of the keys. */
  async narrow(range: Range, { rule, keys }: KeyQuery): Promise<Step> {
    const { log, after, through, isBackward } = range;
    const hashes = keys.map(hashOf);
    const wanted = sql`${`{${hashes}}`}::text::integer[]`;
    const rows = await this.#db
      .select({
        block: viewKeys.block,
        places: sql<string>`(select string_agg(place::text, ',') from unnest(keys, places) id (key, place) where key = any(${wanted}))`,
      })
      .from(viewKeys)
      .where(sql`log = ${log} and rule = ${rule} and ${between(viewKeys.block, blockOf(after + 1), blockOf(through))}
        and bucket = any(${`{${[...new Set(hashes.map(bucketOf))]}}`}::text::smallint[]) and keys && ${wanted}`)
      .orderBy(isBackward ? desc(viewKeys.block) : viewKeys.block)
      .limit(ROWS_PER_STEP);
    // The last block may have more buckets than were read.
    const cutAt = rows[ROWS_PER_STEP - 1]?.block;
    const all = rows
      .filter(({ block }) => block !== cutAt)
      .flatMap(({ block, places }) => places.split(',').map((place) => block * KEY_BLOCK + Number(place)))
      .filter((sequence) => sequence > after && sequence <= through);
    const inOrder = [...new Set(all)].sort((a, b) => (isBackward ? b - a : a - b));
    const only = inOrder.slice(0, MESSAGES_PER_STEP);
    const next =
      inOrder[MESSAGES_PER_STEP] ?? (cutAt === undefined ? cutAt : cutAt * KEY_BLOCK + (isBackward ? KEY_BLOCK : 1));
    if (next === undefined) return { ...range, only };
    return isBackward ? { ...range, after: next, only } : { ...range, through: next - 1, only };
  }
}

/** Under every rule, so that the keys of a view which has changed go with their messages. */
export async function deleteTrimmedKeys(db: Database, { key, trimmedSequence }: LogRow): Promise<void> {
  await db.delete(viewKeys).where(and(eq(viewKeys.log, key), lt(viewKeys.block, blockOf(trimmedSequence + 1))));
}
