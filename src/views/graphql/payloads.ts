import type { InputType, OutputType } from '@pothos/core';
import { Kind, specifiedScalarTypes, valueFromASTUntyped } from 'graphql';
import { Failure, StartupError } from '../../model/failure.ts';
import { remember } from '../../model/memo.ts';
import { SCALARS } from '../payload/scalars.ts';
import {
  hasPrefix,
  type NamedType,
  type ObjectType,
  type ScalarType,
  type Slot,
  spell,
  typesIn,
} from '../payload/types.ts';
import { LOGIC, ORDERINGS } from '../payload/where.ts';
import type { View } from '../view.ts';
import { type Builder, directives, own } from './builder.ts';

type Types = Builder['$inferSchemaTypes'];
type Output = OutputType<Types>;
type Input = InputType<Types>;

const BUILT_IN = specifiedScalarTypes.map(({ name }) => name);

/** All of a type that shows in the schema. */
function signatureOf(type: NamedType): string {
  if (type.kind === 'scalar') return type.readAs;
  return JSON.stringify(
    type.kind === 'enum' ? type.values : [type.keys, type.fields.map((each) => [each.name, spell(each)])],
  );
}

/** By name. Views may share a type, if they agree on it. */
function typesOf(views: readonly View[]): Map<string, NamedType> {
  const known = new Map<string, [NamedType, View]>();
  for (const view of views) {
    for (const type of typesIn(view.type)) {
      const [other, owner] = known.get(type.name) ?? [type, view];
      known.set(type.name, [other, owner]);
      if (signatureOf(other) === signatureOf(type)) continue;
      throw new StartupError(
        owner === view
          ? `${view.settings.schema.path}: two types would be named ${type.name}. Rename one.`
          : `The views ${owner.name} and ${view.name} each have another type ${type.name}. ${hasPrefix(type) ? 'Give one of them a typePrefix' : 'Rename one'}.`,
      );
    }
  }
  return new Map([...known].map(([name, [type]]) => [name, type]));
}

export function addScalar(builder: Builder, { name, readAs }: Pick<ScalarType, 'name' | 'readAs'>): Output & Input {
  const { read, description } = SCALARS[readAs];
  function parseValue(value: unknown): unknown {
    const parsed = read(value);
    if (parsed !== undefined) return parsed;
    throw new Failure('INVALID_INPUT', `Expected ${name}. ${description}`);
  }
  return builder.scalarType(name as never, {
    description,
    serialize: (value: unknown) => read(value) as never,
    parseValue: parseValue as never,
    // From its digits, since a literal may be past what a double holds.
    parseLiteral: (node, variables) => {
      const isExact =
        (readAs === 'BigInt' || readAs === 'Decimal') && (node.kind === Kind.INT || node.kind === Kind.FLOAT);
      return parseValue(isExact ? node.value : valueFromASTUntyped(node, variables)) as never;
    },
  }) as never;
}

/** The types of the views' payloads, and of their `where`. */
export class Payloads {
  readonly #builder: Builder;
  readonly #types: Map<string, NamedType>;
  readonly #roots: Set<string>;
  readonly #inputs = new Map<string, Input>();

  readonly output = remember((name: string): Output => {
    const type = this.#types.get(name) as NamedType;
    if (type.kind === 'scalar') return BUILT_IN.includes(name) ? (name as Output) : addScalar(this.#builder, type);
    if (type.kind === 'enum')
      return this.#builder.enumType(name, { description: type.description, values: type.values });
    return this.#builder.objectRef<Record<string, unknown>>(name);
  });

  constructor(builder: Builder, views: readonly View[]) {
    this.#builder = builder;
    this.#types = typesOf(views);
    this.#roots = new Set(views.map(({ type }) => type.name));
    for (const type of this.#types.values()) {
      const ref = this.output(type.name);
      if (type.kind === 'object') this.#implement(ref as PothosSchemaTypes.ObjectRef<Types, object>, type);
    }
  }

  /** Undefined for what cannot be filtered on. */
  where({ type }: Pick<Slot, 'type'>): Input | undefined {
    if (type.kind === 'scalar' && type.readAs === 'JSON') return undefined;
    if (type.kind === 'list') {
      const item = this.where(type.item);
      const name = (item as { name?: string } | undefined)?.name?.concat('List');
      return name
        ? this.#input(name, 'Conditions on a list.', { some: [item, 'At least one item meets this.'] })
        : undefined;
    }
    const name = own(`${type.name}Where`);
    const made = this.#inputs.get(name);
    if (made) return made;
    if (type.kind === 'object') return this.#objectWhere(name, type);
    const value = this.output(type.name);
    const orderings = type.kind === 'scalar' && SCALARS[type.readAs].compare ? Object.keys(ORDERINGS) : [];
    return this.#input(name, `Conditions on a \`${type.name}\`. All must hold.`, {
      eq: [value, 'It equals this. Null matches a field that is null.'],
      in: [[value], 'It equals one of these.'],
      ...Object.fromEntries(
        orderings.map((key) => [
          key,
          [value, `It is ${key[0] === 'g' ? 'greater' : 'less'} than${key[2] ? ', or equal to,' : ''} this.`],
        ]),
      ),
    });
  }

  #objectWhere(name: string, type: ObjectType): Input {
    const fields: Record<string, [unknown, string]> = {};
    // Before its fields, which may lead back to it.
    const self = this.#input(name, `Conditions on a \`${type.name}\`. All must hold.`, fields);
    for (const field of type.fields.filter((each) => !LOGIC.includes(each.name))) {
      const where = this.where(field);
      if (where) fields[field.name] = [where, `Conditions on \`${field.name}\`.`];
    }
    Object.assign(fields, {
      and: [[self], 'All of these hold.'],
      or: [[self], 'One of these holds.'],
      not: [self, 'This does not hold.'],
    });
    return self;
  }

  #input(name: string, description: string, fields: Record<string, [type: unknown, description: string]>): Input {
    const input =
      this.#inputs.get(name) ??
      this.#builder.inputRef<object>(name).implement({
        description,
        fields: (t) =>
          Object.fromEntries(
            Object.entries(fields).map(([key, [type, text]]) => [
              key,
              t.field({ type: type as never, description: text }),
            ]),
          ),
      });
    this.#inputs.set(name, input);
    return input;
  }

  #implement(ref: PothosSchemaTypes.ObjectRef<Types, object>, { name, description, fields, keys }: ObjectType): void {
    const spelled = keys.map(({ fields, isResolvable }) => {
      const isFound = isResolvable && this.#roots.has(name);
      return `@key(fields: ${JSON.stringify(fields)}${isFound ? '' : ', resolvable: false'})`;
    });
    this.#builder.objectType(ref, {
      description,
      extensions: directives(...spelled, '@shareable'),
      fields: (t) => {
        const typeOf = ({ type }: Slot): Output =>
          type.kind === 'list'
            ? t.listRef(typeOf(type.item), { nullable: type.item.isNullable })
            : this.output(type.name);
        return Object.fromEntries(
          fields.map((field) => [
            field.name,
            t.expose(
              field.name as never,
              { type: typeOf(field) as never, nullable: field.isNullable, description: field.description } as never,
            ),
          ]),
        );
      },
    });
  }
}
