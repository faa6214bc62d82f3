import {
  defaultFieldResolver,
  type ExecutionArgs,
  type ExecutionResult,
  execute,
  GraphQLError,
  type GraphQLField,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  getNamedType,
  isLeafType,
  isObjectType,
  SchemaMetaFieldDef,
  TypeMetaFieldDef,
  TypeNameMetaFieldDef,
} from 'graphql';
import { Budget } from '../../model/budget.ts';

// A response is measured twice. As it is built, lengths are added up, which is cheap and stops an execution before it
// has taken much memory. JSON's escapes can make it longer, so one that may be past the limit is then measured exactly.

/** An item of a list of objects takes far more memory than its JSON does. */
const ITEM_BYTES = 64;
/** A character takes six bytes at most, as in `\u0000`. */
const MOST_GROWTH = 6;
/** With a path, the executor takes it as it is, and makes no new error for each field that is left. */
const STOP = new GraphQLError('The response is too large.', { path: [] });

const METER = Symbol('meter');
type Field = GraphQLField<unknown, { [METER]?: Meter } | undefined>;

/** Stands in for a result that is past the limit. */
export class TooLarge {
  /** The response keys of the mutations that had begun. */
  readonly mutations: readonly string[];

  constructor(mutations: readonly string[]) {
    this.mutations = mutations;
  }
}

/** How long the value's JSON is, with each text as `measure` says. It stops counting once past `limit`. */
function sizeOf(value: unknown, measure: (text: string) => number, limit: number): number {
  if (typeof value === 'string') return measure(value);
  if (typeof value !== 'object' || value === null) return String(value ?? null).length;
  let size = 1;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && size <= limit; index++) {
      size += sizeOf(value[index], measure, limit - size) + 1;
    }
  } else {
    for (const key in value) {
      if (size > limit) break;
      size += measure(key) + sizeOf(value[key as keyof object], measure, limit - size) + 2;
    }
  }
  return Math.max(size, 2);
}

const atLeast = (text: string): number => text.length + 2;
const exactly = (text: string): number => Buffer.byteLength(JSON.stringify(text));

class Meter {
  readonly budget: Budget;
  readonly mutations: string[] = [];
  /** Aliases of a JSON field give one object, which is walked once. */
  readonly #sizes = new Map<object, number>();

  constructor(limit: number) {
    this.budget = new Budget(limit, STOP);
  }

  count(value: unknown, isLeaf: boolean): unknown {
    const { budget } = this;
    if (!isLeaf) budget.spend(Array.isArray(value) ? value.length * ITEM_BYTES : 0);
    else if (typeof value !== 'object' || value === null) budget.spend(sizeOf(value, atLeast, budget.left));
    else {
      const size = this.#sizes.get(value) ?? sizeOf(value, atLeast, budget.left);
      this.#sizes.set(value, size);
      budget.spend(size);
    }
    return value;
  }
}

const metered = new WeakSet<Field>();

function meterField(field: Field, isMutation: boolean): void {
  if (metered.has(field)) return;
  metered.add(field);
  const resolve = field.resolve ?? defaultFieldResolver;
  const isLeaf = isLeafType(getNamedType(field.type));
  field.resolve = (source, args, context, info: GraphQLResolveInfo) => {
    const meter = context?.[METER];
    if (!meter) return resolve(source, args, context, info);
    const key = info.path.key as string;
    meter.budget.spend(key.length + 4);
    if (isMutation) meter.mutations.push(key);
    const value = resolve(source, args, context, info);
    return value instanceof Promise ? value.then((each) => meter.count(each, isLeaf)) : meter.count(value, isLeaf);
  };
}

/** Makes every field count in `executeWithin`, those of introspection too. Any other execution is as before. */
export function meterFields(schema: GraphQLSchema): void {
  for (const field of [SchemaMetaFieldDef, TypeMetaFieldDef, TypeNameMetaFieldDef]) meterField(field, false);
  for (const type of Object.values(schema.getTypeMap()).filter(isObjectType)) {
    for (const field of Object.values(type.getFields())) meterField(field, type === schema.getMutationType());
  }
}

/** The context must be this execution's alone. */
export async function executeWithin(
  limit: number,
  args: ExecutionArgs & { contextValue: object },
): Promise<ExecutionResult | TooLarge> {
  const meter = new Meter(limit);
  const result = await execute({ ...args, contextValue: Object.assign(args.contextValue, { [METER]: meter }) });
  // Wrong variables: nothing ran, and what is said of them gets shortened.
  if (!('data' in result)) return result;
  const mayBePast = result.errors !== undefined || (limit - meter.budget.left) * MOST_GROWTH > limit;
  const shown = { ...result, ...(result.errors && { errors: result.errors.map((error) => error.toJSON()) }) };
  const isPast = meter.budget.left < 0 || (mayBePast && sizeOf(shown, exactly, limit) > limit);
  return isPast ? new TooLarge(meter.mutations) : result;
}
