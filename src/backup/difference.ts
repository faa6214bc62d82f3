import type { ComparedField, ComparedObject } from '../port/definitions.ts';

export const CHANGES = {
  ADDED: 'Only the second side has it.',
  REMOVED: 'Only the first side has it.',
  CHANGED: 'Both have it, differently.',
} as const;

/** A side is null where the field is absent. */
export interface FieldDifference {
  name: string;
  before: string | null;
  after: string | null;
  isSecret: boolean;
}

export interface ObjectDifference {
  section: string;
  name: string;
  change: keyof typeof CHANGES;
  fields: FieldDifference[];
}

function shown(field: ComparedField | undefined): string | null {
  return field ? (field.masked ?? field.value) : null;
}

function fieldDifferences(before?: ComparedObject, after?: ComparedObject): FieldDifference[] {
  const names = new Set([...(before?.fields.keys() ?? []), ...(after?.fields.keys() ?? [])]);
  return [...names].sort().flatMap((name) => {
    const [was, is] = [before?.fields.get(name), after?.fields.get(name)];
    if (was?.value === is?.value) return [];
    return { name, before: shown(was), after: shown(is), isSecret: (was?.masked ?? is?.masked) !== undefined };
  });
}

/** By section and name, whatever the order of either side. No secret is in it. */
export function differenceOf(first: readonly ComparedObject[], second: readonly ComparedObject[]): ObjectDifference[] {
  const [before, after] = [new Map(first.map((one) => [one.key, one])), new Map(second.map((one) => [one.key, one]))];
  const differences = [...new Map([...before, ...after])].flatMap(([key, { section, name }]): ObjectDifference[] => {
    const [was, is] = [before.get(key), after.get(key)];
    const fields = fieldDifferences(was, is);
    if (was && is) return fields.length > 0 ? [{ section, name, change: 'CHANGED', fields }] : [];
    return [{ section, name, change: is ? 'ADDED' : 'REMOVED', fields }];
  });
  const placeOf = ({ section, name }: ObjectDifference): string => `${section} ${name}`;
  return differences.sort((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1));
}
