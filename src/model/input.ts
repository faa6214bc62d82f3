import { Failure } from './failure.ts';
import { RESERVED_PREFIX } from './tap.ts';

export type Maybe<Value> = Value | null | undefined;

/** Of a broker's file that a caller sends. */
export const MAX_FILE_BYTES = 10_000_000;
export const FILE_TOO_LARGE =
  'The file is larger than 10 MB. Send only its diverts, address settings and security settings.';
export const MAX_INCLUDES = 1000;

const MAX_NAME_LENGTH = 200;
/** What neither the store nor a broker can hold. */
const UNSTORABLE = /[\0\p{Cs}]/u;

export function invalid(field: string, problem: string): Failure {
  return new Failure('INVALID_INPUT', `\`${field}\` ${problem}.`, { field });
}

export function checkName(field: string, name: string): void {
  if (name.length === 0 || name.length > MAX_NAME_LENGTH)
    throw invalid(field, `must have 1 to ${MAX_NAME_LENGTH} characters`);
  if (/^\s|\s$|[\p{Cc}\p{Cs}]/u.test(name))
    throw invalid(field, 'must have no control characters, and no space at either end');
  if (name.startsWith(RESERVED_PREFIX))
    throw invalid(field, `must not start with "${RESERVED_PREFIX}", which is Tapline's own`);
}

export const isStorable = (text: string): boolean => !UNSTORABLE.test(text);

export function checkText(field: string, text: Maybe<string>): void {
  if (text && UNSTORABLE.test(text)) throw invalid(field, 'must not hold NUL or half of a surrogate pair');
}
