import type { Message } from '../../model/message.ts';
import type { Decoded } from '../decode/decoded.ts';
import { ANY_ELEMENT, type Step, unquote } from '../json-path.ts';
import { valuesAt } from '../json-scan.ts';

/** UNSURE: nothing speaks against it, but what would decide could not be read. */
export type Verdict = 'MATCH' | 'NO_MATCH' | 'UNSURE';

type TextTest = (text: string | Buffer) => boolean;

function holdsText(value: unknown, holds: TextTest): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsText(item, holds));
  if (typeof value !== 'object' || value === null) return holds(String(value));
  return Object.entries(value).some(([key, item]) => holds(key) || holdsText(item, holds));
}

/** A binary format is searched in its keys and values, and a body that has no view in its bytes. */
export function textVerdict({ body }: Message, decoded: Decoded, holds: TextTest): Verdict {
  const isFound =
    decoded.isBinary && decoded.json !== undefined ? holdsText(decoded.json, holds) : holds(decoded.text ?? body);
  return isFound ? 'MATCH' : decoded.error || (decoded.isBinary && decoded.tree.isPartial) ? 'UNSURE' : 'NO_MATCH';
}

function spells(written: string, text: string): boolean {
  if (written.startsWith('"')) return unquote(written) === text;
  if (written.startsWith('{') || written.startsWith('[')) return false;
  if (written === text) return true;
  // `body.json` shows 1.50 as 1.5, and 2.0 as 2.
  const dropped = text.includes('.') ? /^0+$/ : /^\.0+$/;
  return /^-?\d[\d.]*$/.test(text) && written.startsWith(text) && dropped.test(written.slice(text.length));
}

/** The values at a path as JSON writes them, with null for one that a cut left unfinished; and whether those are all. */
export function writtenAt(decoded: Decoded, steps: readonly Step[]): { values: (string | null)[]; isSettled: boolean } {
  const { jsonText: text, error, format, isXml } = decoded;
  const isCut = error?.code === 'CUT';
  if (text === null || (!isCut && decoded.json === undefined))
    return { values: [], isSettled: !error && !decoded.mayHideFields };
  if (isCut && !/^\s*(?:["[{]|$)/.test(text)) return { values: [], isSettled: !format };
  const values = valuesAt(text, steps, { isCut, isXml });
  const isBeforeCut = isCut && values.length > 0 && !values.includes(null) && !steps.includes(ANY_ELEMENT);
  return { values, isSettled: !error || isBeforeCut };
}

export function pathVerdict(decoded: Decoded, steps: readonly Step[], equals: string | undefined): Verdict {
  const { values, isSettled } = writtenAt(decoded, steps);
  if (values.some((value) => equals === undefined || (value !== null && spells(value, equals)))) return 'MATCH';
  return isSettled ? 'NO_MATCH' : 'UNSURE';
}
