import { type DecodingInput, decodingFrom } from '../../message/decode/spec.ts';
import { type IdsInput, idsFrom } from '../../message/ids.ts';
import { type MaskInput, maskFrom } from '../../message/mask/spec.ts';
import { formatDuration } from '../../model/duration.ts';
import { checkName, invalid, type Maybe } from '../../model/input.ts';
import { type Bounds, DEFAULT_BUFFER, DEFAULT_RETENTION, type TapSource, type TapSpec } from '../../model/tap.ts';
import { vendors } from '../../port/registry.ts';
import type { Guards, InstallInput } from './input.ts';

export interface BoundsInput {
  maxMessages?: Maybe<number>;
  maxBytes?: Maybe<bigint>;
  /** In milliseconds. */
  maxAge?: Maybe<number>;
}

export interface InstallTapInput extends InstallInput {
  name: string;
  /** One field is set, named for a vendor. */
  source: Readonly<Record<string, unknown>>;
  buffer?: Maybe<BoundsInput>;
  retention?: Maybe<BoundsInput>;
  removeAt?: Maybe<Date>;
  mask?: Maybe<MaskInput>;
  decode?: Maybe<DecodingInput>;
  ids?: Maybe<IdsInput>;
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

function sourceFrom(input: InstallTapInput['source']): TapSource {
  const vendor = vendors.find(({ kind }) => input[kind]);
  if (vendor) return { [vendor.kind]: vendor.tapSource.parse(input[vendor.kind]) };
  throw invalid('source', `must have ${vendors.map(({ kind }) => `\`${kind}\``).join(' or ')}`);
}

/** Checks what needs no broker, and fills in the defaults. */
export function tapSpecFrom(input: InstallTapInput, now: Date): TapSpec {
  checkName('name', input.name);
  if (input.removeAt && input.removeAt <= now)
    throw invalid('removeAt', `must lie in the future; it is now ${now.toISOString()}`);
  const [mask, decode] = [maskFrom(input.mask), decodingFrom(input.decode)];
  const ids = idsFrom(input.ids, decode);
  return {
    source: sourceFrom(input.source),
    buffer: boundsFrom('buffer', input.buffer, DEFAULT_BUFFER),
    retention: boundsFrom('retention', input.retention, DEFAULT_RETENTION),
    removeAt: input.removeAt?.toISOString() ?? null,
    ...(mask && { mask }),
    ...(decode && { decode }),
    ...(ids && { ids }),
  };
}
