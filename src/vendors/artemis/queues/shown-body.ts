import type { BodyKind } from '../../../model/message.ts';

/** As much of a body as the broker shows. What it does not tell is null. */
interface QueuedBody {
  kind: BodyKind | null;
  bytes: Buffer | null;
  rendering: string | null;
  size: number | null;
  isCut: boolean;
}

/** What `browse` gives of a body. */
export interface ShownBody {
  protocol: string;
  type: number;
  largeMessage: boolean;
  /** Of a CORE text message, and of every AMQP message. */
  text?: string | null;
  /** Of any other CORE message: signed bytes, cut without a sign. */
  BodyPreview?: number[] | null;
}

const KINDS: Record<number, BodyKind> = { 2: 'OBJECT', 3: 'TEXT', 4: 'BYTES', 5: 'MAP', 6: 'LIST' };
const DATA = 'Data{';
const NO_BODY = ['null', 'AmqpValue{null}'];

/** Takes off the suffix by which the broker marks a text that it cut at `limit` characters. */
export function uncut(shown: string, limit: number): { text: string; isCut: boolean } {
  const isCut = limit >= 0 && /^, \+ \d+ more$/.test(shown.slice(limit));
  return { text: isCut ? shown.slice(0, limit).replace(/[\ud800-\udbff]$/, '') : shown, isCut };
}

/** The broker spells AMQP bytes in ASCII, with `\xNN` for the rest. A cut may fall inside one of those. */
function unescaped(text: string): Buffer {
  const whole = text.replace(/\\(?:x[\da-f]?)?$/, '');
  return Buffer.from(
    whole.replace(/\\x([\da-f]{2})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

function ofBytes(kind: BodyKind | null, bytes: Buffer, isCut: boolean): QueuedBody {
  return { kind, bytes, rendering: null, size: isCut ? null : bytes.length, isCut };
}

function unshown(kind: BodyKind | null, rendering: string | null = null, isCut = true): QueuedBody {
  return { kind, bytes: null, rendering, size: null, isCut };
}

function ofAmqp(kind: BodyKind | null, shown: string, hasContentType: boolean, limit: number): QueuedBody {
  const { text, isCut } = uncut(shown, limit);
  if (kind === 'MAP' || kind === 'LIST') return unshown(kind, text, isCut);
  // A data section counts as text only by its content type.
  if (text.startsWith(DATA) && (kind !== 'TEXT' || hasContentType) && (isCut || text.endsWith('}'))) {
    const bytes = unescaped(text.slice(DATA.length, isCut ? undefined : -1));
    return ofBytes(kind === 'OBJECT' ? kind : 'BYTES', bytes, isCut);
  }
  if (kind === 'TEXT') return ofBytes(kind, Buffer.from(text), isCut);
  if (text === NO_BODY[kind === null ? 0 : 1]) return ofBytes('EMPTY', Buffer.alloc(0), false);
  // The number 42 and the bytes "42" look the same.
  return ofBytes(kind === 'OBJECT' || text.includes('\\x') ? kind : null, unescaped(text), isCut);
}

/** `limit` is the address's `managementMessageAttributeSizeLimit`. */
export function bodyFrom(
  { protocol, type, largeMessage, text, BodyPreview }: ShownBody,
  { isCompressed, hasContentType }: { isCompressed: boolean; hasContentType: boolean },
  limit: number,
): QueuedBody {
  const kind = KINDS[type] ?? null;
  if (largeMessage || isCompressed) return unshown(kind);
  if (protocol === 'AMQP') return ofAmqp(kind, text ?? '', hasContentType, limit);
  if (kind === 'TEXT') {
    const shown = uncut(text ?? '', limit);
    return ofBytes(kind, Buffer.from(shown.text), shown.isCut);
  }
  // Their bytes are in the broker's own encoding.
  if (kind === 'MAP' || kind === 'LIST') return unshown(kind);
  const bytes = Buffer.from(BodyPreview ?? []);
  return ofBytes(kind, bytes, bytes.length === limit);
}
