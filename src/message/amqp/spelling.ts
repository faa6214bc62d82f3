import type { Header } from '../../model/message.ts';
import type { AmqpEntry, AmqpValue } from './value.ts';

export function toHeader(name: string, value: AmqpValue): Header {
  if (value.type === 'NULL') return { name, type: 'NULL', value: null };
  return { name, type: value.type === 'DESCRIBED' ? 'MAP' : value.type, value: toText(value) };
}

/** Spells a value as `HEADER_TYPES` describes. */
export function toText(value: AmqpValue): string {
  switch (value.type) {
    case 'BINARY':
    case 'DECIMAL':
      return value.value.toString('base64');
    case 'FLOAT':
    case 'DOUBLE':
      return Object.is(value.value, -0) ? '-0' : String(toJson(value));
    case 'LIST':
    case 'MAP':
    case 'DESCRIBED':
      return JSON.stringify(toJson(value));
    default:
      return String(value.value);
  }
}

/** What JSON has no exact form for becomes a string: bytes (base64), large integers, `NaN` and the infinities. */
export function toJson(value: AmqpValue): unknown {
  switch (value.type) {
    case 'LONG':
    case 'ULONG':
    case 'TIMESTAMP':
      return Number.isSafeInteger(Number(value.value)) ? Number(value.value) : String(value.value);
    case 'FLOAT':
      return Number.isFinite(value.value) ? shortestFloat(value.value) : String(value.value);
    case 'DOUBLE':
      return Number.isFinite(value.value) ? value.value : String(value.value);
    case 'BINARY':
    case 'DECIMAL':
      return toText(value);
    case 'LIST':
      return value.value.map(toJson);
    case 'MAP':
      return mapToJson(value.value);
    case 'DESCRIBED':
      return { descriptor: toJson(value.descriptor), value: toJson(value.value) };
    default:
      return value.value;
  }
}

/** An object, unless that would lose an entry (`1` beside `"1"`) or a key is compound: then `[key, value]` pairs. */
function mapToJson(entries: AmqpEntry[]): unknown {
  const flat = entries.every(([{ type }]) => type !== 'LIST' && type !== 'MAP' && type !== 'DESCRIBED');
  if (flat && new Set(entries.map(([key]) => toText(key))).size === entries.length) {
    // Unlike assignment, fromEntries makes `__proto__` an ordinary key.
    return Object.fromEntries(entries.map(([key, value]) => [toText(key), toJson(value)]));
  }
  return entries.map((entry) => entry.map(toJson));
}

/** The 0.1 that the producer wrote, rather than 0.10000000149011612. Both are the same 32-bit number. */
export function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return value;
}
