import { Failure } from '../../model/failure.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import { isJson, parseJson } from '../decode/json.ts';
import { checkedText, MAX_CONDITIONS, MAX_VARIABLES_LENGTH } from '../filter/filter.ts';
import { parsePath, type Step } from '../json-path.ts';

/** Checked, and plain JSON: a plan stores them. Each value is JSON text, so that a number keeps its digits. */
export interface Edits {
  body: { steps: Step[]; json: string }[];
  headers: { name: string; json: string }[];
}

export interface EditsInput {
  set?: Maybe<readonly { path: string; json: string }[]>;
  setHeaders?: Maybe<readonly { name: string; json: string }[]>;
}

/** Why one message cannot take an edit. It quotes nothing of the message. */
export class Unmendable extends Error {}

export const lacksPath = (): Unmendable => new Unmendable('the body has nothing at a path to be set');

function checked<Edit extends { json: string }>(given: Maybe<readonly Edit[]>, field: string): readonly Edit[] {
  if ((given?.length ?? 0) > MAX_CONDITIONS)
    throw new Failure('LIMIT_EXCEEDED', `\`${field}\` may have ${MAX_CONDITIONS} edits at most.`, { field });
  for (const [index, { json }] of given?.entries() ?? []) {
    if (json.startsWith('\uFEFF') || !isJson(checkedText(json, `${field}.${index}.json`, MAX_VARIABLES_LENGTH)))
      throw invalid(`${field}.${index}.json`, 'is not JSON. Text needs its double quotes');
  }
  return given ?? [];
}

/** Null if there are none. */
export function editsFrom({ set, setHeaders }: EditsInput): Edits | null {
  const body = checked(set, 'set').map(({ path, json }, index) => {
    const field = `set.${index}.path`;
    return { steps: parsePath(checkedText(path, field), field), json: json.trim() };
  });
  const headers = checked(setHeaders, 'setHeaders').map(({ name, json }, index) => {
    const [field, value] = [`setHeaders.${index}`, parseJson(json)];
    if (!name || Buffer.byteLength(checkedText(name, `${field}.name`)) > 255)
      throw invalid(`${field}.name`, 'must have 1 to 255 bytes');
    if (typeof value === 'object' && value !== null)
      throw invalid(`${field}.json`, 'must be text, a number, true or false, or null to remove the header');
    return { name, json: json.trim() };
  });
  return body.length + headers.length > 0 ? { body, headers } : null;
}
