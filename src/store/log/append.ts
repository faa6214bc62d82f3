import { type SQL, sql } from 'drizzle-orm';
import type { Gap } from '../../model/log.ts';
import type { Message } from '../../model/message.ts';
import type { Mask } from '../../model/tap.ts';
import type { DrainProgress } from '../../port/drain.ts';
import { COPY_TARGET, type EncodedEntries, FORMAT, type Totals } from './entry-codec.ts';
import { addTally } from './tallies.ts';

// The one statement of an append. It runs up to a thousand times a second, so it is written out: Drizzle's builders
// would cost more than PostgreSQL's work. Each part reads from `advanced`, so a lost claim leaves all of them undone.

/** The right to append to one log. The next claim voids it, and so does the end of its holder's lease. */
export interface Claim {
  log: number;
  /** The fencing token. */
  epoch: number;
  /** The gateway with the tap's lease; null for a log that no gateway has. */
  holder: string | null;
  /** When the log's newest entry was captured. Each append raises it. */
  capturedAt: number;
}

export interface NewEntries {
  node: string;
  gaps: readonly Gap[];
  messages: readonly Message[];
  /** The mask that the messages went through. They are refused unless the tap still has it. */
  mask?: Mask | null;
  progress?: DrainProgress;
}

/** For a row of `logs`. With the lock, the lease cannot end between this check and the commit. */
export function isLeasedTo(holder: string | null, isLocking: boolean): SQL {
  if (holder === null) return sql`not exists (select from tapline.leases where tap_id = logs.tap_id)`;
  const lock = isLocking ? sql`for share` : undefined;
  return sql`exists (select from tapline.leases where tap_id = logs.tap_id and gateway = ${holder} ${lock})`;
}

/** With the lock, no change of the mask can commit between this check and the append's commit. */
function hasMask(mask: Mask | null): SQL {
  return sql`exists (select from tapline.resources
    where id = logs.tap_id and coalesce(spec->'mask', 'null') = ${JSON.stringify(mask)}::text::jsonb for share)`;
}

function advance({ log, epoch, holder }: Claim, { mask }: NewEntries, size: Totals): SQL {
  const isMasked = mask === undefined || size.messages === 0 ? sql`true` : hasMask(mask);
  return sql`update tapline.logs
    set head_sequence = head_sequence + ${size.sequence}, head_messages = head_messages + ${size.messages},
      head_bytes = head_bytes + ${size.bytes}
    where key = ${log} and epoch = ${epoch} and ${isLeasedTo(holder, false)} and ${isMasked}
    returning key, head_sequence, head_messages, head_bytes`;
}

/** A checkpoint may hold a broker's text, and jsonb refuses NUL and halves of surrogate pairs. Such a one goes as text. */
function storable(state: unknown): string {
  const json = JSON.stringify(state);
  return /\\u(?:0000|d[89a-f])/.test(json) ? JSON.stringify({ escapedJson: json }) : json;
}

export function fromStorable(state: unknown): unknown {
  const json = (state as { escapedJson?: string } | null)?.escapedJson;
  return json === undefined ? state : JSON.parse(json);
}

function saveCheckpoint(node: string, { scope, checkpoint }: DrainProgress): SQL {
  return sql`insert into tapline.checkpoints (log, node, scope, state)
    select key, ${node}::text, ${scope}::text, ${storable(checkpoint)}::text::jsonb from advanced
    on conflict (log, node) do update set scope = excluded.scope, state = excluded.state`;
}

function addStoredIds(log: number, { scope, ids }: DrainProgress): SQL {
  const soFar = sql`select coalesce(max(total), 0) from tapline.receipts where log = ${log} and scope = ${scope}`;
  return sql`insert into tapline.receipts (log, scope, total, ids)
    select key, ${scope}::text, (${soFar}) + ${ids.length}, ${ids.join(',')}::text from advanced`;
}

function insertEntries(node: string, capturedAt: Date, encoded: EncodedEntries): SQL {
  return sql`insert into ${sql.raw(COPY_TARGET)}
    select head_sequence + r.sequence, head_messages + r.messages, head_bytes + r.bytes,
      ${capturedAt.toISOString()}::timestamptz, key, ${sql.raw(String(FORMAT))}, r."isGap", ${node}::text,
      decode(r.envelope, 'hex'), decode(r.body, 'hex'), r."messageKey", r."correlationKey"
    from advanced, json_to_recordset(${encoded.toJson()}::text::json) as r(sequence bigint, messages bigint, bytes bigint,
      "isGap" boolean, envelope text, body text, "messageKey" integer, "correlationKey" integer)`;
}

/** Gives the log's new head, or no row if the claim is lost. Unless it `carriesEntries`, a COPY has to follow. */
export function appendStatement(
  claim: Claim,
  batch: NewEntries,
  encoded: EncodedEntries,
  capturedAt: Date,
  carriesEntries: boolean,
): SQL {
  const { node, gaps, progress } = batch;
  const { size } = encoded;
  const parts = [sql`advanced as (${advance(claim, batch, size)})`];
  if (size.sequence > 0) {
    const missed = gaps.reduce((sum, gap) => sum + (gap.missed ?? 0), 0);
    const tally = { messages: size.messages, bytes: encoded.messageBytes, gaps: gaps.length, missed };
    parts.push(sql`tallied as (${addTally(sql`advanced`, capturedAt, tally)})`);
    if (carriesEntries) parts.push(sql`stored as (${insertEntries(node, capturedAt, encoded)})`);
  }
  if (progress) parts.push(sql`checkpointed as (${saveCheckpoint(node, progress)})`);
  if (progress?.ids.length) parts.push(sql`identified as (${addStoredIds(claim.log, progress)})`);
  return sql`with ${sql.join(parts, sql`, `)}
    select head_sequence as sequence, head_messages as messages, head_bytes as bytes from advanced`;
}
