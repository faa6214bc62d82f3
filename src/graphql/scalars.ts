import { Kind } from 'graphql';
import { z } from 'zod';
import { formatDuration, parseDuration } from '../model/duration.ts';
import { Failure } from '../model/failure.ts';
import { builder } from './builder.ts';

function parseBigInt(value: unknown): bigint {
  if (Number.isSafeInteger(value) || (typeof value === 'string' && /^-?\d{1,20}$/.test(value))) {
    return BigInt(value as number | string);
  }
  throw new Failure('INVALID_INPUT', 'Expected a whole number, such as 1024 or "1024"; past 2^53, as a string.');
}

builder.scalarType('BigInt', {
  description: 'A 64-bit integer: a decimal string out; a decimal string or an integer in.',
  serialize: String,
  parseValue: parseBigInt,
  // From its digits, since a literal may be past what a double holds.
  parseLiteral: (node) => parseBigInt(node.kind === Kind.INT || node.kind === Kind.STRING ? node.value : null),
});

const isoTime = z.iso.datetime({ offset: true });

builder.scalarType('DateTime', {
  description: 'An instant in ISO 8601, such as `2030-01-31T09:30:00.000Z`. Input needs `Z` or an offset.',
  serialize: (value) => new Date(value).toISOString(),
  parseValue: (value) => {
    const { data } = isoTime.safeParse(value);
    if (data) return new Date(data);
    throw new Failure('INVALID_INPUT', 'Expected a time with its zone, such as "2030-01-31T09:30:00Z".');
  },
});

builder.scalarType('Duration', {
  description: 'A length of time: ISO 8601 out, such as `PT90S`; in, also `90s`, `10m` or `7d`.',
  serialize: formatDuration,
  parseValue: (value) => {
    if (typeof value === 'string') return parseDuration(value);
    throw new Failure('INVALID_INPUT', 'Expected a duration with its unit, such as "90s", "7d" or "PT10M".');
  },
});

builder.scalarType('JSON', {
  description: 'Any JSON value. A number whose digits a double would change is a string.',
  serialize: (value) => value,
});
