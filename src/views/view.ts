import { createHash } from 'node:crypto';
import type { Decoded } from '../message/decode/decoded.ts';
import { sharedView } from '../message/decode/shared.ts';
import { programOf } from '../message/filter/expression.ts';
import { checkedText, MAX_WHERE_LENGTH } from '../message/filter/filter.ts';
import { CLAIMS, type KeyPlan, keyPlanOf } from '../message/filter/keys.ts';
import { type Matcher, matcherOf } from '../message/filter/matcher.ts';
import { Failure, StartupError } from '../model/failure.ts';
import type { LoggedMessage } from '../model/log.ts';
import { remember } from '../model/memo.ts';
import type { ViewSettings, ViewsSettings } from '../model/settings.ts';
import type { TapSpec } from '../model/tap.ts';
import { asTyped, isObject, Misfit } from './payload/fit.ts';
import { payloadTypeOf } from './payload/load.ts';
import { type ObjectType, required, SchemaError } from './payload/types.ts';
import { TrustedDocuments } from './trusted.ts';

type PlaceOf = (key: keyof ViewSettings) => string;

/** Raise it when the same expression would give a message other keys. */
const KEYS_VERSION = 1;
/** Stands for all of a message's keys, when it has too many. Every caller has it. */
const ANY_KEY = '\0';

/** A claim that is null or empty would equal a field that the producer never set. */
function present(claims: unknown): unknown {
  const isSet = (value: unknown): boolean => value !== null && value !== '';
  if (Array.isArray(claims)) return claims.filter(isSet).map(present);
  if (!isObject(claims)) return claims;
  return Object.fromEntries(
    Object.entries(claims).flatMap(([name, value]) => (isSet(value) ? [[name, present(value)]] : [])),
  );
}

/** Says where a key's value, or the file that it names, is wrong. */
function reading<Result>(place: string, path: string | undefined, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SchemaError || error instanceof Failure)) throw error;
    const [start = '', stated] = (path && /^`[\w.]+` cannot be read(?: at line (\d+))?: /.exec(error.message)) || [];
    const line = error instanceof SchemaError ? error.line : stated;
    const file = path ? `${path}${line ? `:${line}` : ''}: ` : '';
    throw new StartupError(
      `${place}: ${file}${error.message
        .slice(start.length)
        .replace(/\p{Cc}+/gu, ' ')
        .replace(/(?<![.?])$/, '.')}`,
    );
  }
}

/** One entry of `views`, checked. */
export class View {
  readonly name: string;
  readonly settings: ViewSettings;
  readonly type: ObjectType;
  readonly trusted: TrustedDocuments | null;
  readonly #plan: KeyPlan | null;
  /** It is made once for all who read the same decoded body. */
  readonly payloadOf = remember((decoded: Decoded) => this.#fit(decoded), new WeakMap());

  constructor(settings: ViewSettings, placeOf: PlaceOf) {
    const { name, schema, where, trustedDocuments: documents } = settings;
    this.name = name;
    this.settings = settings;
    this.type = reading(placeOf('schema'), schema.path, () => payloadTypeOf(settings));
    this.trusted = documents
      ? reading(placeOf('trustedDocuments'), documents.path, () => new TrustedDocuments(documents.text))
      : null;
    if (where)
      reading(placeOf('where'), undefined, () =>
        programOf(checkedText(where, 'where', MAX_WHERE_LENGTH), { [CLAIMS]: null }),
      );
    this.#plan = where ? keyPlanOf(where) : null;
  }

  /** Names the index of its keys; null if it shows every message. */
  ruleOn({ decode }: TapSpec): string | null {
    const { where } = this.settings;
    if (!where) return null;
    return createHash('sha256')
      .update(JSON.stringify([KEYS_VERSION, where, decode]))
      .digest('base64')
      .slice(0, 12);
  }

  /** Null if any message may be theirs. */
  keysOfCaller(claims: object): readonly string[] | null {
    const keys = this.#plan?.ofCaller({ claims: present(claims) as object }) ?? null;
    return keys?.length ? [...keys, ANY_KEY] : keys;
  }

  keysOfMessage(message: LoggedMessage, spec: TapSpec, decode: () => Decoded): readonly string[] {
    return this.#plan ? (this.#plan.ofMessage({ message, spec, decode }) ?? [ANY_KEY]) : [];
  }

  matcherFor(claims: object): Matcher {
    const { where } = this.settings;
    return where ? matcherOf({ where, variables: { [CLAIMS]: present(claims) } }, sharedView) : () => 'MATCH';
  }

  #fit({ json, error, isXml }: Decoded): object | Misfit {
    if (json === undefined) return new Misfit(`cannot be decoded${error ? ` (${error.code})` : ''}`);
    try {
      return asTyped(required(this.type), json, isXml) as object;
    } catch (misfit) {
      if (misfit instanceof Misfit) return misfit;
      throw misfit;
    }
  }
}

export function placeOf({ lines }: ViewsSettings, index: number, key: keyof ViewSettings): string {
  return [lines[index]?.[key], `views[${index}].${key}`].filter(Boolean).join(': ');
}

/** Throws a `StartupError` that names the line. */
export function viewsFrom(all: ViewsSettings): View[] {
  return all.list.map((settings, index) => new View(settings, (key) => placeOf(all, index, key)));
}
