import { formatDuration } from '../model/duration.ts';
import { Failure } from '../model/failure.ts';
import type { HazardCode } from '../model/hazard.ts';
import { type Bounds, DEFAULT_BUFFER, DEFAULT_RETENTION, RESERVED_PREFIX, type TapSpec } from '../model/tap.ts';

type Maybe<Value> = Value | null | undefined;

export interface BoundsInput {
  maxMessages?: Maybe<number>;
  maxBytes?: Maybe<bigint>;
  /** In milliseconds. */
  maxAge?: Maybe<number>;
}

export interface Guards {
  acceptHazards?: Maybe<readonly HazardCode[]>;
  ifGeneration?: Maybe<number>;
}

export interface InstallTapInput extends Guards {
  broker: string;
  name: string;
  source: { artemis?: Maybe<{ address: string; filter?: Maybe<string> }> };
  buffer?: Maybe<BoundsInput>;
  retention?: Maybe<BoundsInput>;
  removeAt?: Maybe<Date>;
  reason?: Maybe<string>;
}

export interface RemoveTapInput extends Guards {
  name: string;
  deleteMessages?: Maybe<boolean>;
}

const MAX_NAME_LENGTH = 200;
const MAX_REASON_LENGTH = 2000;
const LEAST: Bounds = { maxMessages: 1, maxBytes: 1024, maxAgeMs: 1000 };
const MOST: Bounds = { maxMessages: 1_000_000_000, maxBytes: 2 ** 50, maxAgeMs: 3650 * 24 * 60 * 60 * 1000 };
/** What neither the store nor a broker can hold. */
const UNSTORABLE = /[\0\p{Cs}]/u;

function invalid(field: string, problem: string): Failure {
  return new Failure('INVALID_INPUT', `\`${field}\` ${problem}.`, { field });
}

function checkName(name: string): void {
  if (name.length === 0 || name.length > MAX_NAME_LENGTH)
    throw invalid('name', `must have 1 to ${MAX_NAME_LENGTH} characters`);
  if (/^\s|\s$|[\p{Cc}\p{Cs}]/u.test(name))
    throw invalid('name', 'must have no control characters, and no space at either end');
  if (name.startsWith(RESERVED_PREFIX))
    throw invalid('name', `must not start with "${RESERVED_PREFIX}", which is Tapline's own`);
}

function checkText(field: string, text: Maybe<string>): void {
  if (text && UNSTORABLE.test(text)) throw invalid(field, 'must not hold NUL or half of a surrogate pair');
}

function boundsFrom(field: string, input: Maybe<BoundsInput>, defaults: Bounds): Bounds {
  const pick = (
    key: keyof Bounds,
    name: string,
    given: Maybe<number | bigint>,
    show: (limit: number) => string,
  ): number => {
    const value = Number(given ?? defaults[key]);
    if (value >= LEAST[key] && value <= MOST[key]) return value;
    throw invalid(`${field}.${name}`, `must be from ${show(LEAST[key])} to ${show(MOST[key])}`);
  };
  return {
    maxMessages: pick('maxMessages', 'maxMessages', input?.maxMessages, String),
    maxBytes: pick('maxBytes', 'maxBytes', input?.maxBytes, String),
    maxAgeMs: pick('maxAgeMs', 'maxAge', input?.maxAge, formatDuration),
  };
}

/** Checks what needs no broker, and fills in the defaults. */
export function tapSpecFrom(input: InstallTapInput, now: Date): TapSpec {
  const { artemis } = input.source;
  if (!artemis) throw invalid('source', 'must have `artemis`');
  checkName(input.name);
  checkText('source.artemis.filter', artemis.filter);
  checkText('reason', input.reason);
  if (input.reason && input.reason.length > MAX_REASON_LENGTH)
    throw invalid('reason', `must have at most ${MAX_REASON_LENGTH} characters`);
  if (input.removeAt && input.removeAt <= now)
    throw invalid('removeAt', `must lie in the future; it is now ${now.toISOString()}`);
  return {
    source: { artemis: { address: artemis.address, filter: artemis.filter?.trim() ? artemis.filter : null } },
    buffer: boundsFrom('buffer', input.buffer, DEFAULT_BUFFER),
    retention: boundsFrom('retention', input.retention, DEFAULT_RETENTION),
    removeAt: input.removeAt?.toISOString() ?? null,
  };
}
