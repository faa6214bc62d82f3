import type { Item } from '../../port/inventory.ts';

export type Optional<Fields> = { [Key in keyof Fields]?: Fields[Key] | null | undefined };

export type NameFilter = Optional<{ nameContains: string; nameStartsWith: string }>;

export function is<Value>(wanted: Value | null | undefined, ...actual: Value[]): boolean {
  return wanted === null || wanted === undefined || actual.includes(wanted);
}

export function hasName({ nameContains, nameStartsWith }: NameFilter, { name }: Item): boolean {
  return name.includes(nameContains ?? '') && name.startsWith(nameStartsWith ?? '');
}
