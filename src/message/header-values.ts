import type { Header } from '../model/message.ts';
import { type AmqpValue, MAX_NESTING } from './amqp/value.ts';

const BITS = { BYTE: 8, SHORT: 16, INT: 32, LONG: 64, TIMESTAMP: 64, UBYTE: 8, USHORT: 16, UINT: 32, ULONG: 64 };
const NUMBER = /^(?:-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|NaN|-?Infinity)$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The types of header that are numbers. */
export const NUMERIC = /^(?:U?(?:BYTE|SHORT|INT|LONG)|FLOAT|DOUBLE|TIMESTAMP)$/;

export const valueIn = (headers: readonly Header[], wanted: string): string | null =>
  headers.find(({ name }) => name === wanted)?.value ?? null;

/** Node's own decoder skips what it does not know. Line breaks and the URL alphabet are let through. */
export function fromBase64(text: string): Buffer | null {
  const bare = text.replace(/\s/g, '').replace(/={1,2}$/, '');
  return /^[\w+/-]*$/.test(bare) && bare.length % 4 !== 1 ? Buffer.from(bare, 'base64') : null;
}

function integer(type: keyof typeof BITS, text: string): AmqpValue | null {
  if (!/^-?\d{1,20}$/.test(text)) return null;
  const value = BigInt(text);
  if (value !== (type.startsWith('U') ? BigInt.asUintN : BigInt.asIntN)(BITS[type], value)) return null;
  return (BITS[type] === 64 ? { type, value } : { type, value: Number(value) }) as AmqpValue;
}

/** JSON has no integer types, so whole numbers become LONG. */
export function fromJson(value: unknown, depth: number): AmqpValue {
  if (depth > MAX_NESTING) throw new RangeError('too deep');
  if (value === null) return { type: 'NULL', value };
  if (typeof value === 'boolean') return { type: 'BOOLEAN', value };
  if (typeof value === 'string') return { type: 'STRING', value };
  if (typeof value === 'number') {
    return Number.isSafeInteger(value) ? { type: 'LONG', value: BigInt(value) } : { type: 'DOUBLE', value };
  }
  if (Array.isArray(value)) return { type: 'LIST', value: value.map((item) => fromJson(item, depth + 1)) };
  const entries = Object.entries(value as object);
  return { type: 'MAP', value: entries.map(([key, item]) => [fromJson(key, depth), fromJson(item, depth + 1)]) };
}

function compound(text: string): AmqpValue | null {
  try {
    const value = fromJson(JSON.parse(text), 0);
    return value.type === 'LIST' || value.type === 'MAP' ? value : null;
  } catch {
    return null;
  }
}

/** The value that a header spells, as `HEADER_TYPES` describes; null if it spells none of its type. */
export function valueOfHeader({ type, value: text }: Header): AmqpValue | null {
  if (type === 'NULL' || text === null) return type === 'NULL' && text === null ? { type, value: null } : null;
  if (/\p{Cs}/u.test(text)) return null;
  switch (type) {
    case 'STRING':
    case 'SYMBOL':
      return { type, value: text };
    case 'CHAR':
      return [...text].length === 1 ? { type, value: text } : null;
    case 'UUID':
      return UUID.test(text) ? { type, value: text.toLowerCase() } : null;
    case 'BOOLEAN':
      return text === 'true' || text === 'false' ? { type, value: text === 'true' } : null;
    case 'FLOAT':
    case 'DOUBLE':
      return NUMBER.test(text) && (text === 'NaN' || !Number.isNaN(Number(text)))
        ? { type, value: Number(text) }
        : null;
    case 'BINARY':
    case 'DECIMAL': {
      const value = fromBase64(text);
      return value && (type === 'BINARY' || [4, 8, 16].includes(value.length)) ? { type, value } : null;
    }
    case 'LIST':
    case 'MAP':
      return compound(text);
    default:
      return integer(type, text);
  }
}

export function misspelt({ name, type }: Header): string {
  return `The header ${JSON.stringify(name)} has no value of the type ${type} that this broker can carry.`;
}
