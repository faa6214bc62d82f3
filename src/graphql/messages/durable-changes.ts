import type { Tap } from '../../model/resource.ts';
import type { Subscription } from '../../store/subscriptions/subscription.ts';
import { needs } from '../access/rules.ts';
import { builder, type Types } from '../builder.ts';
import type { Context } from '../context.ts';
import { orFailure, resultOf } from '../failure.ts';
import { Acknowledgement, DurableSubscription, PRINCIPAL } from './durable.ts';
import { MessageFilterInputType } from './filter.ts';
import { StreamStart } from './stream.ts';

type Fields = PothosSchemaTypes.InputFieldBuilder<Types, 'InputObject'>;

function nameFields(t: Fields) {
  return {
    tap: t.string({ required: true, description: "The tap's name." }),
    name: t.string({ required: true, description: "The subscription's name." }),
  };
}

function ownedFields(t: Fields) {
  return { ...nameFields(t), principal: t.string({ description: PRINCIPAL }) };
}

const AcknowledgeInput = builder.inputType('AcknowledgeInput', {
  description: "How far the caller's durable subscription is done.",
  fields: (t) => ({
    ...nameFields(t),
    through: t.string({
      required: true,
      description: "A batch's, message's or gap's cursor. All up to it is acknowledged.",
    }),
  }),
});

const InstallInput = builder.inputType('InstallDurableSubscriptionInput', {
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

const SeekInput = builder.inputType('SeekDurableSubscriptionInput', {
  description: 'Where a durable subscription is to go on from.',
  fields: (t) => ({
    ...ownedFields(t),
    to: t.field({ type: SeekTarget, required: true, description: 'The new position.' }),
  }),
});

const RemoveInput = builder.inputType('RemoveDurableSubscriptionInput', {
  description: 'Which durable subscription to remove.',
  fields: (t) => ({
    ...ownedFields(t),
    force: t.boolean({ description: 'Also ends an attached reader, with `NOT_FOUND`.' }),
  }),
});

const ReassignInput = builder.inputType('ReassignDurableSubscriptionInput', {
  description: 'Which durable subscription goes to whom.',
  fields: (t) => ({
    ...ownedFields(t),
    to: t.string({ required: true, description: 'Its new principal, such as `token:billing`.' }),
  }),
});

function resultNamed(name: string, description: string) {
  const success = builder.objectRef<{ subscription: Subscription }>(`${name}Success`).implement({
    description,
    fields: (t) => ({
      subscription: t.expose('subscription', { type: DurableSubscription, description: 'The subscription.' }),
    }),
  });
  return resultOf(`${name}Result`, success);
}

const AcknowledgeResult = resultNamed('Acknowledge', 'The position is stored.');
const InstallResult = resultNamed('InstallDurableSubscription', 'It keeps its backlog from now on.');
const SeekResult = resultNamed('SeekDurableSubscription', 'The next reader starts at the new position.');
const RemoveResult = resultNamed('RemoveDurableSubscription', 'It is gone; this is how it last was.');
const ReassignResult = resultNamed('ReassignDurableSubscription', 'It has its new principal, and its backlog.');

function onTap(name: string, { taps }: Context, work: (tap: Tap) => Promise<Subscription>) {
  return orFailure(async () => ({ subscription: await work(await taps.require(name, 'tap')) }));
}

builder.mutationFields((t) => ({
  acknowledge: t.field({
    ...needs('reader', "Moves the caller's durable subscription forward to a cursor. An older cursor changes nothing."),
    type: AcknowledgeResult,
    args: { input: t.arg({ type: AcknowledgeInput, required: true, description: 'How far.' }) },
    resolve: (_root, { input }, context) =>
      onTap(input.tap, context, (tap) =>
        context.durables.acknowledge(tap, input.name, input.through, context.principal),
      ),
  }),
  installDurableSubscription: t.field({
    ...needs(
      'reader',
      'Makes a durable subscription ahead of its reader, or sets the limits of one. Its position stays.',
    ),
    type: InstallResult,
    args: { input: t.arg({ type: InstallInput, required: true, description: 'The subscription.' }) },
    resolve: (_root, { input }, context) =>
      onTap(input.tap, context, (tap) => context.durables.install(tap, input, context.principal)),
  }),
  seekDurableSubscription: t.field({
    ...needs('reader', 'Moves a durable subscription either way. It is refused while a reader is attached.'),
    type: SeekResult,
    args: { input: t.arg({ type: SeekInput, required: true, description: 'Which, and where to.' }) },
    resolve: (_root, { input }, context) =>
      onTap(input.tap, context, (tap) => context.durables.seek(tap, input, input.to, context.principal)),
  }),
  removeDurableSubscription: t.field({
    ...needs('reader', 'Removes a durable subscription. Unless forced, it is refused while a reader is attached.'),
    type: RemoveResult,
    args: { input: t.arg({ type: RemoveInput, required: true, description: 'Which.' }) },
    resolve: (_root, { input }, context) =>
      onTap(input.tap, context, (tap) => context.durables.remove(tap, input, input.force ?? false, context.principal)),
  }),
  reassignDurableSubscription: t.field({
    ...needs(
      'admin',
      'Gives a durable subscription to another principal, as after a token was renamed. It is refused while a reader is attached.',
    ),
    type: ReassignResult,
    args: { input: t.arg({ type: ReassignInput, required: true, description: 'Which, and to whom.' }) },
    resolve: (_root, { input }, context) =>
      onTap(input.tap, context, (tap) => context.durables.reassign(tap, input, input.to, context.principal)),
  }),
}));
