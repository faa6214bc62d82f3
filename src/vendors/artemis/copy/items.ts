import { isUtf8 } from 'node:buffer';
import { extentAt, sizeWidth } from '../../../message/amqp/extent.ts';
import { AmqpReader } from '../../../message/amqp/reader.ts';
import { type AmqpValue, CODE, unlessMalformed } from '../../../message/amqp/value.ts';
import type { Section } from './sections.ts';

/** A list's items, or a map's keys and values in turn. */
interface Items {
  items: AmqpValue[];
  /** False if the section is malformed or cut, and these are what could be saved of it. */
  whole: boolean;
}

export function readItems(bytes: Buffer, section: Section): Items {
  const { code, content, end } = section;
  if (code === CODE.NULL || code === CODE.LIST0) return { items: [], whole: true };
  const isList = section.kind === 'header' || section.kind === 'properties';
  const fits = isList ? code === CODE.LIST8 || code === CODE.LIST32 : code === CODE.MAP8 || code === CODE.MAP32;
  const first = content + sizeWidth(code);
  if (!fits || first > Math.min(end, bytes.length)) return { items: [], whole: false };

  if (!section.overstated) {
    const count = bytes.readUIntBE(content, sizeWidth(code));
    const reader = new AmqpReader(bytes, first);
    const items: AmqpValue[] = [];
    const isRead = unlessMalformed(() => {
      while (items.length < count && reader.position < end) items.push(reader.read());
      return items.length === count && reader.position === end;
    });
    if (isRead && (isList || count % 2 === 0)) return { items, whole: true };
  }
  return { items: readLeniently(bytes.subarray(first, end), section.overstated), whole: false };
}

/** Reads item by item. One that cannot be decoded is kept as its bytes; one that cannot be measured ends the reading. */
function readLeniently(bytes: Buffer, overstated: boolean): AmqpValue[] {
  const items: AmqpValue[] = [];
  const reader = new AmqpReader(bytes);
  while (reader.position < bytes.length) {
    const extent = unlessMalformed(() => extentAt(bytes, reader.position));
    if (!extent) break;
    const { code, start, content, end } = extent;
    if (overstated && (code === CODE.STRING8 || code === CODE.STRING32)) {
      const text = withoutNextItem(bytes.subarray(content, end));
      items.push({ type: 'STRING', value: text.toString() });
      reader.position = content + text.length;
      continue;
    }
    if (end > bytes.length) break;
    items.push(unlessMalformed(() => reader.read()) ?? { type: 'BINARY', value: bytes.subarray(start, end) });
    reader.position = end;
  }
  return items;
}

/** A string that overstates its size runs into the next key, whose format code can start no UTF-8 character. */
function withoutNextItem(text: Buffer): Buffer {
  if (isUtf8(text)) return text;
  let length = 0;
  for (let lead = text[0]; lead !== undefined && (lead < 0x80 || lead >= 0xc2); lead = text[length]) {
    length += lead < 0x80 ? 1 : Math.clz32(~(lead << 24));
  }
  return text.subarray(0, length);
}
