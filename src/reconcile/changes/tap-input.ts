import { type MaskInput, maskFrom } from '../../message/mask/spec.ts';
import { formatDuration } from '../../model/duration.ts';
import { checkName, checkText, invalid, type Maybe } from '../../model/input.ts';
import { type Bounds, DEFAULT_BUFFER, DEFAULT_RETENTION, type TapSource, type TapSpec } from '../../model/tap.ts';
import type { Guards, InstallInput } from './input.ts';

export interface BoundsInput {
  maxMessages?: Maybe<number>;
  maxBytes?: Maybe<bigint>;
  /** In milliseconds. */
  maxAge?: Maybe<number>;
}

export interface InstallTapInput extends InstallInput {
  name: string;
  source: {
    artemis?: Maybe<{ address: string; filter?: Maybe<string> }>;
    rabbitmq?: Maybe<{
      vhost?: Maybe<string>;
      exchange: string;
      bindingKeys?: Maybe<readonly string[]>;
      keepBuffer?: Maybe<boolean>;
    }>;
  };
  buffer?: Maybe<BoundsInput>;
  retention?: Maybe<BoundsInput>;
  removeAt?: Maybe<Date>;
  mask?: Maybe<MaskInput>;
}

export interface RemoveTapInput extends Guards {
  name: string;
  deleteMessages?: Maybe<boolean>;
}

const LEAST: Bounds = { maxMessages: 1, maxBytes: 1024, maxAgeMs: 1000 };
const MOST: Bounds = { maxMessages: 1_000_000_000, maxBytes: 2 ** 50, maxAgeMs: 3650 * 24 * 60 * 60 * 1000 };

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

function sourceFrom({ artemis, rabbitmq }: InstallTapInput['source']): TapSource {
  if (artemis) {
    checkText('source.artemis.filter', artemis.filter);
    return { artemis: { address: artemis.address, filter: artemis.filter?.trim() ? artemis.filter : null } };
  }
  if (!rabbitmq) throw invalid('source', 'must have `artemis` or `rabbitmq`');
  const keys = [...new Set(rabbitmq.bindingKeys)].sort();
  checkText('source.rabbitmq.vhost', rabbitmq.vhost);
  checkText('source.rabbitmq.exchange', rabbitmq.exchange);
  for (const key of keys) checkText('source.rabbitmq.bindingKeys', key);
  return {
    rabbitmq: {
      vhost: rabbitmq.vhost ?? '/',
      exchange: rabbitmq.exchange,
      bindingKeys: keys.length > 0 ? keys : null,
      ...(rabbitmq.keepBuffer && { keepBuffer: true }),
    },
  };
}

/** Checks what needs no broker, and fills in the defaults. */
export function tapSpecFrom(input: InstallTapInput, now: Date): TapSpec {
  checkName('name', input.name);
  if (input.removeAt && input.removeAt <= now)
    throw invalid('removeAt', `must lie in the future; it is now ${now.toISOString()}`);
  const mask = maskFrom(input.mask);
  return {
    source: sourceFrom(input.source),
    buffer: boundsFrom('buffer', input.buffer, DEFAULT_BUFFER),
    retention: boundsFrom('retention', input.retention, DEFAULT_RETENTION),
    removeAt: input.removeAt?.toISOString() ?? null,
    ...(mask && { mask }),
  };
}
