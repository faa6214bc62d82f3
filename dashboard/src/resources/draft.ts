// A draft is an install's input while it is edited. A control replaces only its own value, with text as it was typed or
// with the rows of a table. So whatever was not touched goes back exactly as it was read.

export type Input = Record<string, unknown>;

/** An input type of the schema. */
export type Shape =
  | { kind: 'scalar'; name: string }
  | { kind: 'enum'; values: string[] }
  | { kind: 'list'; of: Shape }
  | { kind: 'object'; fields: Field[] };

export interface Field {
  name: string;
  description: string;
  isRequired: boolean;
  shape: Shape;
}

export const ROW_TYPES = ['text', 'number', 'boolean', 'list'] as const;

/** One entry of RabbitMQ's arguments, where 5 and "5" differ. Until a type is chosen, the text decides. */
export interface Row {
  key: string;
  text: string;
  type?: (typeof ROW_TYPES)[number];
}

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

export class Mistake extends Error {}

export function labelOf(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (first) => first.toUpperCase());
}

export function isInput(value: unknown): value is Input {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function rowsOf(table: unknown): Row[] {
  if (Array.isArray(table)) return table;
  return Object.entries(table ?? {}).map(([key, value]) => {
    if (typeof value === 'string') return { key, text: value, type: 'text' };
    return { key, text: JSON.stringify(value), type: typeof value === 'object' ? 'list' : (typeof value as 'number') };
  });
}

export function typeOf({ text, type }: Row): NonNullable<Row['type']> {
  return type ?? (NUMBER.test(text.trim()) ? 'number' : /^(true|false)$/.test(text.trim()) ? 'boolean' : 'text');
}

function numberIn(what: string, text: string): number {
  if (!NUMBER.test(text.trim())) throw new Mistake(`${what} must be a number, in digits without separators.`);
  if (Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER) throw new Mistake(`${what} is too large.`);
  return Number(text);
}

function typedValue(row: Row): unknown {
  const type = typeOf(row);
  if (type === 'text') return row.text;
  if (type === 'number') return numberIn(row.key, row.text);
  try {
    const value: unknown = JSON.parse(row.text);
    if (type === 'list' ? Array.isArray(value) : typeof value === 'boolean') return value;
  } catch {
    // Refused below.
  }
  throw new Mistake(`${row.key} must be ${type === 'list' ? 'a list such as ["a", 1]' : 'true or false'}.`);
}

function tableOf(rows: Row[]): Input {
  const twice = rows.find(({ key }, index) => rows.findIndex((other) => other.key === key) < index);
  if (twice) throw new Mistake(`${twice.key} is there twice.`);
  return Object.fromEntries(rows.map((row) => [row.key, typedValue(row)]));
}

/** Throws a `Mistake` for text that is not of its type. A 64-bit number stays text. */
export function inputOf(shape: Shape, draft: unknown, name = ''): unknown {
  if (draft === null || draft === undefined || shape.kind === 'enum') return draft;
  if (shape.kind === 'list') return (draft as unknown[]).map((item) => inputOf(shape.of, item, name));
  if (shape.kind === 'object') {
    const given = Object.entries(draft).filter(([, value]) => value !== undefined);
    return Object.fromEntries(
      given.map(([key, value]) => {
        const field = shape.fields.find((each) => each.name === key);
        return [key, field ? inputOf(field.shape, value, key) : value];
      }),
    );
  }
  if (shape.name === 'JSON') return Array.isArray(draft) ? tableOf(draft) : draft;
  if (typeof draft !== 'string' || shape.name === 'String' || shape.name === 'Duration') return draft;
  if (shape.name === 'Float') return numberIn(labelOf(name), draft);
  if (!/^-?\d+$/.test(draft.trim()))
    throw new Mistake(`${labelOf(name)} must be a whole number, in digits without separators or a unit.`);
  if (shape.name === 'BigInt') return draft.trim();
  if (Number(draft) !== (Number(draft) | 0)) throw new Mistake(`${labelOf(name)} is too large.`);
  return Number(draft);
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

type Parts = Map<string, unknown>;

const sharedKeys = (parts: Parts, others: Parts): string[] => [...parts.keys()].filter((key) => others.has(key));

/** An object's values by key, or a list's items by their role, name or text. None where that does not tell them apart. */
function partsOf(value: unknown): Parts | undefined {
  if (!Array.isArray(value)) return isInput(value) ? new Map(Object.entries(value)) : undefined;
  const parts = new Map(value.map((item) => [isInput(item) ? (item.role ?? item.name) : item, item]));
  return parts.size === value.length && [...parts.keys()].every((key) => typeof key === 'string') ? parts : undefined;
}

/** Their version, with each value that I changed from `base` as I have it. `clashes` names those that we both changed. */
export function merged(base: Input, mine: Input, theirs: Input): { input: Input; clashes: string[] } {
  const clashes: string[] = [];
  function merge(was: unknown, my: unknown, their: unknown, path: string[]): unknown {
    if (isSame(was, my) || isSame(my, their)) return their;
    if (isSame(was, their)) return my;
    const isList = Array.isArray(my);
    const [old, ofMine, ofTheirs] = [was ?? (isList ? [] : {}), my, their].map((each) =>
      Array.isArray(each) === isList ? partsOf(each) : undefined,
    );
    if (!old || !ofMine || !ofTheirs) {
      clashes.push(path.join('.'));
      return my;
    }
    const isReordered = (parts: Parts): boolean => !isSame(sharedKeys(parts, old), sharedKeys(old, parts));
    const order = isReordered(ofTheirs) && !isReordered(ofMine) ? [ofTheirs, ofMine] : [ofMine, ofTheirs];
    const entries = [...new Set(order.flatMap((parts) => [...parts.keys()]))]
      .map((key) => [key, merge(old.get(key), ofMine.get(key), ofTheirs.get(key), [...path, key])])
      .filter(([, value]) => value !== undefined);
    return isList ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  return { input: merge(base, mine, theirs, []) as Input, clashes };
}
