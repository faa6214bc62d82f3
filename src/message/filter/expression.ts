// The library parses, checks and evaluates CEL. What it evaluates is the expression written out again, with calls
// that count its steps, and with `matches` on an engine that takes linear time.
import { type ASTNode, TypeError as CelTypeError, ParseError } from '@marcbachmann/cel-js';
import { closest, distance } from 'fastest-levenshtein';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { Failure, messageOf } from '../../model/failure.ts';
import { remember } from '../../model/memo.ts';
import { wouldBeRounded } from '../decode/json.ts';
import { AS_EVALUATED, AS_WRITTEN, TYPE_NAMES } from './environment.ts';
import { type Evaluation, FIELD_TYPES } from './evaluation.ts';

export type Variables = Record<string, unknown>;

export interface Program {
  run(evaluation: Evaluation): unknown;
  patterns: RE2JS[];
  uses: Uses;
}

/** The keys that an expression takes for one value, and those that it takes for one object. */
export type Uses = Record<'value' | 'object', Set<string>>;

const FIELD = 'filter.where';
const MAX_PATTERN_LENGTH = 1024;
/** For all the patterns of an expression, with their repetitions written out. */
const MAX_PATTERNS_SIZE = 100_000;
const MAX_DURATION_LENGTH = 40;
const LOOPS = ['all', 'exists', 'exists_one', 'filter', 'map'];
const SEARCHES = ['contains', 'indexOf', 'split'];
const COMPARISON = /^(?:[<>]=?|[=!]=)$/;
/** These can take more than linear time or memory. */
const REFUSED = ['join', 'lastIndexOf', 'bind', 'json'];
/** An element that lacks a field costs an exception. */
const STEPS_PER_ELEMENT = 10;
/** Reading a time in a zone is slow. */
const STEPS_PER_ZONE = 1000;

function refusal(source: string, at: number, problem: string): Failure {
  const lines = source.slice(0, at).split('\n');
  const place = `${source.includes('\n') ? `line ${lines.length}, ` : ''}character ${(lines.at(-1) as string).length + 1}`;
  return new Failure('INVALID_INPUT', `\`where\` cannot be read at ${place}: ${problem.replace(/(?<![.?])$/, '.')}`, {
    field: FIELD,
  });
}

/** No less than the size of its program, which is too slow to make only to measure it. */
function expandedSize(pattern: string): number {
  const counts = [...pattern.matchAll(/(\d+),?\}/g)].map(([, count]) => Math.max(Number(count), 1));
  const mayNest = pattern.includes('){');
  return pattern.length * Math.min(mayNest ? counts.reduce((a, b) => a * b, 1) : Math.max(1, ...counts), 1000);
}

class Writer {
  readonly patterns: RE2JS[] = [];
  readonly uses: Uses = { value: new Set(), object: new Set() };
  readonly #source: string;
  readonly #variables: Variables;
  /** The variables of the loops around the present node. */
  readonly #bound: string[] = [];

  constructor(source: string, variables: Variables) {
    this.#source = source;
    this.#variables = variables;
  }

  write(node: ASTNode, use?: keyof Uses): string {
    switch (node.op) {
      case 'value':
        return this.#source.slice(node.start, node.end);
      case 'id':
        return this.#name(node, node.args);
      case '.':
        if (use) this.uses[use].add(node.args[1]);
        return `(${this.write(node.args[0], 'object')}).${node.args[1]}`;
      case '[]': {
        const [from, key] = node.args;
        if (typeof key.args === 'bigint') return `it.elements(${this.write(from)}, 0)[${this.write(key)}]`;
        const isName = key.op === 'value' && typeof key.args === 'string';
        if (use && isName) this.uses[use].add(key.args as string);
        return `(${this.write(from, isName ? 'object' : undefined)})[${this.#counted(key)}]`;
      }
      case 'list':
        return `[${node.args.map((item) => this.write(item))}]`;
      case 'map':
        return `{${node.args.map(([key, value]) => `${this.#counted(key)}: ${this.write(value)}`)}}`;
      case '?:':
        return `(${this.write(node.args[0])} ? ${this.write(node.args[1])} : ${this.write(node.args[2])})`;
      case '!_':
      case '-_':
        return `(${node.op[0]}(${this.write(node.args)}))`;
      case '&&':
      case '||':
        return `(${this.write(node.args[0])} ${node.op} ${this.write(node.args[1])})`;
      case 'call':
        return this.#call(node, node.args[0], null, node.args[1]);
      case 'rcall':
        return this.#call(node, ...node.args);
      default:
        return this.#binary(node.op, ...(node.args as [ASTNode, ASTNode]));
    }
  }

  #refuse({ start }: ASTNode, problem: string): never {
    throw refusal(this.#source, start, problem);
  }

  #name(node: ASTNode, name: string): string {
    if (this.#bound.includes(name)) return `each_${name}`;
    if (Object.hasOwn(this.#variables, name)) return `variables.${name}`;
    if (Object.hasOwn(FIELD_TYPES, name) || TYPE_NAMES.includes(name)) return name;
    const near = closest(name, [...Object.keys(FIELD_TYPES), ...Object.keys(this.#variables), ...this.#bound]);
    const hint =
      distance(name, near) <= 2
        ? `Did you mean ${near}?`
        : `Write body.${name} or headers.${name}, or put text in quotes.`;
    throw refusal(this.#source, node.start, `${name} is neither a field of a message nor a variable. ${hint}`);
  }

  /** For an operand whose size is the cost. */
  #counted(node: ASTNode, use?: 'value'): string {
    return node.op === 'value' ? this.write(node) : `it.counted(${this.write(node, use)})`;
  }

  /** A literal that a double would change, which a body has as text. */
  #longNumber({ start, end }: ASTNode): string | null {
    const number = /^(-?\d+(?:\.\d+)?)[uU]?$/.exec(this.#source.slice(start, end))?.[1];
    return number && wouldBeRounded(number) ? `"${number}"` : null;
  }

  #members(node: ASTNode): string {
    if (node.op !== 'list') return this.#counted(node);
    return `[${node.args.map((item) => this.#longNumber(item) ?? this.#counted(item))}]`;
  }

  #binary(operator: string, left: ASTNode, right: ASTNode): string {
    const isEquality = operator === '==' || operator === '!=';
    const [subject, other] = left.op === 'value' ? [right, left] : [left, right];
    if (isEquality && subject.op === 'id' && other.op === 'value' && other.args === null) {
      const name = this.write(subject);
      if (Object.hasOwn(FIELD_TYPES, name)) return `(${operator === '==' ? '!' : ''}it.has("${name}"))`;
    }
    const isData = (node: ASTNode): boolean => node.op === '.' || node.op === '[]' || node.op === 'id';
    if (operator === 'in')
      return `it.isIn(${this.#counted(left, 'value')}, ${isData(left) ? this.#members(right) : this.#counted(right)})`;
    if (COMPARISON.test(operator)) {
      const [first, second] = [this.#longNumber(left), this.#longNumber(right)];
      if (second && isData(left)) return `(it.compared(${this.write(left, 'value')}, ${second}) ${operator} 0.0)`;
      if (first && isData(right)) return `(0.0 ${operator} it.compared(${this.write(right, 'value')}, ${first}))`;
    }
    // Beside a literal, an equality takes no longer than that is.
    if (isEquality && isData(subject) && other.op === 'value')
      return `(dyn(${this.write(subject, 'value')}) ${operator} ${this.write(other)})`;
    return `(${this.#counted(left, 'value')} ${operator} ${this.#counted(right, 'value')})`;
  }

  #call(node: ASTNode, name: string, receiver: ASTNode | null, given: ASTNode[]): string {
    if (REFUSED.includes(name)) this.#refuse(node, `${name} is not offered, since its cost has no bound`);
    const [first, ...rest] = given as [ASTNode, ...ASTNode[]];
    if (name === 'has') return `has(${this.write(first)})`;
    if (!receiver && name === 'mentions') return `it.mentions(${this.write(first, 'value')})`;
    if (receiver && LOOPS.includes(name)) {
      const range = this.write(receiver);
      this.#bound.push(String(first.args));
      const body = [first, ...rest].map((each) => this.write(each)).join();
      this.#bound.pop();
      return `it.elements(${range}, ${STEPS_PER_ELEMENT + Math.ceil(body.length / 8)}).${name}(${body})`;
    }
    if (receiver && name === 'matches') return `it.finds(${this.#pattern(first)}, ${this.write(receiver)})`;
    if (name === 'duration' && this.#constant(first).length > MAX_DURATION_LENGTH)
      this.#refuse(first, 'this is too long for a duration');
    if (receiver && SEARCHES.includes(name))
      return `it.searched(${this.write(receiver)}).${name}(${given.map((each) => `it.sought(${this.write(each)})`)})`;
    const operands = given.map((each) => this.#counted(each));
    if (!receiver) return `${name}(${operands})`;
    const isZoned = name.startsWith('get') && given.length > 0;
    return `(${isZoned ? `it.spending(${STEPS_PER_ZONE}, ${this.write(receiver)})` : this.#counted(receiver)}).${name}(${operands})`;
  }

  #constant(node: ASTNode): string {
    const isVariable = node.op === 'id' && !this.#bound.includes(node.args);
    const value = isVariable ? this.#variables[node.args] : node.op === 'value' && node.args;
    return typeof value === 'string'
      ? value
      : this.#refuse(node, 'this must be text in quotes, or a variable that is text');
  }

  /** Returns its number. */
  #pattern(node: ASTNode): number {
    const pattern = this.#constant(node);
    if (pattern.length > MAX_PATTERN_LENGTH)
      this.#refuse(node, `a pattern may have ${MAX_PATTERN_LENGTH} characters at most`);
    const known = this.patterns.map((each) => each.pattern());
    if (known.includes(pattern)) return known.indexOf(pattern);
    if ([...known, pattern].reduce((size, each) => size + expandedSize(each), 0) > MAX_PATTERNS_SIZE)
      this.#refuse(node, 'the patterns repeat too much. Lower the counts in braces');
    try {
      return this.patterns.push(RE2JS.compile(pattern)) - 1;
    } catch (error) {
      return this.#refuse(node, messageOf(error));
    }
  }
}

export function compile(source: string, variables: Variables, takesAnyType = false): Program {
  try {
    const written = AS_WRITTEN.parse(source);
    const { error, type } = written.check();
    if (error) throw error;
    const writer = new Writer(source, variables);
    const run = AS_EVALUATED.parse(writer.write(written.ast));
    if (type !== 'bool' && type !== 'dyn' && !takesAnyType)
      throw refusal(source, 0, `it must be true or false, and is of the type ${type}`);
    const checked = run.check();
    if (checked.error) throw refusal(source, 0, checked.error.summary);
    return { run, patterns: writer.patterns, uses: writer.uses };
  } catch (error) {
    if (!(error instanceof ParseError || error instanceof CelTypeError)) throw error;
    const hint =
      error instanceof ParseError && /\b(?:and|or)\b/i.test(source) ? '. For and and or, write && and ||' : '';
    throw refusal(source, error.range?.start ?? 0, error.summary + hint);
  }
}

const compiled = remember(
  (key: string): Program => compile(...(JSON.parse(key) as [string, Variables])),
  new LRUCache({
    max: 100,
    maxSize: 5 * MAX_PATTERNS_SIZE,
    sizeCalculation: ({ patterns }) => patterns.reduce((size, each) => size + each.programSize(), 1),
  }),
);

/** Throws INVALID_INPUT, with the position. Only a variable that is text can become part of a program. */
export function programOf(where: string, variables: Variables): Program {
  const known = Object.entries(variables).map(([name, value]) => [name, typeof value === 'string' ? value : null]);
  return compiled(JSON.stringify([where, Object.fromEntries(known)]));
}

export const treeOf = (where: string): ASTNode => AS_WRITTEN.parse(where).ast;

/** One node of an expression that has been checked. */
export function programOfPart(where: string, variables: Variables, node: ASTNode): Program {
  const writer = new Writer(where, variables);
  return { run: AS_EVALUATED.parse(writer.write(node)), patterns: writer.patterns, uses: writer.uses };
}
