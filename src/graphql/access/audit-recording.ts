import {
  type GraphQLArgument,
  type GraphQLField,
  type GraphQLFieldResolver,
  type GraphQLInputField,
  type GraphQLSchema,
  getNamedType,
  isInputObjectType,
} from 'graphql';
import { endingOfCode, endingOfError, SUCCEEDED } from '../../access/audit.ts';
import type { AuditAction, AuditEnding } from '../../model/audit.ts';
import { Failure } from '../../model/failure.ts';
import type { Context } from '../context.ts';

type Resolver = GraphQLFieldResolver<unknown, Context>;
type RootField = GraphQLField<unknown, Context>;
type Field = GraphQLArgument | GraphQLInputField;
type Input = Record<string, unknown>;

const MESSAGE_STREAMS = ['capturedMessages', 'durableMessages'];

/**
 * Inputs whose values go on record, at any depth. A mutation adds to them with `recorded`, and so does a vendor's field
 * of a shared input. Any other, such as a filter or one added later, is only named.
 */
const COMMON =
  `acceptHazards acknowledgement after all backup broker buffer charset compression cursor decode deleteMessages digest dropBodies first
  force format from headers id ids ifGeneration inactiveTimeout includeReplays jsonPaths kind mask maxAge maxBytes maxMessages
  maxUnacknowledged messageIds name node onDrift partial perSecond principal prune queue reason removeAt retention source
  standby start tap through time to vhost`.split(/\s+/);

function redacted(input: Input, fields: readonly Field[], recorded: readonly string[]): Input {
  const entries = Object.entries(input).map(([key, value]) => {
    const field = fields.find(({ name }) => name === key);
    const own = field?.extensions.recorded as string[] | undefined;
    if (value === null) return [key, null];
    if (!field || !(own || recorded.includes(key))) return [key, '(not recorded)'];
    const type = getNamedType(field.type);
    const spell = (item: unknown): unknown => {
      if (Array.isArray(item)) return item.map(spell);
      if (!isInputObjectType(type)) return typeof item === 'bigint' ? String(item) : item;
      return redacted(item as Input, Object.values(type.getFields()), [...recorded, ...(own ?? [])]);
    };
    return [key, spell(value)];
  });
  return Object.fromEntries(entries);
}

/** The shortest first: the store cuts a long description, and a long list must not push the names out of it. */
function describe(field: RootField, args: Input): string {
  const recorded = [...COMMON, 'input', ...((field.extensions.recorded as string[] | undefined) ?? [])];
  const shown = redacted(args, field.args, recorded);
  const members = Object.entries(shown.input ?? shown).map(([key, value]) =>
    JSON.stringify({ [key]: value }).slice(1, -1),
  );
  return `${field.name} {${members.filter(Boolean).sort((a, b) => a.length - b.length)}}`;
}

async function brokerOf(field: string, input: Input, { taps }: Context): Promise<string | null> {
  if (typeof input.broker === 'string') return input.broker;
  const tap = field === 'removeTap' ? input.name : input.tap;
  return typeof tap === 'string' ? ((await taps.find(tap))?.broker ?? null) : null;
}

/** A failure's message may quote a filter, so only its code and field are kept. */
function endingOf({ code, field }: Pick<Failure, 'code' | 'field'>): AuditEnding {
  return endingOfCode(code, field ? `${code} at ${field}` : code);
}

function audited(action: AuditAction, field: RootField, resolve: Resolver): Resolver {
  return async (source, args, context, info) => {
    const finish = await context.audit.begin({
      actor: context.principal.id,
      action,
      broker: await brokerOf(field.name, args.input ?? args, context),
      node: null,
      description: describe(field, args),
    });
    try {
      const result = (await resolve(source, args, context, info)) as object;
      await finish('isFailure' in result ? endingOf(result as unknown as Failure) : SUCCEEDED);
      return result;
    } catch (error) {
      await finish(error instanceof Failure ? endingOf(error) : endingOfError(error));
      throw error;
    }
  };
}

/** Puts each mutation, and the opening of each message stream, on record before it starts. */
export function recordOperations(schema: GraphQLSchema): GraphQLSchema {
  const streams = schema.getSubscriptionType()?.getFields() ?? {};
  for (const name of MESSAGE_STREAMS) {
    const field = streams[name];
    if (!field?.subscribe) throw new Error(`Subscription.${name} is not there to be recorded.`);
    field.subscribe = audited('STREAM_OPEN', field, field.subscribe);
  }
  for (const field of Object.values<RootField>(schema.getMutationType()?.getFields() ?? {})) {
    if (field.resolve && field.extensions.recorded !== false) field.resolve = audited('MUTATION', field, field.resolve);
  }
  return schema;
}
