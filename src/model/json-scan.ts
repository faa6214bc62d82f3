import { ANY_ELEMENT, type Step, unquote } from './json-path.ts';

// Finds values in JSON text without parsing it: numbers keep their digits, and a text that was cut still gives what
// it holds. Nothing is validated here; on any other text the answer is arbitrary, and the time stays linear.

const SPACE = /[ \t\r\n\uFEFF]*/y;
const WORD = /[^\s,\]}]*/y;
const STRUCTURE = /["[\]{}]/g;
const QUOTE_OR_ESCAPE = /["\\]/g;
/** The end of a value that the text does not finish. */
const UNFINISHED = Number.POSITIVE_INFINITY;

function skip(pattern: RegExp, text: string, at: number): number {
  if (at >= text.length) return UNFINISHED;
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : UNFINISHED;
}

function endOfString(text: string, start: number): number {
  let at = skip(QUOTE_OR_ESCAPE, text, start + 1);
  while (text[at - 1] === '\\') at = skip(QUOTE_OR_ESCAPE, text, at + 1);
  return at;
}

function endOfValue(text: string, start: number): number {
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

/**
 * Where the step's values start. Of a repeated key the last counts, as for `JSON.parse`.
 * With `isWide` each counts, and `[*]` takes an object's members too.
 */
function childrenAt(text: string, start: number, step: Step, isWide = false): number[] {
  const isObject = text[start] === '{';
  if (isObject ? step === ANY_ELEMENT && !isWide : text[start] !== '[') return [];
  let found: number[] = [];
  for (let index = 0, at = start; index === 0 || text[at] === ','; index++) {
    at = skip(SPACE, text, at + 1);
    let key: string | undefined = String(index);
    if (isObject) {
      if (text[at] !== '"') break;
      const end = endOfString(text, at);
      key = unquote(text.slice(at, end));
      at = skip(SPACE, text, skip(SPACE, text, end) + 1);
    }
    if (at >= text.length || text[at] === ']') break;
    if (step === ANY_ELEMENT || (isWide && key === step)) found.push(at);
    else if (key === step) found = [at];
    at = skip(SPACE, text, endOfValue(text, at));
  }
  return found;
}

/** The values at a path, each as it is written; null for one that the cut left unfinished. */
export function valuesAt(text: string, steps: readonly Step[], isCut: boolean): (string | null)[] {
  let starts = [skip(SPACE, text, 0)];
  for (const step of steps) starts = starts.flatMap((start) => childrenAt(text, start, step));
  return starts.map((start) => {
    const end = endOfValue(text, start);
    const mayGoOn = isCut && end === text.length && !'"{['.includes(text.charAt(start));
    return end === UNFINISHED || mayGoOn ? null : text.slice(start, end);
  });
}

export type Span = [start: number, end: number];

/** A string that may itself be JSON. */
const NESTED_DOCUMENT = /"(?:\s|\\[nrt])*(?:[{[]|\\u)/y;

/** In valid JSON, all that any reader could take for the path's value, and each nested document that it leads into. */
export function spansAt(text: string, steps: readonly Step[]): Span[] {
  const documents: number[] = [];
  let starts = [skip(SPACE, text, 0)];
  for (const step of steps) {
    for (const start of starts) if (skip(NESTED_DOCUMENT, text, start) !== UNFINISHED) documents.push(start);
    starts = starts.flatMap((start) => childrenAt(text, start, step, true));
  }
  return [...documents, ...starts].map((start) => [start, endOfValue(text, start)]);
}

/** In valid JSON, the values of the wanted keys at any depth, and of `[key, value]` pairs. Null if it is too deep. */
export function spansOfKeys(text: string, isWanted: (key: string) => boolean, maxDepth: number): Span[] | null {
  const spans: Span[] = [];
  let depth = 0;
  for (let at = skip(STRUCTURE, text, 0); at !== UNFINISHED; at = skip(STRUCTURE, text, at)) {
    const start = at - 1;
    if (text[start] !== '"') {
      depth += text[start] === '{' || text[start] === '[' ? 1 : -1;
      if (depth > maxDepth) return null;
      continue;
    }
    at = endOfString(text, start);
    const next = skip(SPACE, text, at);
    const isKey = text[next] === ':' || (text[next] === ',' && text[start - 1] === '[');
    if (!isKey || !isWanted(unquote(text.slice(start, at)) ?? '')) continue;
    const value = skip(SPACE, text, next + 1);
    at = endOfValue(text, value);
    spans.push([value, at]);
  }
  return spans;
}

/** The text with each span replaced. One that lies within another goes with it. */
export function replaceSpans(text: string, spans: readonly Span[], replacement: string): string {
  let replaced = '';
  let copiedTo = 0;
  for (const [start, end] of [...spans].sort(([a], [b]) => a - b)) {
    if (start < copiedTo) continue;
    replaced += text.slice(copiedTo, start) + replacement;
    copiedTo = end;
  }
  return replaced + text.slice(copiedTo);
}
