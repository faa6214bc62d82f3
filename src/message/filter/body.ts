import type { Message } from '../../model/message.ts';
import { bodyJson, bodyText, isJson } from '../body.ts';
import { ANY_ELEMENT, type Step, unquote } from '../json-path.ts';
import { valuesAt } from '../json-scan.ts';

/** UNSURE: nothing speaks against it, but what would decide was cut off or is compressed. */
export type Verdict = 'MATCH' | 'NO_MATCH' | 'UNSURE';

export interface PathCondition {
  steps: Step[];
  equals: string | undefined;
}

function isEncoded({ envelope }: Message): boolean {
  return envelope.bodyKind === 'MAP' || envelope.bodyKind === 'LIST';
}

/** Some clients put a charset in `contentEncoding`. With these, the bytes are the text. */
const PLAIN_ENCODINGS = /^(?:|identity|binary|[78]bit|utf-?8|(?:us-)?ascii)$/i;

/** That the stored bytes lack something says nothing of a body that is compressed. */
export function ofContent({ envelope }: Message, verdict: Verdict): Verdict {
  return verdict === 'NO_MATCH' && !PLAIN_ENCODINGS.test(envelope.contentEncoding ?? '') ? 'UNSURE' : verdict;
}

function holdsText(value: unknown, text: string): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsText(item, text));
  if (typeof value !== 'object' || value === null) return String(value).includes(text);
  return Object.entries(value).some(([key, item]) => key.includes(text) || holdsText(item, text));
}

/** A map or list is searched in its keys and values, since its bytes do not spell its numbers. */
export function textVerdict(message: Message, text: string, bytes: Buffer): Verdict {
  const decoded = isEncoded(message) ? bodyJson(message) : null;
  if (decoded === null ? message.body.includes(bytes) : holdsText(decoded, text)) return 'MATCH';
  return message.envelope.truncated ? 'UNSURE' : 'NO_MATCH';
}

function spells(written: string, text: string): boolean {
  if (written.startsWith('"')) return unquote(written) === text;
  if (written.startsWith('{') || written.startsWith('[')) return false;
  if (written === text) return true;
  // `body.json` shows 1.50 as 1.5, and 2.0 as 2.
  const dropped = text.includes('.') ? /^0+$/ : /^\.0+$/;
  return /^-?\d[\d.]*$/.test(text) && written.startsWith(text) && dropped.test(written.slice(text.length));
}

function pathVerdict(text: string, { steps, equals }: PathCondition, isCut: boolean): Verdict {
  const values = valuesAt(text, steps, isCut);
  if (values.some((value) => equals === undefined || (value !== null && spells(value, equals)))) return 'MATCH';
  const isSettled = values.length > 0 && !values.includes(null) && !steps.includes(ANY_ELEMENT);
  return isCut && !isSettled ? 'UNSURE' : 'NO_MATCH';
}

function jsonText(message: Message): string | null {
  if (!isEncoded(message)) return bodyText(message);
  const decoded = bodyJson(message);
  return decoded === null ? null : JSON.stringify(decoded);
}

export function jsonVerdict(message: Message, conditions: readonly PathCondition[]): Verdict {
  const isCut = message.envelope.truncated === true;
  if (isCut && isEncoded(message)) return 'UNSURE';
  const text = jsonText(message);
  if (text === null || (isCut && !/^\s*(?:["[{]|$)/.test(text))) return 'NO_MATCH';
  let verdict: Verdict = 'MATCH';
  for (const condition of conditions) {
    const next = pathVerdict(text, condition, isCut);
    if (next === 'NO_MATCH') return next;
    if (next === 'UNSURE') verdict = next;
  }
  return isCut || isJson(text) ? verdict : 'NO_MATCH';
}
