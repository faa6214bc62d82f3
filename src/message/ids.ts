import { createHash } from 'node:crypto';
import type { Decoding } from '../model/decoding.ts';
import { invalid, type Maybe } from '../model/input.ts';
import { remember } from '../model/memo.ts';
import { type Header, MASKED, type Message } from '../model/message.ts';
import type { TapIds, TapSpec } from '../model/tap.ts';
import { Decoded } from './decode/decoded.ts';
import { writtenAt } from './filter/body.ts';
import { ANY_ELEMENT, parsePath, type Step, spellPath, unquote } from './json-path.ts';
import { headerName, namesFrom } from './names.ts';

export interface IdsInput {
  headers?: Maybe<readonly string[]>;
  jsonPaths?: Maybe<readonly string[]>;
}

/** A message's ids beside its message id and its correlation id. */
export interface OtherIds {
  ids: string[];
  /** Its body may have more, but could not be read. */
  isUnread: boolean;
}

export type IdRules = Pick<TapSpec, 'ids' | 'decode'>;

export const MAX_ID_NAMES = 16;

/** In the bindings of CloudEvents for AMQP, JMS and HTTP. That for MQTT has no prefix. */
const EVENT_ID = /^(?:cloudEvents[:_]|ce[-_])id$/i;
const STRUCTURED_EVENT = /^\s*application\/cloudevents(-batch)?\b/i;
const NO_PATHS: Step[][] = [];

const stepsOf = remember(({ jsonPaths }: TapIds) => jsonPaths.map((path) => parsePath(path)), new WeakMap());

/** Checked and canonical. Null if it names nothing. */
export function idsFrom(input: Maybe<IdsInput>, decoding: Decoding | null): TapIds | null {
  const headers = namesFrom('ids.headers', input?.headers, MAX_ID_NAMES, headerName);
  const jsonPaths = namesFrom('ids.jsonPaths', input?.jsonPaths, MAX_ID_NAMES, (path, field) => {
    const steps = parsePath(path, field);
    if (steps.length === 0) throw invalid(field, 'must name a value inside the body');
    return spellPath(steps);
  });
  if (headers.length + jsonPaths.length === 0) return null;
  const rules = JSON.stringify([headers, jsonPaths, jsonPaths.length > 0 && decoding]);
  return { headers, jsonPaths, version: createHash('sha256').update(rules).digest().readUInt32BE() >>> 1 || 1 };
}

function isId({ name }: Header, headers: Header[], own: TapIds | undefined): boolean {
  if (own?.headers.includes(name.toLowerCase()) || EVENT_ID.test(name)) return true;
  return name === 'id' && headers.some((each) => each.name === 'specversion');
}

/** Null if it has none. It decodes the body only for a tap's paths, or a structured CloudEvent. */
export function otherIdsOf(message: Message, { ids: own, decode }: IdRules): OtherIds | null {
  const { headers, brokerHeaders, contentType } = message.envelope;
  const event = contentType === undefined ? null : STRUCTURED_EVENT.exec(contentType);
  const named = (own ? [...headers, ...brokerHeaders] : headers).filter((header) => isId(header, headers, own));
  const ownPaths = own ? stepsOf(own) : NO_PATHS;
  const paths = event ? [...ownPaths, event[1] ? [ANY_ELEMENT, 'id'] : ['id']] : ownPaths;
  if (named.length + paths.length === 0) return null;

  const decoded = paths.length > 0 && new Decoded(message, decode);
  const found = decoded ? paths.map((steps) => writtenAt(decoded, steps)) : [];
  const written = found
    .flatMap(({ values }) => values)
    .filter((value) => value !== null && !/^(?:[[{]|null)/.test(value));
  const inBody = (written as string[]).map((value) => (value.startsWith('"') ? unquote(value) : value));
  const ids = [...named.map(({ value }) => value), ...inBody].filter((id) => id && id !== MASKED) as string[];
  return { ids, isUnread: found.some(({ isSettled }) => !isSettled) };
}
