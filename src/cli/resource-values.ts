import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { type Path, type Problem, unknownKey } from '../config/problems.ts';
import { parseDuration } from '../model/duration.ts';

/** As much of JSON Schema as schema/resources.schema.json uses. */
interface Shape {
  $ref?: string;
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  maxProperties?: number;
  anyOf?: { enum?: string[] }[];
}

export const SCHEMA_FILE = new URL('../../schema/resources.schema.json', import.meta.url);

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const BOOLEAN = /^(?:true|false)$/i;

function isDuration(text: string): boolean {
  try {
    return parseDuration(text) >= 0;
  } catch {
    return false;
  }
}

/** By type: what is expected, and the value; undefined if the text is none. */
const SCALARS: Record<string, [string, (text: string) => unknown]> = {
  String: ['text', (text) => text],
  Int: [
    'a whole number of up to 2147483647',
    (text) => (/^-?\d+$/.test(text) && (+text | 0) === +text ? +text : undefined),
  ],
  Float: ['a number', (text) => (NUMBER.test(text) ? +text : undefined)],
  Boolean: ['true or false', (text) => (BOOLEAN.test(text) ? text.toLowerCase() === 'true' : undefined)],
  BigInt: ['a whole number, with no unit', (text) => (/^-?\d{1,20}$/.test(text) ? text : undefined)],
  Duration: ['a duration with its unit, such as 90s or 7d', (text) => (isDuration(text) ? text : undefined)],
  DateTime: [
    'a time with its zone, such as 2030-01-31T09:30:00Z',
    (text) => z.iso.datetime({ offset: true }).safeParse(text).data,
  ],
};

/**
 * Gives each value of a file, which is read as text, the type of its input. Where the input takes any JSON, YAML's own
 * rule holds: what is not in quotes may be a number or a truth value.
 */
export function typedValues(file: unknown, isQuoted: (path: Path) => boolean): { value: unknown; problems: Problem[] } {
  const root = JSON.parse(readFileSync(SCHEMA_FILE, 'utf8')) as Shape & { $defs: Record<string, Shape> };
  const problems: Problem[] = [];
  const expected = (path: Path, what: string): undefined => void problems.push({ path, message: `expected ${what}.` });

  function json(value: unknown, path: Path): unknown {
    if (Array.isArray(value)) return value.map((item, index) => json(item, [...path, index]));
    if (typeof value === 'object' && value !== null)
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, json(item, [...path, key])]));
    if (typeof value !== 'string' || !(NUMBER.test(value) || BOOLEAN.test(value)) || isQuoted(path)) return value;
    const parsed = JSON.parse(value.toLowerCase());
    return Math.abs(parsed) > Number.MAX_SAFE_INTEGER
      ? expected(path, 'a number below 2^53, or text in quotes')
      : parsed;
  }

  function mapping(value: unknown, { properties = {}, required = [], maxProperties }: Shape, path: Path): unknown {
    const known = Object.keys(properties);
    if (typeof value !== 'object' || value === null || Array.isArray(value))
      return expected(path, 'a mapping of keys to values');
    const result: Record<string, unknown> = {};
    const before = problems.length;
    for (const [key, item] of Object.entries(value)) {
      if (!known.includes(key)) problems.push(unknownKey([...path, key], item, known));
      else if (item !== null) result[key] = typed(item, properties[key] as Shape, [...path, key]);
    }
    // A misspelt key is not also a missing one.
    if (problems.length > before) return result;
    for (const key of required.filter((each) => !(each in result)))
      problems.push({ path: [...path, key], message: 'missing.' });
    if (maxProperties && Object.keys(result).length !== 1) expected(path, `one of ${known.join(', ')}`);
    return result;
  }

  function typed(value: unknown, { $ref, items }: Shape, path: Path): unknown {
    if (items)
      return Array.isArray(value)
        ? value.map((item, index) => typed(item, items, [...path, index]))
        : expected(path, 'a list');
    const name = ($ref as string).slice('#/$defs/'.length);
    const shape = root.$defs[name] as Shape;
    if (name === 'JSON') return json(value, path);
    if (shape.properties) return mapping(value, shape, path);
    const choices = shape.anyOf?.[0]?.enum ?? [];
    const [what, parse] = SCALARS[name] ?? [
      `one of ${choices.join(', ')}`,
      (text) => choices.find((each) => each === text.toUpperCase()),
    ];
    return (
      (typeof value === 'string' ? parse(name === 'String' ? value : value.trim()) : undefined) ?? expected(path, what)
    );
  }

  return { value: mapping(file ?? {}, root, []), problems };
}
