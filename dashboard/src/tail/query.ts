// What a user types into a filter. Words, comparisons and CEL, joined by spaces, `and`, `or`, `not` and parentheses, are
// written out as CEL. What is all CEL goes to the gateway as it was typed, so that a refusal's position is the user's.
import { FIELDS, hasCode, isFormula, QUOTED } from './cel.ts';
import { COMPARISON, type Condition, comparison, quote, unquote } from './comparison.ts';

export interface Query {
  filter: { where: string; messageId?: string; correlationId?: string };
  /** How it was understood, in words. */
  meaning: string;
}

interface Term {
  kind: 'or' | 'and' | 'not' | 'group' | 'comparison' | 'phrase' | 'word';
  text: string;
  start: number;
}

/** Stands for a pair of parentheses with all that they hold. */
const [OPENING, HELD] = ['\uE000', '\uE001'];
const END = String.raw`(?=\s|$|&&|\|\|)`;
const WORD_END = String.raw`(?=\s|${OPENING})`;
const TERM = new RegExp(
  Object.entries({
    comparison: `${COMPARISON}${END}`,
    or: String.raw`\|\||or${WORD_END}`,
    and: `&&|and${WORD_END}`,
    not: String.raw`not${WORD_END}|!(?=\s*${OPENING})`,
    group: `${OPENING}${HELD}+(?:${END}|(?=and|or))`,
    phrase: `(?:${QUOTED})${END}`,
    word: String.raw`\S+?${END}`,
  })
    .map(([kind, pattern]) => `(?<${kind}>${pattern})`)
    .join('|'),
  'gisu',
);
/** An apostrophe in a word opens nothing. */
const QUOTES = new RegExp(String.raw`(?<![\p{L}\p{N}])(?:${QUOTED})`, 'gsu');

/** Undefined for blank input. `extraRoots` are names that have fields, beside the body and the headers. */
export function parseQuery(input: string, extraRoots: readonly string[] = []): Query | undefined {
  const text = input.trim();
  if (!text) return;
  const { where, meaning, id } = read(text, [...FIELDS.roots, ...extraRoots], false);
  return { filter: { where, ...id }, meaning };
}

function termsOf(text: string): Term[] {
  const marks = text.replace(QUOTES, (quoted) => `"${'_'.repeat(quoted.length - 2)}"`).split('');
  const open: number[] = [];
  for (const [at, mark] of marks.entries()) {
    if (mark === '(') open.push(at);
    const from = mark === ')' ? open.pop() : undefined;
    if (from !== undefined) marks.fill(HELD, from, at + 1)[from] = OPENING;
  }
  return [...marks.join('').matchAll(TERM)].map(({ 0: { length }, index: start, groups = {} }) => {
    const kind = Object.keys(groups).find((name) => groups[name]) as Term['kind'];
    return { kind, start, text: text.slice(start, start + length) };
  });
}

function expression(text: string, isNegated: boolean): Condition {
  const [, name, value] = /^(messageId|correlationId)\s*==\s*("[^"\\]+"|'[^'\\]+')$/.exec(text) ?? [];
  return {
    where: isNegated ? `!(${text})` : text,
    meaning: `the CEL expression ${text} ${isNegated ? 'is false' : 'holds'}`,
    id: name && value && !isNegated ? { [name]: unquote(value) } : undefined,
    isCel: true,
  };
}

function joined(parts: Condition[], by: 'and' | 'or'): Condition {
  if (parts.length === 1) return parts[0] as Condition;
  const meanings = parts.map((part) => (by === 'and' && part.by === 'or' ? `(${part.meaning})` : part.meaning));
  return {
    where: parts.map(({ where }) => `(${where})`).join(by === 'and' ? ' && ' : ' || '),
    meaning: meanings.join(by === 'and' ? ' and ' : ', or '),
    id: by === 'and' ? Object.assign({}, ...parts.map(({ id }) => id)) : undefined,
    by,
  };
}

/** A negation is handed down to each condition, since CEL cannot negate a test of a field that one place lacks. */
function read(text: string, roots: readonly string[], isNegated: boolean): Condition {
  const terms = termsOf(text);
  const alternatives: Condition[][] = [];
  let conditions: Condition[] = [];
  let run: Term[] = [];
  let negatesNext = false;
  let isJoinedAsCel = true;
  function endRun(): void {
    if (run.length === 0) return;
    const found = conditionsOf(text, run, roots, (index) => isNegated !== (negatesNext && index === 0));
    isJoinedAsCel &&= found.length === 1;
    conditions.push(...found);
    [run, negatesNext] = [[], false];
  }
  for (const [index, term] of terms.entries()) {
    const joins = term.kind === 'not' || ((term.kind === 'and' || term.kind === 'or') && run.length > 0);
    if (!joins || index === terms.length - 1) {
      run.push(term);
      continue;
    }
    isJoinedAsCel &&= !/\w/.test(term.text) && (term.kind !== 'not' || run.length === 0);
    endRun();
    if (term.kind === 'not') negatesNext = !negatesNext;
    if (term.kind !== 'or') continue;
    alternatives.push(conditions);
    conditions = [];
  }
  endRun();
  alternatives.push(conditions);

  const all = alternatives.map((each) => joined(each, isNegated ? 'or' : 'and'));
  const whole = joined(all, isNegated ? 'and' : 'or');
  if (!isJoinedAsCel || !alternatives.flat().every(({ isCel }) => isCel)) return { ...whole, isCel: false };
  // `a && b ? c : d` can hold without `a`.
  return { ...expression(text, isNegated), id: text.includes('?') ? undefined : whole.id };
}

/** Terms with only spaces between them are one expression, or a condition each. */
function conditionsOf(
  text: string,
  run: readonly Term[],
  roots: readonly string[],
  isNegated: (index: number) => boolean,
): Condition[] {
  const [first, last] = [run[0], run.at(-1)] as [Term, Term];
  const whole = text.slice(first.start, last.start + last.text.length);
  const shape = run.map(({ kind, text }) => (kind === 'comparison' ? '#' : kind === 'group' ? '_' : text));
  const isConstant = /^(?:true|false)$/.test(whole) && /&&|\|\|/.test(text);
  if (isConstant || isFormula(whole, roots) || hasCode(shape.join(' ').replace(QUOTES, '""'), roots))
    return [expression(whole, isNegated(0))];

  return run.map(({ kind, text }, index) => {
    const negated = isNegated(index);
    if (isFormula(text, roots)) return expression(text, negated);
    if (kind === 'comparison') return comparison(text, roots, negated) ?? expression(text, negated);
    if (kind === 'group' && text.slice(1, -1).trim()) return read(text.slice(1, -1).trim(), roots, negated);
    const word = quote(kind === 'phrase' ? unquote(text) : text);
    return negated
      ? { where: `!mentions(${word})`, meaning: `it does not mention ${word} in any case` }
      : { where: `mentions(${word})`, meaning: `it mentions ${word} in any case` };
  });
}
