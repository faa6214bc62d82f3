// A payload's type, whichever language it was written in.
import type { ScalarKind } from './scalars.ts';

export interface ScalarType {
  kind: 'scalar';
  name: string;
  readAs: ScalarKind;
  /** For a time that is sent as a number; 1 unless given. */
  unitsPerMs?: number;
}

export interface EnumType {
  kind: 'enum';
  name: string;
  description?: string | undefined;
  values: string[];
}

export interface ObjectType {
  kind: 'object';
  name: string;
  description?: string | undefined;
  fields: Field[];
  /** Each is the `fields` of a federation `@key`. */
  keys: { fields: string; isResolvable: boolean }[];
}

export interface ListType {
  kind: 'list';
  item: Slot;
  /** It is sent as an object, whose members become items with a `key` and a `value`. */
  isMap?: true;
}

export type NamedType = ScalarType | EnumType | ObjectType;

export interface Slot {
  type: NamedType | ListType;
  isNullable: boolean;
}

export interface Field extends Slot {
  name: string;
  description?: string | undefined;
  /** The keys under which a body may have it. */
  sources: string[];
  /** What a body means by leaving it out. */
  fallback?: unknown;
}

export const scalar = (name: ScalarKind): ScalarType => ({ kind: 'scalar', name, readAs: name });

export const required = (type: Slot['type']): Slot => ({ type, isNullable: false });

/** GraphQL has no maps. */
export function mapOf(entryName: string, key: ScalarType, value: Slot): ListType {
  const fields = [
    { name: 'key', sources: ['key'], ...required(key) },
    { name: 'value', sources: ['value'], ...value },
  ];
  return { kind: 'list', isMap: true, item: required({ kind: 'object', name: entryName, fields, keys: [] }) };
}

export const namedTypeOf = ({ type }: Slot): NamedType => (type.kind === 'list' ? namedTypeOf(type.item) : type);

/** The type and all that it leads to, each once. */
export function typesIn(root: NamedType): NamedType[] {
  const found = new Set([root]);
  for (const type of found) if (type.kind === 'object') for (const field of type.fields) found.add(namedTypeOf(field));
  return [...found];
}

/** A key joins a type to others of its name, so such a type keeps that. */
export const hasPrefix = (type: NamedType): boolean =>
  type.kind === 'enum' || (type.kind === 'object' && type.keys.length === 0);

export function spell({ type, isNullable }: Slot): string {
  return (type.kind === 'list' ? `[${spell(type.item)}]` : type.name) + (isNullable ? '' : '!');
}

export const capitalised = (name: string): string => name.replace(/(?:^|_)(.)/g, (_, first) => first.toUpperCase());

/** What is wrong in a schema file. */
export class SchemaError extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

/** For the `type` of a view, which may be left out where there is no choice. */
export function pick<Type>(
  types: ReadonlyMap<string, Type>,
  wanted: string | undefined,
  usual: Type | undefined,
): Type {
  const byLastName = [...types].filter(([name]) => name.endsWith(`.${wanted}`)).map(([, type]) => type);
  const found = wanted === undefined ? usual : (types.get(wanted) ?? (byLastName.length === 1 && byLastName[0]));
  if (found) return found;
  const problem =
    wanted === undefined ? "the view's `type` must name one of its types" : `it has no one type ${wanted}`;
  throw new SchemaError(`${problem}. It has ${[...types.keys()].slice(0, 20).join(', ') || 'none'}`);
}
