// The baseline for storage and search: a row for each message, with an index on its place and on each of its ids.

import { finished } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import postgres from 'postgres';
import type { Message } from '../src/model/message.ts';
import type { Lab } from './lab.ts';

const COPIED_AT_ONCE = 5000;
const TABLE = `
  create table messages (
    sequence bigint, messages bigint, bytes bigint, captured_at timestamptz default now(), log integer default 1,
    format smallint default 1, is_gap boolean default false, node text default 'primary', envelope bytea, body bytea,
    message_key integer, correlation_key integer, primary key (log, sequence));
  create index on messages (message_key, log, sequence);
  create index on messages (correlation_key, log, sequence)`;

function lineOf(number: number, { envelope, body }: Message): string {
  const bytes = [Buffer.from(JSON.stringify(envelope)), body].map((each) => `\\\\x${each.toString('hex')}`);
  const keys = [envelope.messageId, envelope.correlationId].map((id = '') => crc32(id) | 0);
  return `${[number, number, number, ...bytes, ...keys].join('\t')}\n`;
}

/** The URL of a new database, whose table `messages` has them. */
export async function rowsOf(lab: Lab, count: number, messageOf: (number: number) => Message): Promise<string> {
  const url = await lab.postgres.createDatabase();
  const sql = postgres(url, { max: 1 });
  await sql.unsafe(TABLE);
  for (let first = 0; first < count; first += COPIED_AT_ONCE) {
    const length = Math.min(COPIED_AT_ONCE, count - first);
    const lines = Array.from({ length }, (_, index) => lineOf(first + index, messageOf(first + index)));
    const copy =
      await sql`copy messages (sequence, messages, bytes, envelope, body, message_key, correlation_key) from stdin`.writable();
    await finished(copy.end(lines.join('')));
  }
  await sql.end();
  return url;
}
