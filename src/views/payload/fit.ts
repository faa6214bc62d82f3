import { MASKED } from '../../model/message.ts';
import { SCALARS } from './scalars.ts';
import { type Field, type Slot, spell } from './types.ts';

/** A value that is not of its type. It names the place, and never the value. */
export class Misfit {
  readonly path: (string | number)[] = [];
  readonly #problem: string;

  constructor(problem: string) {
    this.#problem = problem;
  }

  toString(): string {
    return `${['payload', ...this.path].join('.')} ${this.#problem}`;
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** As the body has it. */
export function memberOf(body: Record<string, unknown>, { sources, fallback }: Field): unknown {
  const source = sources.find((each) => Object.hasOwn(body, each));
  return (source === undefined ? undefined : body[source]) ?? fallback;
}

/** Undefined if it is no list. XML cannot tell a list of one from that one. */
export function itemsOf(value: unknown, isMap: boolean | undefined, isXml: boolean): unknown[] | undefined {
  if (isMap) return isObject(value) ? Object.entries(value).map(([key, item]) => ({ key, value: item })) : undefined;
  return Array.isArray(value) ? value : isXml ? [value] : undefined;
}

function fitAt(key: string | number, slot: Slot, value: unknown, isXml: boolean): unknown {
  try {
    return asTyped(slot, value, isXml);
  } catch (error) {
    if (error instanceof Misfit) error.path.unshift(key);
    throw error;
  }
}

/** Undefined if it is of another kind. */
function fitPresent({ type }: Slot, value: unknown, isXml: boolean): unknown {
  switch (type.kind) {
    case 'scalar':
      return SCALARS[type.readAs].read(type.unitsPerMs && typeof value === 'number' ? value / type.unitsPerMs : value);
    case 'enum':
      return type.values.find((each) => each === value);
    case 'list':
      return itemsOf(value, type.isMap, isXml)?.map((item, index) => fitAt(index, type.item, item, isXml));
    case 'object': {
      const body = isXml && value === '' ? {} : value;
      if (!isObject(body)) return undefined;
      return Object.fromEntries(
        type.fields.map((field) => [field.name, fitAt(field.name, field, memberOf(body, field), isXml)]),
      );
    }
  }
}

/** The value with the type's fields and no others, as a client gets it. Throws a `Misfit`. */
export function asTyped(slot: Slot, value: unknown, isXml: boolean): unknown {
  if (value === null || value === undefined) {
    if (slot.isNullable) return null;
    if (isXml && slot.type.kind === 'list') return [];
    throw new Misfit('is missing');
  }
  const fitted = fitPresent(slot, value, isXml);
  if (fitted !== undefined) return fitted;
  if (slot.isNullable && (value === MASKED || (isXml && value === ''))) return null;
  throw new Misfit(value === MASKED ? 'is masked' : `is not of the type ${spell({ ...slot, isNullable: true })}`);
}
