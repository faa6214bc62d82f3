import type { ArgBuilder } from '@pothos/core';
import type { GraphQLResolveInfo } from 'graphql';
import { requireRole } from '../../access/roles.ts';
import type { Maybe } from '../../model/input.ts';
import type { Tap } from '../../model/resource.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import { ACKNOWLEDGEMENTS, type Subscription } from '../../store/subscriptions/subscription.ts';
import type { Batch } from '../../stream/batch.ts';
import { backlogOf, visibleTo } from '../../stream/durable/backlogs.ts';
import { needs } from '../access/rules.ts';
import { requestBudget } from '../budgets.ts';
import { builder, describedEnum, entityId, type Types } from '../builder.ts';
import type { Context } from '../context.ts';
import { findable, Node } from '../node.ts';
import { oncePerRequest } from '../once.ts';
import { connectionOf, forwardArguments, type Page, type PageArguments, page } from '../paging/paging.ts';
import { TapType } from '../taps/tap.ts';
import { MessageFilterInputType, MessageFilterType } from './filter.ts';
import { CaptureBatch, StreamStart } from './stream.ts';

export const Acknowledgement = describedEnum(
  'Acknowledgement',
  "Who acknowledges a durable subscription's messages.",
  ACKNOWLEDGEMENTS,
);

const sourceOf = oncePerRequest((tapId: string, { backlogs }) => backlogs.source(tapId));
const oldestOf = oncePerRequest(async (subscription: Subscription, context, info) => {
  const source = await sourceOf(subscription.tapId, context, info);
  return source && context.backlogs.oldestAt(subscription, source.state);
});

// Code generators name the result of an operation `Durable` as DurableSubscription, so the type cannot have that name.
export const DurableSubscription = builder.objectRef<Subscription>('DurableSubscriptionRecord').implement({
  interfaces: [Node],
  description: 'A position in a tap that the gateway keeps for a reader, over disconnects and restarts.',
  fields: (t) => {
    const counted = (key: 'waiting' | 'lost', description: string) =>
      t.field({
        type: 'BigInt',
        description,
        resolve: async (subscription, _args, context, info) => {
          const source = await sourceOf(subscription.tapId, context, info);
          return source ? backlogOf(subscription, source.state)[key] : 0;
        },
      });
    return {
      id: t.id({
        description: 'Opaque; it follows from the principal, the tap and the name.',
        resolve: ({ id }) => entityId('DurableSubscription', id),
      }),
      name: t.exposeString('name', { description: 'Unique for its principal and tap.' }),
      principal: t.exposeString('principal', { description: 'Whose it is, such as `token:billing`.' }),
      tap: t.field({
        type: TapType,
        nullable: true,
        description: 'Its tap; null if that was deleted just now.',
        resolve: async ({ tapId }, _args, context, info) => (await sourceOf(tapId, context, info))?.tap,
      }),
      filter: t.expose('filter', { type: MessageFilterType, nullable: true, description: 'Which messages it takes.' }),
      acknowledgement: t.expose('acknowledgement', { type: Acknowledgement, description: 'Who acknowledges.' }),
      maxUnacknowledged: t.exposeInt('maxUnacknowledged', {
        description: 'Delivery pauses at this many unacknowledged messages.',
      }),
      inactiveTimeout: t.expose('inactiveTimeoutMs', {
        type: 'Duration',
        description:
          'It is reclaimed after this long unused, counted while the gateway runs. It then holds no backlog, but keeps its position.',
      }),
      createdAt: t.expose('createdAt', { type: 'DateTime', description: 'When it was made.' }),
      cursor: t.string({
        description: 'Its acknowledged position. The next reader starts after it.',
        resolve: async ({ tapId, acknowledged }, _args, context, info) =>
          encodeCursor((await sourceOf(tapId, context, info))?.tap ?? { id: tapId }, acknowledged),
      }),
      backlog: counted(
        'waiting',
        'How many stored messages follow that position, whether or not they match its filter.',
      ),
      lost: counted(
        'lost',
        "How many after that position the tap's count or size limit has taken. The reader gets them as a gap.",
      ),
      oldestMessageAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: "When its backlog's first message was captured.",
        resolve: (subscription, _args, context, info) => oldestOf(subscription, context, info),
      }),
      oldestMessageAge: t.field({
        type: 'Duration',
        nullable: true,
        description: 'How long ago that was.',
        resolve: async (subscription, _args, context, info) => {
          const at = await oldestOf(subscription, context, info);
          return at && Math.max(0, Date.now() - at.getTime());
        },
      }),
      attached: t.boolean({
        description: 'Whether a reader is attached.',
        resolve: (each, _args, { backlogs }) => backlogs.activity(each).isAttached,
      }),
      unacknowledged: t.int({
        description: 'How many messages its present reader was sent and has not acknowledged.',
        resolve: (each, _args, { backlogs }) => backlogs.activity(each).unacknowledged,
      }),
      throttled: t.boolean({
        description: 'True while delivery waits for an acknowledgement, at `maxUnacknowledged`.',
        resolve: (each, _args, { backlogs }) => backlogs.activity(each).isThrottled,
      }),
      expiresAt: t.field({
        type: 'DateTime',
        nullable: true,
        description:
          'When it is reclaimed if the gateway keeps running and nobody uses it; null while a reader is attached.',
        resolve: (each, _args, { backlogs }) => backlogs.activity(each).expiresAt,
      }),
    };
  },
});

const DurableSubscriptionConnection = connectionOf(DurableSubscription);

export const PRINCIPAL = "Whose it is; the caller's unless given. Another's takes the role `admin`.";
const LISTED = "By name: the caller's own, or for an admin everyone's.";

function listArgs(arg: ArgBuilder<Types>) {
  return { principal: arg.string({ description: "Only this principal's." }), ...forwardArguments(arg) };
}

/** A subscription links to its tap, and that to its subscriptions: a small query could go round and multiply. */
const MAX_LISTED = 20_000;
const LIST_COST = 20;
const listedOf = requestBudget(
  MAX_LISTED,
  `One request may list ${MAX_LISTED} durable subscriptions, each list counting ${LIST_COST} more. Ask for fewer.`,
);

function listed(
  tap: Tap | null,
  args: PageArguments & { principal?: Maybe<string> },
  context: Context,
  info: GraphQLResolveInfo,
): Promise<Page<Subscription>> {
  const { backlogs, principal } = context;
  requireRole(principal, 'reader');
  const budget = listedOf(context, info);
  budget.spend(LIST_COST);
  const query = visibleTo(principal, tap, args.principal);
  return page({
    ...args,
    keyOf: backlogs.keyOf,
    async fetch(afterKey, limit) {
      const rows = await backlogs.list(query, afterKey, limit);
      budget.spend(rows.length);
      return rows;
    },
    count: () => backlogs.count(query),
  });
}

builder.objectField(TapType, 'durableSubscriptions', (t) =>
  t.field({
    type: DurableSubscriptionConnection,
    nullable: true,
    description: `Its durable subscriptions. ${LISTED} Needs the role \`reader\`.`,
    args: listArgs(t.arg),
    resolve: (tap, args, context, info) => listed(tap, args, context, info),
  }),
);

builder.queryFields((t) => ({
  durableSubscriptions: t.field({
    ...needs('reader', `Durable subscriptions. ${LISTED}`),
    type: DurableSubscriptionConnection,
    args: { tap: t.arg.string({ description: 'Only those on this tap.' }), ...listArgs(t.arg) },
    resolve: async (_root, { tap, ...args }, context, info) =>
      listed(typeof tap === 'string' ? await context.taps.require(tap, 'tap') : null, args, context, info),
  }),
  durableSubscription: t.field({
    ...needs('reader', 'One durable subscription; null if there is none.'),
    type: DurableSubscription,
    nullable: true,
    args: {
      tap: t.arg.string({ required: true, description: "The tap's name." }),
      name: t.arg.string({ required: true, description: "The subscription's name." }),
      principal: t.arg.string({ description: PRINCIPAL }),
    },
    resolve: async (_root, { tap: name, ...which }, { taps, durables, principal }) => {
      const tap = await taps.find(name);
      return tap && durables.find(tap, which, principal);
    },
  }),
}));

builder.subscriptionField('durableMessages', (t) =>
  t.field({
    ...needs(
      'reader',
      "A tap's messages and gaps, from after the last that was acknowledged. It makes the subscription on first use. Unless it is a standby, it takes over from an older reader, which ends with `SUPERSEDED`.",
    ),
    type: CaptureBatch,
    args: {
      tap: t.arg.string({ required: true, description: "The tap's name." }),
      name: t.arg.string({
        required: true,
        description: 'Names the position, for this caller and tap. Keep it over deployments.',
      }),
      start: t.arg({ type: StreamStart, defaultValue: 'NOW', description: 'Where a new subscription starts.' }),
      filter: t.arg({
        type: MessageFilterInputType,
        description: "Sets a new subscription's filter. Later it must be the same, or be left out.",
      }),
      acknowledgement: t.arg({
        type: Acknowledgement,
        description: 'Sets who acknowledges from now on. A new subscription has `MANUAL`.',
      }),
      standby: t.arg.boolean({
        defaultValue: false,
        description: 'While another reader is attached, opens with an empty batch and waits for that one to leave.',
      }),
    },
    subscribe: async (_root, { tap, ...input }, { taps, durables, principal }) =>
      durables.attach(await taps.require(tap, 'tap'), input, principal),
    resolve: (batch: Batch) => batch,
  }),
);

findable('DurableSubscription', {
  rule: 'durableSubscription',
  find: ([id = ''], { backlogs, principal }) => backlogs.find(id, principal),
  typeOf: () => DurableSubscription.name,
});
