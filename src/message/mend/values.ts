import { isDeepStrictEqual } from 'node:util';
import { toHeader, toJson, toText } from '../amqp/spelling.ts';
import type { AmqpEntry, AmqpValue } from '../amqp/value.ts';
import { parseJson } from '../decode/json.ts';
import { fromBase64, fromJson, NUMERIC, valueOfHeader } from '../header-values.ts';
import { ANY_ELEMENT, type Step } from '../json-path.ts';
import { lacksPath, Unmendable } from './edits.ts';

const isChosen = (step: Step, index: number): boolean => step === ANY_ELEMENT || step === String(index);

const INTEGER = /^-?\d+$/;

// JSON shows a 64-bit integer, bytes and the like as text. Text that replaces such a value is read as its type.

function ofOldType<Value>(value: Value | null): Value {
  if (value === null) throw new Unmendable('the text is no value of the type that it replaces');
  return value;
}

function exactly(json: string): unknown {
  const value: unknown = JSON.parse(json);
  if (isDeepStrictEqual(value, parseJson(json))) return value;
  throw new Unmendable('a number would lose digits');
}

function valueLike(old: unknown, json: string, largestNumber: number): unknown {
  if (INTEGER.test(json) && Math.abs(Number(json)) > largestNumber) return BigInt(json);
  const value = exactly(json);
  if (typeof value !== 'string') return value;
  if (typeof old === 'bigint' && !Number.isSafeInteger(Number(old)))
    return ofOldType(INTEGER.test(value) ? BigInt(value) : null);
  if (old instanceof Uint8Array) return ofOldType(fromBase64(value));
  return old instanceof Date ? new Date(value) : value;
}

/**
 * In what a format's library has decoded. It changes `root` in place, unless the path is the root. An integer past
 * `largestNumber` becomes a bigint.
 */
export function setInValue(
  root: unknown,
  steps: readonly Step[],
  json: string,
  largestNumber = Number.MAX_SAFE_INTEGER,
): unknown {
  let count = 0;
  function set(item: unknown, [step, ...rest]: readonly Step[]): unknown {
    if (step === undefined) {
      count++;
      return valueLike(item, json, largestNumber);
    }
    if (Array.isArray(item)) return item.map((each, index) => (isChosen(step, index) ? set(each, rest) : each));
    if (step === ANY_ELEMENT || typeof item !== 'object' || item === null || item instanceof Uint8Array) return item;
    const old = item instanceof Map ? item.get(step) : Object.getOwnPropertyDescriptor(item, step)?.value;
    if (old === undefined && rest.length > 0) return item;
    const value = set(old, rest);
    // Unlike assignment, this makes `__proto__` an ordinary key.
    if (item instanceof Map) return item.set(step, value);
    return Object.defineProperty(item, step, { value, enumerable: true, writable: true, configurable: true });
  }
  const changed = set(root, steps);
  if (count === 0) throw lacksPath();
  return changed;
}

/** A number keeps the type of the one that it replaces, if it fits, since a JMS consumer reads it by that. */
export function typedLike(old: { type: string } | undefined, json: string): AmqpValue {
  const types = /^-?\d/.test(json) ? [NUMERIC.test(old?.type ?? '') ? (old?.type as 'LONG') : 'LONG', 'LONG'] : [];
  const typed = types.map((type) => valueOfHeader({ name: '', type: type as 'LONG', value: json }));
  return typed.find(Boolean) ?? fromJson(exactly(json), 0);
}

/** In an AMQP map or list. */
export function setInAmqp(root: AmqpValue, steps: readonly Step[], json: string): AmqpValue {
  let count = 0;
  function set(item: AmqpValue | undefined, [step, ...rest]: readonly Step[]): AmqpValue {
    if (step === undefined || !item) {
      count++;
      if (!item || item.type === 'STRING' || !json.startsWith('"') || typeof toJson(item) !== 'string')
        return typedLike(item, json);
      return ofOldType(valueOfHeader({ ...toHeader('', item), value: JSON.parse(json) }));
    }
    if (item.type === 'LIST')
      return { ...item, value: item.value.map((each, index) => (isChosen(step, index) ? set(each, rest) : each)) };
    if (item.type !== 'MAP' || step === ANY_ELEMENT) return item;
    const value = item.value.map(([key, each]): AmqpEntry => [key, toText(key) === step ? set(each, rest) : each]);
    if (rest.length === 0 && !value.some(([key]) => toText(key) === step))
      value.push([{ type: 'STRING', value: step }, set(undefined, [])]);
    return { ...item, value };
  }
  const changed = set(root, steps);
  if (count === 0) throw lacksPath();
  return changed;
}
