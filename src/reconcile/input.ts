import { Failure } from '../model/failure.ts';
import type { HazardCode } from '../model/hazard.ts';
import { RESERVED_PREFIX } from '../model/tap.ts';

export type Maybe<Value> = Value | null | undefined;

export interface Guards {
  acceptHazards?: Maybe<readonly HazardCode[]>;
  ifGeneration?: Maybe<number>;
}

export interface InstallInput extends Guards {
  broker: string;
  reason?: Maybe<string>;
}

const MAX_NAME_LENGTH = 200;
const MAX_REASON_LENGTH = 2000;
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

export function checkText(field: string, text: Maybe<string>): void {
  if (text && UNSTORABLE.test(text)) throw invalid(field, 'must not hold NUL or half of a surrogate pair');
}

export function reasonFrom({ reason }: InstallInput): string | null {
  checkText('reason', reason);
  if (reason && reason.length > MAX_REASON_LENGTH)
    throw invalid('reason', `must have at most ${MAX_REASON_LENGTH} characters`);
  return reason ?? null;
}
