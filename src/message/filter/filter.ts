import { Failure } from '../../model/failure.ts';
import type { Maybe } from '../../model/input.ts';
import type { LoggedMessage } from '../../model/log.ts';
import type { Envelope, Header } from '../../model/message.ts';
import { parsePath, spellPath } from '../json-path.ts';
import { jsonVerdict, ofContent, textVerdict, type Verdict } from './body.ts';

export type { Verdict };

/** As a caller gives it. */
export interface MessageFilterInput {
  capturedFrom?: Maybe<Date>;
  capturedBefore?: Maybe<Date>;
  messageId?: Maybe<string>;
  correlationId?: Maybe<string>;
  headers?: Maybe<readonly { name: string; equals?: Maybe<string> }[]>;
  bodyContains?: Maybe<string>;
  json?: Maybe<readonly { path: string; equals?: Maybe<string> }[]>;
}

/** Without `equals`, it only has to be present. */
export interface HeaderCondition {
  name: string;
  equals?: string;
}

export interface JsonCondition {
  path: string;
  equals?: string;
}

/** Checked and canonical, plain JSON: two filters that say the same are deeply equal. Subscriptions store it. */
export interface MessageFilter {
  /** Milliseconds since 1970. */
  capturedFrom?: number;
  capturedBefore?: number;
  messageId?: string;
  correlationId?: string;
  headers?: HeaderCondition[];
  bodyContains?: string;
  json?: JsonCondition[];
}

export const MAX_CONDITIONS = 16;
export const MAX_TEXT_LENGTH = 1024;

export function checkedText(text: string, field: string): string {
  if (text.length > MAX_TEXT_LENGTH) {
    throw new Failure('LIMIT_EXCEEDED', `\`${field}\` may have ${MAX_TEXT_LENGTH} characters at most.`, { field });
  }
  if (!/\p{Surrogate}/u.test(text)) return text;
  throw new Failure('INVALID_INPUT', `\`${field}\` holds half a surrogate pair, which is not text.`, { field });
}

function optionalText(text: Maybe<string>, field: string): string | undefined {
  return typeof text === 'string' ? checkedText(text, field) : undefined;
}

/** Sorted, and each once. */
function conditionsFrom<Given extends { equals?: Maybe<string> }, Subject>(
  given: Maybe<readonly Given[]>,
  field: string,
  subjectOf: (condition: Given, field: string) => Subject,
): (Subject & { equals?: string })[] | undefined {
  if (!given?.length) return undefined;
  if (given.length > MAX_CONDITIONS) {
    throw new Failure('LIMIT_EXCEEDED', `\`${field}\` may have ${MAX_CONDITIONS} conditions at most.`, { field });
  }
  const spelled = given.map((condition, index) =>
    JSON.stringify({
      ...subjectOf(condition, `${field}.${index}`),
      equals: optionalText(condition.equals, `${field}.${index}.equals`),
    }),
  );
  return [...new Set(spelled)].sort().map((condition) => JSON.parse(condition));
}

/** Null for a filter that lets everything through. Throws INVALID_INPUT or LIMIT_EXCEEDED. */
export function filterFrom(input: Maybe<MessageFilterInput>): MessageFilter | null {
  if (!input) return null;
  if (input.capturedFrom && input.capturedBefore && input.capturedFrom >= input.capturedBefore) {
    throw new Failure('INVALID_INPUT', '`capturedBefore` must be later than `capturedFrom`.', {
      field: 'filter.capturedBefore',
    });
  }
  const parts = Object.entries({
    capturedFrom: input.capturedFrom?.getTime(),
    capturedBefore: input.capturedBefore?.getTime(),
    messageId: optionalText(input.messageId, 'filter.messageId'),
    correlationId: optionalText(input.correlationId, 'filter.correlationId'),
    headers: conditionsFrom(input.headers, 'filter.headers', ({ name }, field) => ({
      name: checkedText(name, `${field}.name`),
    })),
    bodyContains: optionalText(input.bodyContains, 'filter.bodyContains') || undefined,
    json: conditionsFrom(input.json, 'filter.json', ({ path }, field) => ({
      path: spellPath(parsePath(checkedText(path, `${field}.path`), `${field}.path`)),
    })),
  }).filter(([, value]) => value !== undefined);
  return parts.length > 0 ? Object.fromEntries(parts) : null;
}

function hasHeader({ headers, brokerHeaders }: Envelope, { name, equals }: HeaderCondition): boolean {
  const fits = (header: Header): boolean => header.name === name && (equals === undefined || header.value === equals);
  return headers.some(fits) || brokerHeaders.some(fits);
}

/** The one meaning of a filter, for history and streams alike. Only a MATCH is delivered. */
export function matcherOf(filter: MessageFilter): (message: LoggedMessage) => Verdict {
  const { capturedFrom = -Infinity, capturedBefore = Infinity, messageId, correlationId, headers = [] } = filter;
  const { bodyContains = '' } = filter;
  const bytes = Buffer.from(bodyContains);
  const paths = (filter.json ?? []).map(({ path, equals }) => ({ steps: parsePath(path), equals }));
  return (message) => {
    const { envelope } = message;
    const time = message.capturedAt.getTime();
    const fitsEnvelope =
      time >= capturedFrom &&
      time < capturedBefore &&
      (messageId === undefined || envelope.messageId === messageId) &&
      (correlationId === undefined || envelope.correlationId === correlationId) &&
      headers.every((condition) => hasHeader(envelope, condition));
    if (!fitsEnvelope) return 'NO_MATCH';
    const byText = bodyContains ? ofContent(message, textVerdict(message, bodyContains, bytes)) : 'MATCH';
    if (byText === 'NO_MATCH' || paths.length === 0) return byText;
    const byJson = ofContent(message, jsonVerdict(message, paths));
    return byJson === 'MATCH' ? byText : byJson;
  };
}
