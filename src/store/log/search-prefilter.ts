import { and, or, type SQL, sql } from 'drizzle-orm';
import type { JsonCondition, MessageFilter } from '../../message/filter/filter.ts';
import { parsePath } from '../../message/json-path.ts';
import { entries } from '../tables.ts';

/** Each test reads the bytes once more; a few rule out nearly all that more would. */
const MAX_TESTS = 3;

function holds(column: typeof entries.body | typeof entries.envelope, text: string): SQL {
  return sql`position(decode(${Buffer.from(text).toString('hex')}, 'hex') in ${column}) > 0`;
}

/** Cut and compressed bodies have to be counted, and maps and lists decoded. These start with rare letters, which is faster. */
const IS_OPAQUE = or(
  ...['uncated":true', 'Encoding":"', 'Kind":"MAP"', 'Kind":"LIST"'].map((text) => holds(entries.envelope, text)),
);

function jsonTest({ path, equals }: JsonCondition): SQL | undefined {
  // A step of digits may be an index, which the text does not spell.
  const text = equals || parsePath(path).findLast((step) => step && /\D/.test(step));
  if (!text) return undefined;
  const hasShortEscape = /["\\/\p{Cc}]/u.test(text);
  return or(holds(entries.body, text), holds(entries.body, hasShortEscape ? '\\' : '\\u'));
}

/**
 * Rules out, inside the store, messages that lack bytes which any match must have. It only saves work: whatever it
 * lets through goes to `matcherOf`, and it must let through all that is a MATCH or UNSURE there.
 */
export function prefilterOf(filter: MessageFilter): SQL | undefined {
  const { messageId, correlationId, headers = [], bodyContains, json = [] } = filter;
  const inEnvelope = [messageId, correlationId, ...headers.map(({ name, equals }) => equals ?? name)]
    .filter((text) => text !== undefined)
    .map((text) => holds(entries.envelope, JSON.stringify(text).slice(1)));
  const inBody = [bodyContains ? holds(entries.body, bodyContains) : undefined, ...json.map(jsonTest)].filter(Boolean);
  const ofBody = and(...inBody.slice(0, MAX_TESTS));
  return and(...inEnvelope.slice(0, MAX_TESTS), ofBody && or(ofBody, IS_OPAQUE));
}
