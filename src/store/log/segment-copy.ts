// PostgreSQL's binary COPY format. postgres.js would send a parameter's bytes in hexadecimal.
import type { Transaction } from '../engines/engine.ts';
import type { Segment } from './segment.ts';

export const INTO_SEGMENTS = `tapline.segments (log, first_sequence, last_sequence, messages_before, bytes_before,
  first_at, last_at, size, format, is_gap, envelopes_compressed, bodies_compressed, id_keys, envelopes, bodies,
  ids_version, unread_ids)`;

const HEADER = Buffer.concat([Buffer.from('PGCOPY\n\xff\r\n\0', 'latin1'), Buffer.alloc(8)]);
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);
const INT4_TYPE = 23;

function int32s(values: number[]): Buffer {
  return Buffer.from(new Int32Array(values).buffer).swap32();
}

const int16 = (value: number): Buffer => int32s([value]).subarray(2);
const int64 = (value: number): Buffer => int32s([Math.floor(value / 2 ** 32), value]);
const instant = (time: Date): Buffer => int64((time.getTime() - POSTGRES_EPOCH_MS) * 1000);

function int32Array(values: number[]): Buffer {
  // One dimension, no nulls, the type, the length and the first index; then each value after its size.
  const words = [1, 0, INT4_TYPE, values.length, 1];
  for (const value of values) words.push(4, value);
  return int32s(words);
}

function rowOf(log: number, segment: Segment): Buffer[] {
  const { firstSequence, lastSequence, messagesBefore, bytesBefore, firstAt, lastAt } = segment;
  const fields = [
    int32s([log]),
    ...[firstSequence, lastSequence, messagesBefore, bytesBefore].map(int64),
    ...[firstAt, lastAt].map(instant),
    int32s([segment.size]),
    int16(segment.format),
    ...[segment.isGap, segment.envelopesCompressed, segment.bodiesCompressed].map((flag) => Buffer.of(Number(flag))),
    int32Array(segment.idKeys),
    segment.envelopes,
    segment.bodies,
    int32s([segment.idsVersion]),
    int32s([segment.unreadIds]),
  ];
  return [int16(fields.length), ...fields.flatMap((field) => [int32s([field.length]), field])];
}

export function copySegments({ copy }: Transaction, log: number, segments: readonly Segment[]): Promise<void> {
  return copy(INTO_SEGMENTS, Buffer.concat([HEADER, ...segments.flatMap((each) => rowOf(log, each)), int16(-1)]));
}
