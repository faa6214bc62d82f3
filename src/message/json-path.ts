import { Failure } from '../model/failure.ts';

/** `[*]`: every element of an array. */
export const ANY_ELEMENT = null;

/** A key. One of digits also names an array's element, so `a.0` and `a[0]` are one path. */
export type Step = string | typeof ANY_ELEMENT;

export const MAX_STEPS = 32;

const STEP = /\.([^\s.[\]"'*]+)|\[(0|[1-9]\d*)\]|\[("(?:[^"\\]|\\.)*")\]|\[\*\]/y;
const INDEX = /^(?:0|[1-9]\d*)$/;
const PLAIN_KEY = /^[A-Za-z_][\w-]*$/;

/** The text of a JSON string; undefined if its escapes are not JSON's. */
export function unquote(literal: string): string | undefined {
  if (!literal.includes('\\')) return literal.slice(1, -1);
  try {
    return JSON.parse(literal);
  } catch {
    return undefined;
  }
}

/** Reads `order.items[0].sku`, `items[*].sku` or `["a.b"].c`, with or without a leading `$`. */
export function parsePath(path: string, field = 'path'): Step[] {
  if (path === '$') return [];
  const isRooted = /^\$[.[]/.test(path);
  const text = isRooted || path.startsWith('[') ? path : `.${path}`;
  const steps: Step[] = [];
  for (let at = isRooted ? 1 : 0; at < text.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const match = STEP.exec(text);
    const step = match?.[3] ? unquote(match[3]) : match ? (match[1] ?? match[2] ?? ANY_ELEMENT) : undefined;
    if (step === undefined) {
      const place = Math.max(1, at + 1 - (text.length - path.length));
      throw new Failure(
        'INVALID_INPUT',
        `The path ${JSON.stringify(path)} cannot be read from character ${place}. Write it like order.items[0].sku or items[*].sku, and a key with dots, spaces or brackets like ["a.b"].`,
        { field },
      );
    }
    steps.push(step);
  }
  if (steps.length <= MAX_STEPS) return steps;
  throw new Failure('LIMIT_EXCEEDED', `A path may have ${MAX_STEPS} steps at most.`, { field });
}

/** The one spelling of a path. Subscriptions store it, so it must not change. */
export function spellPath(steps: readonly Step[]): string {
  const spelled = steps.map((step, index) => {
    if (step === ANY_ELEMENT) return '[*]';
    if (INDEX.test(step)) return `[${step}]`;
    if (!PLAIN_KEY.test(step)) return `[${JSON.stringify(step)}]`;
    return index === 0 ? step : `.${step}`;
  });
  return spelled.join('') || '$';
}
