import { FilterProblem, type Token } from './tokens.ts';

/** What is known of an expression before any message is seen. `sum` is a `+` that may add numbers or join text. */
export type Kind = 'header' | 'condition' | 'number' | 'text' | 'sum' | 'null';

export interface Operand {
  kind: Kind;
  offset: number;
  /** How deep the broker recurses to evaluate it. */
  depth: number;
}

const NAMES: Record<Kind, string> = {
  header: 'a header',
  condition: 'a condition',
  number: 'a number',
  text: 'text',
  sum: 'a sum',
  null: 'NULL',
};

const NOT_HINT = 'NOT takes only the next word, so write NOT (a = 1).';
const HYPHEN_HINT = 'A header name with a hyphen needs double quotes: "order-type".';

function demand(operand: Operand, allowed: Kind[], rule: string, remedy: string): void {
  if (allowed.includes(operand.kind)) return;
  const hint = { condition: NOT_HINT, null: 'Test for a missing header with IS NULL.' }[operand.kind as string];
  throw new FilterProblem(operand.offset, `${rule}, but this is ${NAMES[operand.kind]}. ${hint ?? remedy}`);
}

export function checkCondition(operand: Operand): void {
  demand(operand, ['condition', 'header'], 'a condition is needed', "Compare a header with a value: region = 'EU'.");
}

/** The broker accepts more, then throws and logs for every message. */
export function checkNumber(operand: Operand, operator: Token): void {
  const remedy = 'Write a number without quotes; text can be tested with =, <>, IN and LIKE.';
  demand(operand, ['number', 'header', 'sum'], `${operator.kind} works on numbers`, remedy);
}

export function checkLikeSubject(operand: Operand): void {
  demand(operand, ['header', 'text', 'sum'], 'LIKE works on text', HYPHEN_HINT);
}

export function checkInSubject(operand: Operand): void {
  demand(operand, ['header'], 'IN works on a header', `Put a header's name before it. ${HYPHEN_HINT}`);
}

/** Sides that can never be equal are a mistake, and the tap would silently capture nothing, or everything. */
export function checkEquality(left: Operand, right: Operand, operator: Token): void {
  for (const side of [left, right]) {
    demand(side, ['header', 'condition', 'number', 'text', 'sum'], `${operator.kind} compares values`, '');
  }
  const kinds = [left.kind, right.kind];
  if (left.kind === right.kind || kinds.includes('header')) return;
  if (kinds.includes('sum') && !kinds.includes('condition')) return;
  const hint = kinds.includes('condition') ? NOT_HINT : HYPHEN_HINT;
  throw new FilterProblem(operator.offset, `${NAMES[left.kind]} never equals ${NAMES[right.kind]}. ${hint}`);
}

/** The broker joins text if the left side is text, and otherwise adds numbers. */
export function checkSum(left: Operand, right: Operand, operator: Token): Kind {
  if (left.kind !== 'text') checkNumber(left, operator);
  if (left.kind === 'number' || right.kind !== 'text') checkNumber(right, operator);
  return left.kind === 'text' || left.kind === 'number' ? left.kind : 'sum';
}

const LONG_MAX = 2n ** 63n - 1n;

/** Beyond 64 bits the broker refuses a hexadecimal or octal number, and wraps a decimal one or never matches it. */
export function checkInteger({ text, offset }: Token, negated: boolean): void {
  const value = BigInt(text.replace(/l$/i, '').replace(/^0(?=\d)/, '0o'));
  if (value <= LONG_MAX || (negated && value === LONG_MAX + 1n && !text.startsWith('0'))) return;
  throw new FilterProblem(offset, 'this number does not fit in 64 bits. Write it as a float (1e19), or as text.');
}
