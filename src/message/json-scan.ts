import { ANY_ELEMENT, type Step, unquote } from './json-path.ts';

// Finds values in JSON text without parsing it: numbers keep their digits, and a text that was cut still gives what
// it holds. Nothing is validated here; on any other text the answer is arbitrary, and the time stays linear.

const SPACE = /[ \t\r\n\uFEFF]*/y;
const WORD = /[^\s,\]}]*/y;
const STRUCTURE = /["[\]{}]/g;
const QUOTE_OR_ESCAPE = /["\\]/g;
/** The end of a value that the text does not finish. */
const UNFINISHED = Number.POSITIVE_INFINITY;

/** The key of an XML element's text, beside its attributes or children. */
export const XML_TEXT = '#text';

function skip(pattern: RegExp, text: string, at: number): number {
  if (at >= text.length) return UNFINISHED;
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : UNFINISHED;
}

export function skipSpace(text: string, at: number): number {
  return skip(SPACE, text, at);
}

function endOfString(text: string, start: number): number {
  let at = skip(QUOTE_OR_ESCAPE, text, start + 1);
  while (text[at - 1] === '\\') at = skip(QUOTE_OR_ESCAPE, text, at + 1);
  return at;
}

export function endOfValue(text: string, start: number): number {
  if (text[start] === '"') return endOfString(text, start);
  if (text[start] !== '{' && text[start] !== '[') return skip(WORD, text, start);
  let at = start + 1;
  for (let depth = 1; depth > 0 && at !== UNFINISHED; ) {
    at = skip(STRUCTURE, text, at);
    const found = text[at - 1];
    if (found === '"') at = endOfString(text, at - 1);
    else depth += found === '{' || found === '[' ? 1 : -1;
  }
  return at;
}

/** Where the step's values start. Of a repeated key the last counts, as for `JSON.parse`. */
export function childrenAt(text: string, start: number, step: Step): number[] {
  const isObject = text[start] === '{';
  if (isObject ? step === ANY_ELEMENT : text[start] !== '[') return [];
  let found: number[] = [];
  for (let index = 0, at = start; index === 0 || text[at] === ','; index++) {
    at = skipSpace(text, at + 1);
    let key: string | undefined = String(index);
    if (isObject) {
      if (text[at] !== '"') break;
      const end = endOfString(text, at);
      key = unquote(text.slice(at, end));
      at = skipSpace(text, skipSpace(text, end) + 1);
    }
    if (at >= text.length || text[at] === ']') break;
    if (step === ANY_ELEMENT) found.push(at);
    else if (key === step) found = [at];
    at = skipSpace(text, endOfValue(text, at));
  }
  return found;
}

/**
 * The values at a path, each as it is written; null for one that the cut left unfinished. XML cannot tell a list of
 * one from that one, so there a path takes either for the other.
 */
export function valuesAt(
  text: string,
  steps: readonly Step[],
  { isCut, isXml }: { isCut: boolean; isXml: boolean },
): (string | null)[] {
  const each = (start: number): number[] =>
    isXml && text[start] === '[' ? childrenAt(text, start, ANY_ELEMENT) : [start];
  function descend(start: number, step: Step): number[] {
    if (!isXml) return childrenAt(text, start, step);
    if (step === ANY_ELEMENT) return each(start);
    if (/^\d+$/.test(step)) return each(start).slice(Number(step), Number(step) + 1);
    return each(start).flatMap((element) => childrenAt(text, element, step));
  }
  let starts = [skipSpace(text, 0)];
  for (const step of steps) starts = starts.flatMap((start) => descend(start, step));
  return starts.flatMap(each).map((element) => {
    const [start = element] = isXml ? childrenAt(text, element, XML_TEXT) : [];
    const end = endOfValue(text, start);
    const mayGoOn = isCut && end === text.length && !'"{['.includes(text.charAt(start));
    return end === UNFINISHED || mayGoOn ? null : text.slice(start, end);
  });
}
