import { sizeWidth } from '../../../message/amqp/extent.ts';
import { CODE } from '../../../message/amqp/value.ts';
import type { BodyKind } from '../../../model/message.ts';
import type { Section } from './sections.ts';

/** A message's body sections as one body. */
export interface Payload {
  kind: BodyKind;
  /** Views of the delivery; together they are the body, or as much of it as is at hand. */
  parts: Buffer[];
  size: number;
}

/** Unseen bytes after a body's only section count as its footer up to this size, and as more body beyond it. */
const LIKELY_FOOTER_BYTES = 4096;
/** A section's descriptor, format code and 32-bit size. */
const SECTION_OVERHEAD = 8;
/** A list's format code, 32-bit size and 32-bit count. */
const LIST_OVERHEAD = 9;

/** By format code. Any other is an OBJECT. */
const KINDS = new Map<number, BodyKind>([
  [CODE.NULL, 'EMPTY'],
  ...[CODE.STRING8, CODE.STRING32, CODE.SYMBOL8, CODE.SYMBOL32].map((code) => [code, 'TEXT'] as const),
  ...[CODE.BINARY8, CODE.BINARY32].map((code) => [code, 'BYTES'] as const),
  ...[CODE.MAP8, CODE.MAP32].map((code) => [code, 'MAP'] as const),
  ...[CODE.LIST0, CODE.LIST8, CODE.LIST32, CODE.ARRAY8, CODE.ARRAY32].map((code) => [code, 'LIST'] as const),
]);

/** `unseen` is how much of the delivery follows the last of `sections` without being at hand. */
export function readPayload(bytes: Buffer, sections: Section[], unseen: number): Payload {
  const [first] = sections;
  if (!first) return { kind: 'EMPTY', parts: [], size: 0 };
  const continues = first.kind !== 'value' && unseen > (sections.length > 1 ? SECTION_OVERHEAD : LIKELY_FOOTER_BYTES);
  const rest = continues ? unseen - SECTION_OVERHEAD : 0;

  if (sections.length === 1 && !continues) return single(bytes, first);
  if (sections.every(({ kind, code }) => kind === 'data' && KINDS.get(code) === 'BYTES')) {
    const parts = sections.map(({ content, end }) => bytes.subarray(content, end));
    return { kind: 'BYTES', parts, size: sections.reduce((sum, { content, end }) => sum + end - content, rest) };
  }
  if (sections.every(isSequence)) return joinSequences(bytes, sections, rest);
  // AMQP allows no other combination. The values' encodings, one after another, lose nothing.
  const parts = sections.map(({ start, end }) => bytes.subarray(start, end));
  return { kind: 'OBJECT', parts, size: sections.reduce((sum, { start, end }) => sum + end - start, rest) };
}

function single(bytes: Buffer, { code, start, content, end }: Section): Payload {
  const kind = KINDS.get(code) ?? 'OBJECT';
  const from = kind === 'TEXT' || kind === 'BYTES' || kind === 'EMPTY' ? content : start;
  return { kind, parts: [bytes.subarray(from, end)], size: end - from };
}

function isSequence({ kind, code, content, end }: Section): boolean {
  const isList = code === CODE.LIST0 || code === CODE.LIST8 || code === CODE.LIST32;
  return kind === 'sequence' && isList && content + sizeWidth(code) <= end;
}

/** Several sequence sections are one list, as several data sections are one run of bytes. */
function joinSequences(bytes: Buffer, sections: Section[], rest: number): Payload {
  const head = Buffer.alloc(LIST_OVERHEAD);
  const parts: Buffer[] = [head];
  let count = 0;
  let size = LIST_OVERHEAD + Math.max(0, rest - 4);
  for (const { code, content, end } of sections) {
    const width = sizeWidth(code);
    if (width > 0 && content + width <= bytes.length) count += bytes.readUIntBE(content, width);
    parts.push(bytes.subarray(content + width, end));
    size += end - content - width;
  }
  head[0] = CODE.LIST32;
  head.writeUInt32BE(Math.min(size - 5, 0xffffffff), 1);
  head.writeUInt32BE(Math.min(count, 0xffffffff), 5);
  return { kind: 'LIST', parts, size };
}

/** The first `maxBytes` of a body. A cut one is a copy, so that it does not keep the whole delivery in memory. */
export function keptBytes({ parts, size }: Payload, maxBytes: number): Buffer {
  const [first] = parts;
  if (first?.length === size && size <= maxBytes) return first;
  const atHand = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat(parts, Math.min(atHand, maxBytes));
}
