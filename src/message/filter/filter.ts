import { Failure } from '../../model/failure.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import { MAX_NESTING } from '../amqp/value.ts';
import { parsePath, spellPath } from '../json-path.ts';
import { FIELD_TYPES } from './evaluation.ts';
import { programOf, type Variables } from './expression.ts';

/** As a caller gives it. */
export interface MessageFilterInput {
  capturedFrom?: Maybe<Date>;
  capturedBefore?: Maybe<Date>;
  messageId?: Maybe<string>;
  correlationId?: Maybe<string>;
  headers?: Maybe<readonly { name: string; equals?: Maybe<string> }[]>;
  bodyContains?: Maybe<string>;
  json?: Maybe<readonly { path: string; equals?: Maybe<string> }[]>;
  where?: Maybe<string>;
  variables?: unknown;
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
  where?: string;
  variables?: Variables;
}

export const MAX_CONDITIONS = 16;
export const MAX_TEXT_LENGTH = 1024;
export const MAX_WHERE_LENGTH = 4096;
export const MAX_VARIABLES_LENGTH = 65_536;

export function checkedText(text: string, field: string, most = MAX_TEXT_LENGTH): string {
  if (text.length > most) {
    throw new Failure('LIMIT_EXCEEDED', `\`${field}\` may have ${most} characters at most.`, { field });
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

function variablesFrom(given: unknown): Variables {
  const field = 'filter.variables';
  if (typeof given !== 'object' || Array.isArray(given))
    throw invalid(field, 'must be an object, such as { least: 100 }');
  const check = (value: unknown, depth: number): void => {
    if (depth > MAX_NESTING) throw invalid(field, 'is nested too deep');
    if (Number.isInteger(value) && !Number.isSafeInteger(value))
      throw invalid(field, 'has a whole number past 2^53, which has lost its last digits. Pass it as text');
    if (typeof value === 'object' && value !== null) for (const item of Object.values(value)) check(item, depth + 1);
  };
  check(given, 1);
  const variables: Variables = JSON.parse(checkedText(JSON.stringify(given), field, MAX_VARIABLES_LENGTH));
  for (const name of Object.keys(variables)) {
    if (!/^[A-Za-z]\w*$/.test(name))
      throw invalid(field, `has ${JSON.stringify(name)}, which is not a name of letters and digits`);
    if (Object.hasOwn(FIELD_TYPES, name))
      throw invalid(field, `has ${name}, which is a field of a message. Choose another name`);
  }
  return variables;
}

function expressionFrom({ where, variables: given }: MessageFilterInput): Pick<MessageFilter, 'where' | 'variables'> {
  const variables = variablesFrom(given ?? {});
  const hasVariables = Object.keys(variables).length > 0;
  if (!where?.trim()) {
    if (hasVariables) throw invalid('filter.variables', 'needs `where`');
    return {};
  }
  programOf(checkedText(where, 'filter.where', MAX_WHERE_LENGTH), variables);
  return { where, ...(hasVariables && { variables }) };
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
    ...expressionFrom(input),
  }).filter(([, value]) => value !== undefined);
  return parts.length > 0 ? Object.fromEntries(parts) : null;
}
