import { type SQL, sql } from 'drizzle-orm';
import type { IdRules } from '../../message/ids.ts';
import type { Gap, Position } from '../../model/log.ts';
import type { Message } from '../../model/message.ts';
import type { Mask } from '../../model/tap.ts';
import type { DrainProgress } from '../../port/drain.ts';
import { type Segment, type Totals, totalSize } from './segment.ts';
import { INTO_SEGMENTS } from './segment-copy.ts';
import { addTally } from './tallies.ts';

// The one statement of an append. It runs up to a thousand times a second, so it is written out: Drizzle's builders
// would cost more than PostgreSQL's work. Each part reads from `advanced`, so a lost claim leaves all of them undone.

/** The right to append to one log. The next claim voids it, as do the end of its holder's lease and another server. */
export interface Claim {
  log: number;
  /** The fencing token. */
  epoch: number;
  /** The gateway with the tap's lease; null for a log that no gateway has. */
  holder: string | null;
  /** When the log's newest entry was captured. Each append raises it. */
  capturedAt: number;
  /** When the server that gave it had started. Another one may lack what was committed under it. */
  server: string;
  /** After the last append that is known to be committed. */
  head: Position;
  /** Set if it is the first claim since a failover. */
  fork?: { loss: Gap | null };
}

export interface NewEntries {
  node: string;
  gaps: readonly Gap[];
  messages: readonly Message[];
  /** The mask that the messages went through. They are refused unless the tap still has it. */
  mask?: Mask | null;
  /** What the tap says of its messages' ids. */
  idRules?: IdRules;
  progress?: DrainProgress;
}

/** For a row of `logs`. With the lock, the lease cannot end between this check and the commit. */
export function isLeasedTo(holder: string | null | SQL, isLocking: boolean): SQL {
  const lock = isLocking ? sql`for share` : undefined;
  return sql`(select gateway from tapline.leases where tap_id = logs.tap_id ${lock}) is not distinct from ${holder}::text`;
}

export function isOnServer(startedAt: string | SQL): SQL {
  return sql`pg_postmaster_start_time() = ${startedAt}::text::timestamptz`;
}

/** With the lock, no change of the mask can commit between this check and the append's commit. */
function hasMask(mask: Mask | null): SQL {
  return sql`exists (select from tapline.resources
    where id = logs.tap_id and coalesce(spec->'mask', 'null') = ${JSON.stringify(mask)}::text::jsonb for share)`;
}

function advance({ log, epoch, holder, server }: Claim, { mask }: NewEntries, size: Totals): SQL {
  const isMasked = mask === undefined || size.messages === 0 ? sql`true` : hasMask(mask);
  return sql`update tapline.logs
    set head_sequence = head_sequence + ${size.sequence}, head_messages = head_messages + ${size.messages},
      head_bytes = head_bytes + ${size.bytes}
    where key = ${log} and epoch = ${epoch} and ${isOnServer(server)} and ${isLeasedTo(holder, false)} and ${isMasked}
    returning key, head_sequence, head_messages, head_bytes`;
}

/** A checkpoint may hold a broker's text, and jsonb refuses NUL and halves of surrogate pairs. Such a one goes as text. */
export function storable(state: unknown): string {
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
  const soFar = sql`select coalesce(max(total), 0) from tapline.stored_ids where log = ${log} and scope = ${scope}`;
  return sql`insert into tapline.stored_ids (log, scope, total, ids)
    select key, ${scope}::text, (${soFar}) + ${ids.length}, ${ids.join(',')}::text from advanced`;
}

/** The only segment of a batch, so it ends at the new head. */
function insertSegment(segment: Segment): SQL {
  const { lastSequence: count, size, isGap } = segment;
  const time = sql`${segment.firstAt.toISOString()}::timestamptz`;
  return sql`insert into ${sql.raw(INTO_SEGMENTS)}
    select key, head_sequence - ${count - 1}, head_sequence, head_messages - ${isGap ? 0 : count}, head_bytes - ${size},
      ${time}, ${time}, ${size}::integer, ${segment.format}::smallint, ${isGap}::boolean,
      ${segment.envelopesCompressed}::boolean, ${segment.bodiesCompressed}::boolean,
      ${`{${segment.idKeys}}`}::text::integer[], ${segment.envelopes}::bytea, ${segment.bodies}::bytea,
      ${segment.idsVersion}::integer, ${segment.unreadIds}::integer
    from advanced`;
}

/**
 * Gives the log's totals before the batch, or no row if the claim is lost. The segments are numbered as if the log were empty.
 * Unless it `carriesSegment`, a COPY has to follow.
 */
export function appendStatement(claim: Claim, batch: NewEntries, segments: Segment[], carriesSegment: boolean): SQL {
  const { node, gaps, messages, progress } = batch;
  const size = { sequence: gaps.length + messages.length, messages: messages.length, bytes: totalSize(segments) };
  const parts = [sql`advanced as (${advance(claim, batch, size)})`];
  const [first] = segments;
  if (first) {
    const missed = gaps.reduce((sum, gap) => sum + (gap.missed ?? 0), 0);
    const bytes = totalSize(segments.filter(({ isGap }) => !isGap));
    const tally = { messages: messages.length, bytes, gaps: gaps.length, missed };
    parts.push(sql`tallied as (${addTally(sql`advanced`, first.firstAt, tally)})`);
    if (carriesSegment) parts.push(sql`stored as (${insertSegment(first)})`);
  }
  if (progress) parts.push(sql`checkpointed as (${saveCheckpoint(node, progress)})`);
  if (progress?.ids.length) parts.push(sql`identified as (${addStoredIds(claim.log, progress)})`);
  return sql`with ${sql.join(parts, sql`, `)}
    select head_sequence - ${size.sequence} as sequence, head_messages - ${size.messages} as messages,
      head_bytes - ${size.bytes} as bytes from advanced`;
}
