import { compareNumber, isNumber } from 'lossless-json';
import { z } from 'zod';

export interface Scalar {
  /** Of those that GraphQL does not define. */
  description?: string;
  /** The value as a client gets it; undefined if it is not one. XML has every value as text. */
  read(value: unknown): unknown;
  /** For two values that were read. Without it they are only equal or not. */
  compare?(a: never, b: never): number;
}

const isoTime = z.iso.datetime({ offset: true });
const BOOLEANS = new Map<unknown, boolean>(
  [true, false].flatMap(
    (each) =>
      [
        [each, each],
        [String(each), each],
      ] as const,
  ),
);
const LONGEST_NUMERAL = 1000;
const LONGEST_TIME = 50;

const text = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;

function numeral(value: unknown): string | undefined {
  const spelled = text(value)?.trim();
  return spelled && spelled.length <= LONGEST_NUMERAL && isNumber(spelled) ? spelled : undefined;
}

function number(value: unknown): number | undefined {
  const read = typeof value === 'number' ? value : Number(numeral(value));
  return Number.isFinite(read) ? read : undefined;
}

function time(value: unknown): string | undefined {
  // A producer's own digits stay, since it may have more than milliseconds.
  if (typeof value === 'string') return value.length <= LONGEST_TIME ? isoTime.safeParse(value).data : undefined;
  return typeof value === 'number' ? (new Date(value).toJSON() ?? undefined) : undefined;
}

const nanosecondsOf = (time: string): number => Number((/\.\d{3}(\d{1,6})/.exec(time)?.[1] ?? '').padEnd(6, '0'));
const byValue = (a: number | string, b: number | string): number => (a < b ? -1 : a > b ? 1 : 0);

const KINDS = {
  String: { read: text, compare: byValue },
  ID: { read: text },
  Boolean: { read: (value) => BOOLEANS.get(value) },
  Int: {
    read: (value) => ((number(value) ?? 0.5) === (Number(value) | 0) ? number(value) : undefined),
    compare: byValue,
  },
  Float: { read: number, compare: byValue },
  BigInt: {
    description: 'A whole number of any size: a decimal string out; a decimal string or an integer in.',
    read: (value) =>
      /^-?\d+$/.test(numeral(value) ?? '') && (typeof value === 'string' || Number.isSafeInteger(value))
        ? numeral(value)
        : undefined,
    compare: compareNumber,
  },
  Decimal: {
    description: 'An exact decimal number: a string out; a string or a number in.',
    read: numeral,
    compare: compareNumber,
  },
  DateTime: {
    description: 'An instant in ISO 8601, with `Z` or an offset.',
    read: time,
    compare: (a: string, b: string) => Date.parse(a) - Date.parse(b) || nanosecondsOf(a) - nanosecondsOf(b),
  },
  JSON: { description: 'Any JSON value.', read: (value) => value },
  /** A schema's own scalar. An object would show more than the type's fields. */
  Other: {
    description: 'A string, a number or a boolean.',
    read: (value) => (typeof value === 'object' ? undefined : value),
  },
} satisfies Record<string, Scalar>;

export type ScalarKind = keyof typeof KINDS;

export const SCALARS: Record<ScalarKind, Scalar> = KINDS;

const OTHER_NAMES: Record<string, ScalarKind> = { Long: 'BigInt', Int64: 'BigInt', BigDecimal: 'Decimal' };

/** Of the names that SDL need not declare. */
export function kindOfScalar(name: string): ScalarKind | undefined {
  if (Object.hasOwn(OTHER_NAMES, name)) return OTHER_NAMES[name];
  return name !== 'Other' && Object.hasOwn(KINDS, name) ? (name as ScalarKind) : undefined;
}
