import { Failure } from '../../model/failure.ts';
import { invalid } from '../../model/input.ts';
import { asTyped, isObject, itemsOf, Misfit, memberOf } from './fit.ts';
import { SCALARS } from './scalars.ts';
import { type Field, type ObjectType, required, type Slot } from './types.ts';

export type Where = Record<string, unknown>;

/** Undefined where the value that would decide does not fit its type. */
type Answer = boolean | undefined;
export type Test = (value: unknown, isXml: boolean) => Answer;

export const MAX_COMPARISONS = 1000;
export const LOGIC = ['and', 'or', 'not'];
export const ORDERINGS: Record<string, (sign: number) => boolean> = {
  gt: (sign) => sign > 0,
  gte: (sign) => sign >= 0,
  lt: (sign) => sign < 0,
  lte: (sign) => sign <= 0,
};

function decidedBy(decisive: boolean, answers: Answer[]): Answer {
  return answers.includes(decisive) ? decisive : answers.includes(undefined) ? undefined : !decisive;
}

const joined =
  (decisive: boolean, tests: Test[]): Test =>
  (value, isXml) =>
    decidedBy(
      decisive,
      tests.map((test) => test(value, isXml)),
    );
const negated =
  (test: Test): Test =>
  (value, isXml) => {
    const answer = test(value, isXml);
    return answer === undefined ? answer : !answer;
  };
const isAbsent = (value: unknown): boolean => value === null || value === undefined;

/** For a `where` that GraphQL has coerced. It tests a body as it was decoded. */
export function whereTest(root: ObjectType, where: Where): Test {
  let comparisons = 0;
  function count(more: number): void {
    comparisons += more;
    if (comparisons <= MAX_COMPARISONS) return;
    throw new Failure('LIMIT_EXCEEDED', `\`where\` may have ${MAX_COMPARISONS} conditions and values at most.`, {
      field: 'where',
    });
  }

  function comparison(slot: Slot, operator: string, given: unknown, path: string): Test {
    if (given === null && operator !== 'eq') throw invalid(path, 'must not be null. Leave it out');
    const values = [given].flat();
    count(values.length);
    const compare =
      slot.type.kind === 'scalar' && (SCALARS[slot.type.readAs].compare as (a: unknown, b: unknown) => number);
    const holds = (value: unknown, wanted: unknown): boolean => {
      if (value === null || wanted === null || !compare) return value === wanted;
      return (ORDERINGS[operator] ?? ((sign) => sign === 0))(compare(value, wanted));
    };
    return (sent, isXml) => {
      try {
        const value = asTyped(slot, sent, isXml);
        return values.some((wanted) => holds(value, wanted));
      } catch (error) {
        if (error instanceof Misfit) return undefined;
        throw error;
      }
    };
  }

  function part(slot: Slot, key: string, given: unknown, path: string): Test {
    const { type } = slot;
    if (type.kind === 'scalar' || type.kind === 'enum') return comparison(slot, key, given, path);
    if (given === null) return () => true;
    if (type.kind === 'list') {
      const test = testOf(type.item, given as Where, path);
      return (value, isXml) => {
        const items = isAbsent(value) ? [] : itemsOf(value, type.isMap, isXml);
        return (
          items &&
          decidedBy(
            true,
            items.map((item) => test(item, isXml)),
          )
        );
      };
    }
    if (key === 'not') return negated(testOf(slot, given as Where, path));
    if (LOGIC.includes(key))
      return joined(
        key === 'or',
        (given as Where[]).map((each, index) => testOf(slot, each, `${path}.${index}`)),
      );
    const field = type.fields.find(({ name }) => name === key) as Field;
    // All the fields of an object that may be null, and is, are null.
    const test = testOf({ ...field, isNullable: field.isNullable || slot.isNullable }, given as Where, path);
    return (value, isXml) => {
      if (isObject(value)) return test(memberOf(value, field), isXml);
      return isAbsent(value) && slot.isNullable ? test(null, isXml) : undefined;
    };
  }

  function testOf(slot: Slot, given: Where, path: string): Test {
    count(1);
    return joined(
      false,
      Object.entries(given).map(([key, value]) => part(slot, key, value, `${path}.${key}`)),
    );
  }

  return testOf(required(root), where, 'where');
}
