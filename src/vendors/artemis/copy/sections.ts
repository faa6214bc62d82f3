import { type Extent, extentAt } from '../../../message/amqp/extent.ts';
import { AmqpReader } from '../../../message/amqp/reader.ts';
import { CODE, unlessMalformed } from '../../../message/amqp/value.ts';

/** In the order of their descriptors, 0x70 to 0x78, which is also their order in a message. */
const SECTIONS = [
  ['header', 'amqp:header:list'],
  ['deliveryAnnotations', 'amqp:delivery-annotations:map'],
  ['messageAnnotations', 'amqp:message-annotations:map'],
  ['properties', 'amqp:properties:list'],
  ['applicationProperties', 'amqp:application-properties:map'],
  ['data', 'amqp:data:binary'],
  ['sequence', 'amqp:amqp-sequence:list'],
  ['value', 'amqp:amqp-value:*'],
  ['footer', 'amqp:footer:map'],
] as const;

const FIRST_DESCRIPTOR = 0x70;

type SectionKind = (typeof SECTIONS)[number][0];

/** A section and the extent of its value. */
export interface Section extends Extent {
  kind: SectionKind;
  /** It declared more bytes than it has; `end` is where it really ends. */
  overstated: boolean;
}

interface Layout {
  sections: Section[];
  /** Where the sections end. Short of the delivery's size if the rest is not at hand, or is not AMQP. */
  end: number;
}

/** The longest start of a section: a symbolic descriptor, a format code, a size and a count. */
export const MAX_SECTION_HEAD = 48;

/** Finds the sections of a message of `totalSize` bytes, of which `bytes` is the first part. Decodes none of them. */
export function findSections(bytes: Buffer, totalSize: number): Layout {
  const sections: Section[] = [];
  let end = 0;
  for (let section = sectionAt(bytes, 0); section; ) {
    let next = sectionAt(bytes, section.end);
    const endIsVisible = bytes.length >= totalSize || section.end + MAX_SECTION_HEAD <= bytes.length;
    if (!next && section.end !== totalSize && (endIsVisible || section.end > totalSize)) {
      next = trimOverstated(bytes, section, totalSize);
    }
    sections.push(section);
    end = section.end;
    section = next;
  }
  return { sections, end };
}

/**
 * Java's AMQP encoder counts three or four bytes for half a surrogate pair and writes fewer, so the section around it
 * claims the start of the next one. Returns that next one.
 */
function trimOverstated(bytes: Buffer, section: Section, totalSize: number): Section | null {
  if (!isBody(section)) {
    const rank = SECTIONS.findIndex(([kind]) => kind === section.kind);
    for (let at = Math.min(section.end, bytes.length) - 1; at >= section.content; at--) {
      if (bytes[at] !== CODE.DESCRIBED || bytes[at + 1] !== CODE.SMALL_ULONG) continue;
      const next = (bytes[at + 2] ?? 0) > FIRST_DESCRIPTOR + rank ? sectionAt(bytes, at) : null;
      if (next) {
        section.end = at;
        section.overstated = true;
        return next;
      }
    }
  }
  if (section.end > totalSize) {
    section.end = totalSize;
    section.overstated = true;
  }
  return null;
}

export function isBody({ kind }: Section): boolean {
  return kind === 'data' || kind === 'sequence' || kind === 'value';
}

function sectionAt(bytes: Buffer, position: number): Section | null {
  if (bytes[position] !== CODE.DESCRIBED) return null;
  return unlessMalformed(() => {
    let kind: SectionKind | undefined;
    let valueAt = position + 3;
    if (bytes[position + 1] === CODE.SMALL_ULONG) {
      kind = SECTIONS[(bytes[position + 2] ?? 0) - FIRST_DESCRIPTOR]?.[0];
    } else {
      const reader = new AmqpReader(bytes, position + 1);
      const { value } = reader.read();
      kind = SECTIONS.find(([, symbol], rank) => value === symbol || value === BigInt(FIRST_DESCRIPTOR + rank))?.[0];
      valueAt = reader.position;
    }
    if (!kind) return null;
    const { code, start, content, end } = extentAt(bytes, valueAt);
    return { kind, code, start, content, end, overstated: false };
  });
}
