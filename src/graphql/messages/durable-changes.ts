import type { Subscription } from '../../store/subscriptions/subscription.ts';
import { builder, type InputFields } from '../builder.ts';
import { mutation, type Success } from '../mutation.ts';
import { Acknowledgement, DurableSubscription, PRINCIPAL } from './durable.ts';
import { MessageFilterInputType } from './filter.ts';
import { StreamStart } from './stream.ts';

function nameFields(t: InputFields) {
  return {
    tap: t.string({ required: true, description: "The tap's name." }),
    name: t.string({ required: true, description: "The subscription's name." }),
  };
}

function ownedFields(t: InputFields) {
  return { ...nameFields(t), principal: t.string({ description: PRINCIPAL }) };
}

function subscriptionSuccess(description: string): Success<Subscription> {
  return {
    description,
    fields: (t) => ({
      subscription: t.field({
        type: DurableSubscription,
        description: 'The subscription.',
        resolve: (result) => result,
      }),
    }),
  };
}

mutation('acknowledge', {
  role: 'reader',
  description: "Moves the caller's durable subscription forward to a cursor. An older cursor changes nothing.",
  argument: 'How far.',
  input: {
    description: "How far the caller's durable subscription is done.",
    fields: (t) => ({
      ...nameFields(t),
      through: t.string({
        required: true,
        description: "A batch's, message's or gap's cursor. All up to it is acknowledged.",
      }),
    }),
  },
  run: async (input, { taps, durables, principal }) =>
    durables.acknowledge(await taps.require(input.tap, 'tap'), input.name, input.through, principal),
  success: subscriptionSuccess('The position is stored.'),
  recorded: false,
});

mutation('installDurableSubscription', {
  role: 'reader',
  description: 'Makes a durable subscription ahead of its reader, or sets the limits of one. Its position stays.',
  argument: 'The subscription.',
  input: {
    description: 'A durable subscription. A limit that is left out goes back to its default.',
    fields: (t) => ({
      ...ownedFields(t),
      start: t.field({ type: StreamStart, description: 'Where a new one starts; `NOW` unless given.' }),
      filter: t.field({
        type: MessageFilterInputType,
        description: "A new one's filter. Later it must be the same, or be left out.",
      }),
      acknowledgement: t.field({ type: Acknowledgement, description: '`MANUAL` unless given.' }),
      maxUnacknowledged: t.int({ description: 'From 1 to 1,000,000; 10,000 unless given.' }),
      inactiveTimeout: t.field({ type: 'Duration', description: 'From a second to 3,650 days; 7 days unless given.' }),
    }),
  },
  run: async (input, { taps, durables, principal }) =>
    durables.install(await taps.require(input.tap, 'tap'), input, principal),
  success: subscriptionSuccess('It keeps its backlog from now on.'),
});

const SeekTarget = builder.inputType('SeekTarget', {
  description: 'A place in a tap.',
  isOneOf: true,
  fields: (t) => ({
    cursor: t.string({ description: 'Just after this cursor.' }),
    time: t.field({
      type: 'DateTime',
      description: 'Just before the first kept entry that was captured at or after this time.',
    }),
    start: t.field({ type: StreamStart, description: 'At either end.' }),
  }),
});

mutation('seekDurableSubscription', {
  role: 'reader',
  description: 'Moves a durable subscription either way. It is refused while a reader is attached.',
  argument: 'Which, and where to.',
  input: {
    description: 'Where a durable subscription is to go on from.',
    fields: (t) => ({
      ...ownedFields(t),
      to: t.field({ type: SeekTarget, required: true, description: 'The new position.' }),
    }),
  },
  run: async (input, { taps, durables, principal }) =>
    durables.seek(await taps.require(input.tap, 'tap'), input, input.to, principal),
  success: subscriptionSuccess('The next reader starts at the new position.'),
});

mutation('removeDurableSubscription', {
  role: 'reader',
  description: 'Removes a durable subscription. Unless forced, it is refused while a reader is attached.',
  argument: 'Which.',
  input: {
    description: 'Which durable subscription to remove.',
    fields: (t) => ({
      ...ownedFields(t),
      force: t.boolean({ description: 'Also ends an attached reader, with `NOT_FOUND`.' }),
    }),
  },
  run: async (input, { taps, durables, principal }) =>
    durables.remove(await taps.require(input.tap, 'tap'), input, input.force ?? false, principal),
  success: subscriptionSuccess('It is gone; this is how it last was.'),
});

mutation('reassignDurableSubscription', {
  role: 'admin',
  description:
    'Gives a durable subscription to another principal, as after a token was renamed. It is refused while a reader is attached.',
  argument: 'Which, and to whom.',
  input: {
    description: 'Which durable subscription goes to whom.',
    fields: (t) => ({
      ...ownedFields(t),
      to: t.string({ required: true, description: 'Its new principal, such as `token:billing`.' }),
    }),
  },
  run: async (input, { taps, durables, principal }) =>
    durables.reassign(await taps.require(input.tap, 'tap'), input, input.to, principal),
  success: subscriptionSuccess('It has its new principal, and its backlog.'),
});
