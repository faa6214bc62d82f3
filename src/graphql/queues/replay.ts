import { REPLAY_HEADERS } from '../../model/replay.ts';
import { RATES } from '../../queues/pace.ts';
import { remainderOf } from '../../queues/replay/remainder.ts';
import { MAX_REPLAYED } from '../../queues/replay/replays.ts';
import { DEFAULT_CAP } from '../../queues/selection.ts';
import { factsOf } from '../../queues/sending/destination.ts';
import type { Replay } from '../../store/replays.ts';
import { needs } from '../access/rules.ts';
import { walksOf } from '../budgets.ts';
import { builder, describedEnum } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { MessageFilterInputType } from '../messages/filter.ts';
import { ACCEPTED_HAZARDS, mutation } from '../mutation.ts';
import { findable, Node } from '../node.ts';
import { oncePerRequest } from '../once.ts';
import { TapType } from '../taps/tap.ts';
import { destinationInput, SENDING_NODE } from './send.ts';

const ReplayState = describedEnum('ReplayState', 'How far a replay is.', {
  RUNNING: 'It is sending, or waits for a gateway to resume it.',
  SUCCEEDED: 'The broker accepted all `total` messages.',
  CANCELLED: 'It was cancelled. All through `cursor` was sent, and nothing after it unless `detail` says so.',
  FAILED: 'It ended short of `total`; `detail` says why.',
  INTERRUPTED:
    'Its gateway stopped or was lost, and it could not be resumed; `detail` says what may have been sent after `cursor`.',
});

const tapOf = oncePerRequest((id: string, { owned }) => owned.find(id));
const replaysOf = oncePerRequest((tapId: string, { replays }) => replays.list({ tapId }));

const ReplayType = builder.objectRef<Replay>('Replay').implement({
  interfaces: [Node],
  description: 'Captured messages being sent again.',
  fields: (t) => ({
    id: t.exposeID('id', { description: `Each of its messages has this in the header \`${REPLAY_HEADERS.replay}\`.` }),
    tap: t.field({
      type: TapType,
      nullable: true,
      description: 'The tap whose messages it sends; null if that was deleted just now.',
      resolve: async ({ tapId }, _args, context, info) => {
        const tap = await tapOf(tapId, context, info);
        return tap?.kind === 'TAP' ? tap : null;
      },
    }),
    state: t.expose('state', { type: ReplayState, description: 'How far it is.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'Why it ended short, and what is in doubt.' }),
    cancelRequested: t.exposeBoolean('isCancelling', { description: 'Whether it was cancelled while it ran.' }),
    total: t.exposeInt('total', { description: 'How many messages it is to send.' }),
    sent: t.exposeInt('sent', { description: 'How many the broker has accepted.' }),
    possibleDuplicates: t.exposeInt('possibleDuplicates', {
      description:
        'How many it may have sent twice, because a gateway was lost or the replay that it continues was broken off: one burst at most each time.',
    }),
    skipped: t.exposeInt('skipped', { description: 'How many of its range it leaves out.' }),
    cursor: t.exposeString('cursor', { description: 'It has sent all up to here. To go on, pass it as `after`.' }),
    through: t.exposeString('through', { description: 'The end of its range.' }),
    remainder: t.field({
      type: 'JSON',
      nullable: true,
      description:
        'The input of `replayMessages` that sends all after `cursor`. If some of that may have arrived, the hazard `DELIVERED_AGAIN` has to be accepted. Null while it runs, if nothing is left, once another replay has gone on from there, or if an older release started it.',
      resolve: async (replay, _args, context, info) => {
        const tap = await tapOf(replay.tapId, context, info);
        return tap && remainderOf(replay, tap.name, await replaysOf(tap.id, context, info));
      },
    }),
    perSecond: t.exposeFloat('perSecond', { description: 'The most messages that it sends in a second.' }),
    broker: t.exposeString('broker', { description: 'The broker that it sends to.' }),
    node: t.exposeString('node', { description: 'The node that it sends through.' }),
    address: t.string({
      description: 'The address or exchange.',
      resolve: ({ destination }) => factsOf(destination).name,
    }),
    vhost: t.string({
      nullable: true,
      description: "The exchange's vhost.",
      resolve: ({ destination }) => factsOf(destination).vhost,
    }),
    routingKey: t.string({
      nullable: true,
      description: 'The key that all its messages get, if they do not keep their own.',
      resolve: ({ destination }) => factsOf(destination).routingKey,
    }),
    startedAt: t.expose('startedAt', { type: 'DateTime', description: 'When it started.' }),
    startedBy: t.exposeString('startedBy', { description: 'Who started it.' }),
    finishedAt: t.expose('finishedAt', { type: 'DateTime', nullable: true, description: 'When its end was recorded.' }),
  }),
});

mutation('replayMessages', {
  role: 'operator',
  description:
    'Starts sending stored messages again, marked as replays. A copy that is cut, masked or damaged is never sent. A tap takes one replay at a time; `plan` gives the count first.',
  argument: 'The replay.',
  input: {
    description: "Which of a tap's stored messages to send again, where to, and how fast.",
    fields: (t) => ({
      tap: t.string({ required: true, description: "The tap's name." }),
      from: t.string({
        description: 'Starts with the message that has this cursor. Without it or `after`, the oldest.',
      }),
      after: t.string({ description: 'Starts after this cursor.' }),
      through: t.string({ description: 'Ends with the message that has this cursor; unless given, the newest now.' }),
      filter: t.field({ type: MessageFilterInputType, description: 'Only the messages that match.' }),
      broker: t.string({ description: "The tap's own unless given, and of the same kind." }),
      node: t.string({ description: SENDING_NODE }),
      to: t.field({ type: destinationInput.type, description: 'The tapped address or exchange unless given.' }),
      perSecond: t.float({
        description: `At most: from ${RATES.least} to ${RATES.most}, and ${RATES.usual} unless given.`,
      }),
      maxMessages: t.int({
        description: `The cap: ${DEFAULT_CAP} unless given, ${MAX_REPLAYED} at most. If more match, nothing is sent.`,
      }),
      includeReplays: t.boolean({ description: 'Also sends the captured copies of earlier replays.' }),
      acceptHazards: guardFields(t).acceptHazards,
    }),
  },
  run: async (input, { taps, replays, principal }) =>
    replays.start(await taps.require(input.tap, 'tap'), input, principal),
  plan: async (input, context, info) => {
    walksOf(context, info).spend();
    return context.replays.plan(await context.taps.require(input.tap, 'tap'), input);
  },
  success: {
    description: 'The replay has started. Only its `state` tells how it ends.',
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({ replay: t.expose('replay', { type: ReplayType, description: 'The replay.' }) }),
  },
});

mutation('cancelReplay', {
  role: 'operator',
  description: 'Stops a replay, on whichever gateway it runs. What was sent stays sent.',
  argument: 'Which replay.',
  input: {
    description: 'Which replay to stop.',
    fields: (t) => ({ id: t.id({ required: true, description: "The replay's id." }) }),
  },
  run: async ({ id }, { replays }) => ({ replay: await replays.cancel(id) }),
  success: {
    description: 'The replay had ended, or ends after one more burst at most.',
    fields: (t) => ({ replay: t.expose('replay', { type: ReplayType, description: 'The replay.' }) }),
  },
});

builder.queryFields((t) => ({
  replay: t.field({
    ...needs('operator', 'One replay, or null if none has the id.'),
    type: ReplayType,
    nullable: true,
    args: { id: t.arg.id({ required: true, description: "The replay's id." }) },
    resolve: (_root, { id }, { replays }) => replays.find(id),
  }),
  replays: t.field({
    ...needs('operator', 'The last 100 replays that match, newest first. A tap keeps its last 100.'),
    type: [ReplayType],
    args: {
      tap: t.arg.string({ description: 'Only those of the tap with this name.' }),
      states: t.arg({ type: [ReplayState], description: 'Only those in one of these states.' }),
    },
    resolve: async (_root, { tap, states }, { taps, replays }) => {
      const tapId = typeof tap === 'string' ? (await taps.require(tap, 'tap')).id : undefined;
      return replays.list({ tapId, states: states ?? undefined });
    },
  }),
}));

findable(ReplayType.name, { rule: 'replay', isPlain: true, find: ([id = ''], { replays }) => replays.find(id) });
