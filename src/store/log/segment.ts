// A segment has two columns of bytes, which compress better apart. `bodies` has the bodies, one after another.
// `envelopes` has, for each entry: the time of capture (float64), the sizes of its node's name, its envelope and its
// body (uint32 each), the name, and the envelope, which is the JSON of an `Envelope` or a `Gap`.

import { promisify } from 'node:util';
import { brotliCompressSync, brotliDecompress, brotliDecompressSync, constants } from 'node:zlib';
import type { OtherIds } from '../../message/ids.ts';
import type { Gap, LogEntry, Position } from '../../model/log.ts';
import type { Envelope } from '../../model/message.ts';
import type { segments } from '../tables.ts';

export type Segment = Omit<typeof segments.$inferSelect, 'log'>;
export type Content = Pick<Segment, 'envelopes' | 'bodies'>;
/** All that can be known of a segment without its bytes. */
export type Span = Omit<Segment, keyof Content | 'idKeys'>;

/** Running totals of a log. Bytes are those of envelopes and bodies, before compression. */
export interface Totals extends Position {
  bytes: number;
}

/** An entry that is not decoded. Its totals include it. */
export interface RawEntry extends Totals {
  isGap: boolean;
  time: number;
  node: string;
  envelope: Buffer;
  body: Buffer;
}

export const ID_FIELDS = ['messageId', 'correlationId', 'other'] as const;
export type IdField = (typeof ID_FIELDS)[number];

interface Identified {
  ids: Pick<Envelope, 'messageId' | 'correlationId'>;
  other: OtherIds | null;
}

/** An entry to be stored. */
export interface NewEntry extends Omit<RawEntry, 'envelope'>, Identified {
  envelope: string;
  size: number;
}

/** Finding one message costs reading its segment, and a larger one compresses no better. */
export const SEGMENT_BYTES = 128 * 1024;
const FORMAT = 2;
const ENTRY_HEAD_BYTES = 20;
/** Under this, calling the compressor costs a reader more than it saves. */
const COMPRESSED_FROM_BYTES = 2048;
const SAMPLE_BYTES = 8192;
/** At this quality Brotli is about as fast as Deflate, and far faster on what does not compress. */
const BROTLI = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 };

export const sizeOf = ({ envelope, body }: RawEntry): number => envelope.length + body.length;
export const totalSize = (items: readonly { size: number }[]): number => items.reduce((sum, { size }) => sum + size, 0);

/** 32-bit FNV-1a over UTF-16 code units. Stored keys depend on it. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

export const idKey = (field: IdField, id: string): number => hashOf(id) ^ ID_FIELDS.indexOf(field);

export function keysOf(messages: readonly Identified[]): Pick<Segment, 'idKeys' | 'unreadIds'> {
  const keys = new Set<number>();
  for (const { ids, other } of messages) {
    if (ids.messageId !== undefined) keys.add(idKey('messageId', ids.messageId));
    if (ids.correlationId !== undefined) keys.add(idKey('correlationId', ids.correlationId));
    if (other) for (const id of other.ids) keys.add(idKey('other', id));
  }
  return { idKeys: [...keys], unreadIds: messages.filter(({ other }) => other?.isUnread).length };
}

/** To be stored again, with no ids unless it is given them. */
export function asNew(entry: RawEntry): NewEntry {
  return { ...entry, envelope: entry.envelope.toString(), size: sizeOf(entry), ids: {}, other: null };
}

/** Cuts a list wherever an item does not follow from the last, or would take its run past `maxBytes`. */
export function runsOf<Item>(
  items: readonly Item[],
  follows: (last: Item, next: Item) => boolean,
  bytesOf: (item: Item) => number,
  maxBytes: number,
): Item[][] {
  const runs: Item[][] = [];
  let bytes = 0;
  for (const item of items) {
    const run = runs.at(-1);
    bytes += bytesOf(item);
    if (run && bytes <= maxBytes && follows(run.at(-1) as Item, item)) {
      run.push(item);
    } else {
      runs.push([item]);
      bytes = bytesOf(item);
    }
  }
  return runs;
}

/** For entries of one log, in order. Each segment has only gaps or only messages, no hole, and no time that falls. */
export function toSegments(entries: readonly NewEntry[], maxBytes = SEGMENT_BYTES): Segment[] {
  const follows = (last: NewEntry, next: NewEntry): boolean =>
    next.sequence === last.sequence + 1 && next.isGap === last.isGap && next.time >= last.time;
  return runsOf(entries, follows, ({ size }) => size, maxBytes).map(toSegment);
}

function envelopesOf(run: NewEntry[]): Buffer {
  const lengthOf = ({ node, size, body }: NewEntry): number => Buffer.byteLength(node) + size - body.length;
  const out = Buffer.allocUnsafe(run.reduce((sum, entry) => sum + ENTRY_HEAD_BYTES + lengthOf(entry), 0));
  let at = 0;
  for (const { time, node, envelope, body, size } of run) {
    const nodeBytes = out.write(node, at + ENTRY_HEAD_BYTES);
    at = out.writeUInt32BE(nodeBytes, out.writeDoubleBE(time, at));
    at = out.writeUInt32BE(body.length, out.writeUInt32BE(size - body.length, at)) + nodeBytes;
    at += out.write(envelope, at);
  }
  return out;
}

/** Null unless it saves a tenth. A sample spares large bodies that are encrypted or compressed already. */
function compressed(bytes: Buffer): Buffer | null {
  if (bytes.length < COMPRESSED_FROM_BYTES) return null;
  const middle = bytes.length >>> 1;
  if (middle > 4 * SAMPLE_BYTES && !compressed(bytes.subarray(middle, middle + SAMPLE_BYTES))) return null;
  const packed = brotliCompressSync(bytes, { params: BROTLI });
  return packed.length < 0.9 * bytes.length ? packed : null;
}

function toSegment(run: NewEntry[]): Segment {
  const [first, last] = [run[0], run.at(-1)] as [NewEntry, NewEntry];
  const envelopes = envelopesOf(run);
  const bodies = first === last ? first.body : Buffer.concat(run.map(({ body }) => body));
  const packed = { envelopes: compressed(envelopes), bodies: compressed(bodies) };
  return {
    firstSequence: first.sequence,
    lastSequence: last.sequence,
    messagesBefore: first.messages - (first.isGap ? 0 : 1),
    bytesBefore: first.bytes - first.size,
    firstAt: new Date(first.time),
    lastAt: new Date(last.time),
    size: totalSize(run),
    format: FORMAT,
    isGap: first.isGap,
    envelopesCompressed: packed.envelopes !== null,
    bodiesCompressed: packed.bodies !== null,
    ...keysOf(run),
    idsVersion: 0,
    envelopes: packed.envelopes ?? envelopes,
    bodies: packed.bodies ?? bodies,
  };
}

export function contentOf(segment: Span & Content): Content {
  const { format, envelopes, bodies } = segment;
  if (format !== FORMAT) throw new Error(`A segment has the format ${format}, which is unknown.`);
  return {
    envelopes: segment.envelopesCompressed ? brotliDecompressSync(envelopes) : envelopes,
    bodies: segment.bodiesCompressed ? brotliDecompressSync(bodies) : bodies,
  };
}

/** As `contentOf`, with the bodies on another thread, which can work while earlier segments are searched. */
export async function contentInBackground(segment: Span & Content): Promise<Content> {
  const inflating =
    segment.bodiesCompressed && promisify(brotliDecompress)(segment.bodies, { chunkSize: segment.size });
  const bodies = inflating ? await inflating : segment.bodies;
  return contentOf({ ...segment, bodies, bodiesCompressed: false });
}

/** Their bytes are views of the content. */
export function entriesOf(segment: Span & Content, { envelopes, bodies } = contentOf(segment)): RawEntry[] {
  const { isGap } = segment;
  const entries: RawEntry[] = [];
  let { messagesBefore: messages, bytesBefore: bytes } = segment;
  for (let sequence = segment.firstSequence, at = 0, bodyAt = 0; sequence <= segment.lastSequence; sequence++) {
    const time = envelopes.readDoubleBE(at);
    const nodeEnd = at + ENTRY_HEAD_BYTES + envelopes.readUInt32BE(at + 8);
    const node = envelopes.toString('utf8', at + ENTRY_HEAD_BYTES, nodeEnd);
    const envelope = envelopes.subarray(nodeEnd, nodeEnd + envelopes.readUInt32BE(at + 12));
    const body = bodies.subarray(bodyAt, bodyAt + envelopes.readUInt32BE(at + 16));
    at = nodeEnd + envelope.length;
    bodyAt += body.length;
    bytes += envelope.length + body.length;
    if (!isGap) messages++;
    entries.push({ sequence, messages, bytes, isGap, time, node, envelope, body });
  }
  return entries;
}

/** The body is copied, so that a message which is kept does not keep its whole segment in memory. */
export function decodeEntry({ sequence, messages, isGap, time, node, envelope, body }: RawEntry): LogEntry {
  const position = { sequence, messages };
  const fields: unknown = JSON.parse(envelope.toString());
  if (isGap) return { ...(fields as Gap), position, node };
  return { envelope: fields as Envelope, body: Buffer.from(body), position, capturedAt: new Date(time), node };
}

export function positionIn({ firstSequence, messagesBefore, isGap }: Span, sequence: number): Position {
  return { sequence, messages: messagesBefore + (isGap ? 0 : sequence - firstSequence + 1) };
}
