import type { GraphQLField, GraphQLFieldResolver, GraphQLSchema } from 'graphql';
import { endingOfCode, endingOfError, SUCCEEDED } from '../../access/audit.ts';
import type { AuditAction, AuditEnding } from '../../model/audit.ts';
import { Failure } from '../../model/failure.ts';
import type { Context } from '../context.ts';

type Resolver = GraphQLFieldResolver<unknown, Context>;
type Input = Record<string, unknown>;

const MESSAGE_STREAMS = ['capturedMessages', 'durableMessages'];

/** Inputs whose values go on record, at any depth. Any other, such as a filter or one added later, is only named. */
const RECORDED = new Set(
  `acceptHazards acknowledgement address adopt after all applyTo artemis backup broker buffer cursor deleteMessages
  destination digest dropBodies exchange exclusive first force forwardingAddress from headers id ifGeneration
  inactiveTimeout includeReplays jsonPaths kind mask match maxAge maxBytes maxMessages maxUnacknowledged messageIds name
  node onDrift partial pattern perSecond principal priority prune queue rabbitmq reason removeAt retention routingType
  source start tap through time to vhost`.split(/\s+/),
);

function spell(input: Input): string {
  return JSON.stringify(input, function (this: unknown, key, value: unknown) {
    if (value !== input && value !== null && !Array.isArray(this) && !RECORDED.has(key)) return '(not recorded)';
    return typeof value === 'bigint' ? String(value) : value;
  });
}

/** The shortest first: the store cuts a long description, and a long list must not push the names out of it. */
function describe(field: string, input: Input): string {
  const members = Object.entries(input).map(([key, value]) => spell({ [key]: value }).slice(1, -1));
  return `${field} {${members.filter(Boolean).sort((a, b) => a.length - b.length)}}`;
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

function recorded(action: AuditAction, field: string, resolve: Resolver): Resolver {
  return async (source, args, context, info) => {
    const input: Input = args.input ?? args;
    const finish = await context.audit.begin({
      actor: context.principal.id,
      action,
      broker: await brokerOf(field, input, context),
      node: null,
      description: describe(field, input),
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

/** Puts each mutation but `acknowledge`, and the opening of each message stream, on record before it starts. */
export function recordOperations(schema: GraphQLSchema): GraphQLSchema {
  const streams = schema.getSubscriptionType()?.getFields() ?? {};
  for (const name of MESSAGE_STREAMS) {
    const field = streams[name];
    if (!field?.subscribe) throw new Error(`Subscription.${name} is not there to be recorded.`);
    field.subscribe = recorded('STREAM_OPEN', name, field.subscribe);
  }
  for (const field of Object.values<GraphQLField<unknown, Context>>(schema.getMutationType()?.getFields() ?? {})) {
    if (field.resolve && field.name !== 'acknowledge') field.resolve = recorded('MUTATION', field.name, field.resolve);
  }
  return schema;
}
