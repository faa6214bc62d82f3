import { checkLike } from './like.ts';
import { FilterProblem, type Token } from './tokens.ts';
import {
  checkCondition,
  checkEquality,
  checkInSubject,
  checkInteger,
  checkLikeSubject,
  checkNumber,
  checkSum,
  type Kind,
  type Operand,
} from './types.ts';

/** The broker parses and evaluates by recursion, and does not catch a stack overflow on the producer's thread. */
export const MAX_FILTER_NESTING = 32;

/**
 * Artemis's selector grammar, loosest first: OR; AND; = <> IS NULL; < <= > >= LIKE BETWEEN IN; + -; * / %; and the
 * prefixes + - NOT. Unlike in SQL, NOT binds tightest.
 */
export class FilterGrammar {
  readonly #tokens: Token[];
  #next = 0;
  #nesting = 0;

  constructor(tokens: Token[]) {
    this.#tokens = tokens;
  }

  /** Throws a `FilterProblem` unless the tokens are one whole condition. */
  check(): void {
    const filter = this.#or();
    if (this.#peek().kind === ')') {
      throw new FilterProblem(this.#peek().offset, 'this ) closes nothing. Remove it, or add its (.');
    }
    this.#expect('end', 'an operator or the end', 'Join conditions with AND or OR, and put text in single quotes.');
    checkCondition(filter);
  }

  #or(): Operand {
    return this.#joined('OR', () => this.#joined('AND', () => this.#equality()));
  }

  /** The broker keeps a run of ANDs or ORs flat, so its length adds no depth. */
  #joined(keyword: string, part: () => Operand): Operand {
    const first = part();
    if (this.#peek().kind !== keyword) return first;
    const parts = [first];
    while (this.#take(keyword)) parts.push(part());
    parts.forEach(checkCondition);
    return combine('condition', first, ...parts);
  }

  #equality(): Operand {
    let left = this.#comparison();
    for (let operator = this.#take('=', '<>', 'IS'); operator; operator = this.#take('=', '<>', 'IS')) {
      if (operator.kind === 'IS') {
        this.#take('NOT');
        this.#expect('NULL', 'NULL', 'Write IS NULL or IS NOT NULL; compare values with =.');
        left = combine('condition', left);
      } else {
        const right = this.#comparison();
        checkEquality(left, right, operator);
        left = combine('condition', left, right);
      }
    }
    return left;
  }

  #comparison(): Operand {
    let left = this.#sum();
    for (;;) {
      const negated = this.#take('NOT');
      const operator = this.#take('LIKE', 'BETWEEN', 'IN') ?? (negated ? undefined : this.#take('<', '<=', '>', '>='));
      if (!operator && negated) throw this.#unexpected('LIKE, BETWEEN or IN', 'Negate anything else with NOT (…).');
      if (!operator) return left;
      left = combine('condition', left, ...this.#comparedWith(left, operator));
    }
  }

  #comparedWith(left: Operand, operator: Token): Operand[] {
    if (operator.kind === 'LIKE') {
      checkLikeSubject(left);
      checkLike(this.#string(), this.#take('ESCAPE') && this.#string());
      return [];
    }
    if (operator.kind === 'IN') {
      checkInSubject(left);
      const remedy = "Write IN ('a', 'b'); for numbers, a = 1 OR a = 2.";
      this.#expect('(', '(', remedy);
      do this.#expect('string', 'text in single quotes', remedy);
      while (this.#take(','));
      this.#expect(')', 'a comma or )', remedy);
      return [];
    }
    const bounds = [this.#sum()];
    if (operator.kind === 'BETWEEN') {
      this.#expect('AND', 'AND', 'Write BETWEEN 1 AND 9.');
      bounds.push(this.#sum());
    }
    for (const operand of [left, ...bounds]) checkNumber(operand, operator);
    return bounds;
  }

  #sum(): Operand {
    return this.#arithmetic(['+', '-'], () => this.#arithmetic(['*', '/', '%'], () => this.#unary()));
  }

  #arithmetic(operators: string[], part: () => Operand): Operand {
    let left = part();
    for (let operator = this.#take(...operators); operator; operator = this.#take(...operators)) {
      const right = part();
      if (operator.kind !== '+') for (const operand of [left, right]) checkNumber(operand, operator);
      left = combine(operator.kind === '+' ? checkSum(left, right, operator) : 'number', left, right);
    }
    return left;
  }

  #unary(): Operand {
    const prefix = this.#take('+', '-', 'NOT', '(');
    if (!prefix) return this.#value();
    if (++this.#nesting > MAX_FILTER_NESTING) throw tooDeep(prefix.offset);
    const operand = { ...(prefix.kind === '(' ? this.#or() : this.#unary()) };
    this.#nesting--;
    if (prefix.kind === '(')
      this.#expect(')', 'an operator or )', 'Close every bracket, and put text in single quotes.');
    if (prefix.kind === 'NOT') checkCondition(operand);
    if (prefix.kind === '-') checkNumber(operand, prefix);
    operand.offset = prefix.offset;
    if (prefix.kind === '(' || prefix.kind === '+') return operand;
    return combine(prefix.kind === 'NOT' ? 'condition' : 'number', operand);
  }

  #value(): Operand {
    const token = this.#peek();
    if (token.kind === 'XPATH' || token.kind === 'XQUERY') {
      const cause = `${token.kind} would make the broker parse every body while its producer waits.`;
      throw new FilterProblem(token.offset, `${cause} Filter on a header instead.`);
    }
    const kind = VALUE_KINDS[token.kind];
    if (!kind) {
      const remedy = "Write a condition such as region = 'EU'; a header named like a keyword needs double quotes.";
      throw this.#unexpected('a header name or a value', remedy);
    }
    if (token.kind === 'integer') checkInteger(token, this.#tokens[this.#next - 1]?.kind === '-');
    this.#next++;
    return { kind, offset: token.offset, depth: 0 };
  }

  #string(): Token {
    return this.#expect('string', 'text in single quotes', "Write LIKE 'EU%', or LIKE '5!%' ESCAPE '!'.");
  }

  #peek(): Token {
    return this.#tokens[this.#next] as Token;
  }

  #take(...kinds: string[]): Token | undefined {
    return kinds.includes(this.#peek().kind) ? this.#tokens[this.#next++] : undefined;
  }

  #expect(kind: string, expected: string, remedy: string): Token {
    const token = this.#take(kind);
    if (!token) throw this.#unexpected(expected, remedy);
    return token;
  }

  #unexpected(expected: string, remedy: string): FilterProblem {
    const { kind, offset } = this.#peek();
    return new FilterProblem(offset, `expected ${expected}, but found ${FOUND[kind] ?? kind}. ${remedy}`);
  }
}

const VALUE_KINDS: Record<string, Kind> = {
  name: 'header',
  string: 'text',
  integer: 'number',
  float: 'number',
  TRUE: 'condition',
  FALSE: 'condition',
  NULL: 'null',
};

const FOUND: Record<string, string> = {
  name: 'a name',
  string: 'text',
  integer: 'a number',
  float: 'a number',
  end: 'the end',
};

function combine(kind: Kind, first: Operand, ...others: Operand[]): Operand {
  const depth = 1 + Math.max(first.depth, ...others.map((operand) => operand.depth));
  if (depth > MAX_FILTER_NESTING) throw tooDeep(first.offset);
  return { kind, offset: first.offset, depth };
}

function tooDeep(offset: number): FilterProblem {
  return new FilterProblem(
    offset,
    `brackets or operators are nested more than ${MAX_FILTER_NESTING} deep. Flatten them into a run of ANDs or ORs.`,
  );
}
