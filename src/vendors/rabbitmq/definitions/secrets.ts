import { unescape as unescapeUri } from 'node:querystring';
import type { Entry } from './entry.ts';
import { isFields } from './json.ts';

const WORD = /[\p{L}\p{N}]+/gu;
/** Erlang prints text that is not ASCII as its bytes. */
const BYTE_LIST = /\d+(?:,\s*\d+){2,}/g;
/** A shorter word is hidden only where it stands alone. */
const SHORTEST_FRAGMENT = 4;
const HIDDEN = '***';

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isFields(value) ? Object.values(value).flatMap(textsIn) : [];
}

function secretsOf({ list, section, fields }: Entry): string[] {
  if (list === 'users') return textsIn([fields.password, fields.password_hash]);
  return section === 'parameters' || section === 'global_parameters' ? textsIn(fields.value) : [];
}

/**
 * The broker repeats what it rejects: cut short, escaped, or parsed into parts. So every word of every password, hash
 * and parameter value is hidden, and so is any piece of one.
 */
export function hideSecrets(reason: string, entries: readonly Entry[]): string {
  const secrets = entries.flatMap(secretsOf).flatMap((secret) => [secret, unescapeUri(secret)]);
  const all = secrets.join('\n');
  const words = new Set(all.match(WORD));
  const long = [...words].filter((word) => word.length >= SHORTEST_FRAGMENT);
  const isSecret = (word: string): boolean =>
    words.has(word) ||
    (word.length >= SHORTEST_FRAGMENT && (all.includes(word) || long.some((each) => word.includes(each))));
  return reason.replace(BYTE_LIST, HIDDEN).replace(WORD, (word) => (isSecret(word) ? HIDDEN : word));
}
