import { isDeepStrictEqual } from 'node:util';
import { compareNumber, isNumber } from 'lossless-json';
import type { RE2JS } from 're2js';
import type { Header, Message, MessageOrigin } from '../../model/message.ts';
import type { TapSpec } from '../../model/tap.ts';
import { sourceAddress } from '../../port/registry.ts';
import type { Decoded } from '../decode/decoded.ts';
import { parseJson } from '../decode/json.ts';
import { NUMERIC } from '../header-values.ts';
import { textVerdict } from './body.ts';

/** A captured message, or one that waits in a queue. */
export type Filtered = Message & { node: string; capturedAt?: Date; origin?: MessageOrigin | null };

/** Its tap, or its queue's name and decoding. */
export type Setting = TapSpec | (Pick<TapSpec, 'decode'> & { queue: string });

/** What one expression may spend on one message. */
export const MAX_STEPS = 1_000_000;
const CHARACTERS_PER_STEP = 32;
/** A pattern takes as long as its size times the text's, at worst. */
const PATTERN_WORK_PER_STEP = 16;

/** V8 finds text up to this length in linear time. */
const LINEAR_SEARCH = 250;
const SEARCH_WORK_PER_STEP = 64;

function headerValue({ type, value }: Header): unknown {
  if (value === null || type === 'STRING') return value;
  const isJson = type === 'BOOLEAN' || type === 'LIST' || type === 'MAP' || (NUMERIC.test(type) && /\d/.test(value));
  return isJson ? parseJson(value) : value;
}

const byName = (headers: Header[]): Map<string, unknown> =>
  new Map(headers.map((each) => [each.name, headerValue(each)]));
const orLacking = <Value>(value: number | undefined, make: (value: number) => Value): Value | undefined =>
  value === undefined ? value : make(value);

function knownOf({ at, ...texts }: MessageOrigin): Map<string, unknown> {
  return new Map(Object.entries({ ...texts, at: at && new Date(at) }).filter(([, value]) => value !== null));
}

type Field = [type: string, read: (it: Evaluation) => unknown];

const TEXTS = [
  'messageId',
  'correlationId',
  'replyTo',
  'subject',
  'groupId',
  'routingKey',
  'contentType',
  'contentEncoding',
  'damage',
] as const;
/** What `mentions` searches, beside the headers and the body. */
const LABELS = ['messageId', 'correlationId', 'subject', 'groupId', 'routingKey'] as const;
const TIME = 'google.protobuf.Timestamp';

/** By their GraphQL names. One that the message lacks is undefined. */
const FIELDS: Record<string, Field> = {
  body: ['dyn', (it) => it.viewOf('json')],
  text: ['string', (it) => it.viewOf('text')],
  headers: ['map<string, dyn>', ({ message }) => byName(message.envelope.headers)],
  brokerHeaders: ['map<string, dyn>', ({ message }) => byName(message.envelope.brokerHeaders)],
  ...Object.fromEntries(
    TEXTS.map((name): [string, Field] => [name, ['string', ({ message }) => message.envelope[name]]]),
  ),
  priority: ['int', ({ message }) => orLacking(message.envelope.priority, BigInt)],
  groupSequence: ['int', ({ message }) => orLacking(message.envelope.groupSequence, BigInt)],
  sentAt: [TIME, ({ message }) => orLacking(message.envelope.sentAt, (time) => new Date(time))],
  capturedAt: [TIME, ({ message }) => message.capturedAt],
  node: ['string', ({ message }) => message.node],
  address: ['string', ({ spec }) => ('queue' in spec ? spec.queue : sourceAddress(spec))],
  origin: ['map<string, dyn>', ({ message: { origin } }) => (origin ? knownOf(origin) : undefined)],
  durable: ['bool', ({ message }) => message.envelope.durable],
  possibleDuplicate: ['bool', ({ message }) => message.envelope.possibleDuplicate === true],
  masked: ['bool', ({ message: { envelope } }) => Boolean(envelope.maskedHeaders || envelope.maskedBody)],
};

export const FIELD_TYPES: Record<string, string> = Object.fromEntries(
  Object.entries(FIELDS).map(([name, [type]]) => [name, type]),
);

/** Each is thrown often, so it is made once. */
export const LACKING = new Error('The message lacks the value.');
const UNKNOWN = new Error('The value cannot be known.');

function stepsFor(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return 1 + value.length / CHARACTERS_PER_STEP;
  if (typeof value !== 'object' || value === null) return 1;
  let steps = 1;
  for (const item of value instanceof Map || Array.isArray(value) ? value.values() : Object.values(value)) {
    steps += stepsFor(item);
    if (steps > MAX_STEPS) break;
  }
  return steps;
}

/** A copy for a second try. The library tells an object's type by its `constructor`, which JSON may have as a key. */
function withMaps(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  if (Array.isArray(value)) return value.map(withMaps);
  return new Map(
    (value instanceof Map ? [...value] : Object.entries(value)).map(([key, item]) => [key, withMaps(item)]),
  );
}

interface Given {
  spec: Setting;
  variables: unknown;
  patterns: readonly RE2JS[];
}

/** One expression on one message: the values of its names, and the functions that keep it within its steps. */
export class Evaluation {
  readonly message: Filtered;
  readonly spec: Setting;
  readonly variables: unknown;
  /** It asked for something that could not be decoded, or ran out of steps. */
  metUnknown = false;
  readsXml = false;
  /** It was given a view that may be wrong. */
  metDoubtful = false;
  readonly #patterns: readonly RE2JS[];
  readonly #decode: () => Decoded;
  readonly #usesMaps: boolean;
  readonly #values: Record<string, unknown> = {};
  #steps = 0;
  #longestSought = LINEAR_SEARCH;

  constructor(message: Filtered, decode: () => Decoded, given: Given, usesMaps: boolean) {
    this.message = message;
    this.spec = given.spec;
    this.variables = usesMaps ? withMaps(given.variables) : given.variables;
    this.#patterns = given.patterns;
    this.#decode = decode;
    this.#usesMaps = usesMaps;
  }

  static {
    for (const [name, [, read]] of Object.entries(FIELDS)) {
      Object.defineProperty(Evaluation.prototype, name, {
        get(this: Evaluation) {
          if (this.#values[name] === undefined) this.#values[name] = this.#usesMaps ? withMaps(read(this)) : read(this);
          if (this.#values[name] === undefined) throw LACKING;
          return this.#values[name];
        },
      });
    }
  }

  get it(): this {
    return this;
  }

  viewOf(view: 'json' | 'text'): unknown {
    const decoded = this.#decode();
    this.readsXml ||= view === 'json' && decoded.isXml;
    if (view === 'json' && decoded.mayHideFields) this.#giveUp();
    const value = view === 'json' ? decoded.json : (decoded.text ?? undefined);
    if (!decoded.error) return value;
    if (value === undefined || decoded.error.code === 'CUT') this.#giveUp();
    this.metDoubtful = true;
    return value;
  }

  has(name: string): boolean {
    return (FIELDS[name]?.[1](this) ?? null) !== null;
  }

  spending<Value>(steps: number | bigint, value: Value): Value {
    this.#steps += Number(steps);
    if (this.#steps > MAX_STEPS) this.#giveUp();
    return value;
  }

  counted<Value>(value: Value): Value {
    return this.spending(stepsFor(this.spending(0, value)), value);
  }

  /** Text that is looked for. The library evaluates it before the text that is searched. */
  sought<Value>(value: Value): Value {
    if (typeof value === 'string') this.#longestSought = Math.max(this.#longestSought, value.length);
    return this.counted(value);
  }

  searched<Value>(value: Value): Value {
    const work = typeof value === 'string' ? value.length * (this.#longestSought - LINEAR_SEARCH) : 0;
    return this.counted(this.spending(work / SEARCH_WORK_PER_STEP, value));
  }

  /** The sign of a value less a number that is too long for a double; NaN if it is no number. */
  compared(value: unknown, numeral: string): number {
    if (value === null) throw LACKING;
    const text = typeof value === 'object' ? '' : String(this.counted(value));
    return isNumber(text) ? compareNumber(text, numeral) : Number.NaN;
  }

  /** What a loop runs over, paid for in advance. XML cannot tell a list of one from that one. */
  elements(range: unknown, stepsEach: bigint): unknown {
    const isHeaders = range === this.#values.headers || range === this.#values.brokerHeaders;
    if (!Array.isArray(range) && this.readsXml && !isHeaders) return this.spending(stepsEach, [range]);
    if (range === null) throw LACKING;
    const length = Array.isArray(range)
      ? range.length
      : range instanceof Map
        ? range.size
        : typeof range === 'object'
          ? Object.keys(range).length
          : 0;
    return this.spending(length * Number(stepsEach), range);
  }

  finds(index: bigint, text: unknown): boolean {
    if (text === null) throw LACKING;
    if (typeof text !== 'string') throw new TypeError('Only text can match a pattern.');
    const pattern = this.#patterns[Number(index)] as RE2JS;
    return pattern.test(this.spending((text.length * pattern.programSize()) / PATTERN_WORK_PER_STEP, text));
  }

  /** Upper case, since a letter's lower case can depend on its neighbours. */
  mentions(wanted: unknown): boolean {
    if (typeof wanted !== 'string') throw wanted === null ? LACKING : new TypeError('Only text can be mentioned.');
    const sought = this.sought(wanted.toUpperCase());
    const holds = (text: string | Buffer | null | undefined): boolean =>
      text != null && this.searched(String(text)).toUpperCase().includes(sought);
    const { envelope } = this.message;
    if (LABELS.some((name) => holds(envelope[name]))) return true;
    if (envelope.headers.some(({ name, value }) => holds(name) || holds(value))) return true;
    const verdict = textVerdict(this.message, this.#decode(), holds);
    return verdict === 'UNSURE' ? this.#giveUp() : verdict === 'MATCH';
  }

  /** The library's `in` goes by the type of a list's first element, and a body's lists may mix types. */
  isIn(value: unknown, all: unknown): boolean {
    if (Array.isArray(all)) {
      const isNumeric = (each: unknown): boolean => typeof each === 'number' || typeof each === 'bigint';
      // biome-ignore lint/suspicious/noDoubleEquals: it compares a bigint with a double exactly
      return all.some((each) => (isNumeric(each) && isNumeric(value) ? each == value : isDeepStrictEqual(each, value)));
    }
    if (all === null) throw LACKING;
    if (typeof all === 'object') return all instanceof Map ? all.has(value) : Object.hasOwn(all, String(value));
    if (this.readsXml) return all === value;
    throw new TypeError('`in` takes a list or a map.');
  }

  #giveUp(): never {
    this.metUnknown = true;
    throw UNKNOWN;
  }
}
