import type { FieldMap, ObjectFieldBuilder } from '@pothos/core';
import { type Coverage, unreadOf } from '../../queues/reading/look.ts';
import { type LookBatch, STALL_MS } from '../../queues/reading/looks.ts';
import { type Group, MAX_GROUPS } from '../../queues/reading/summary.ts';
import { MAX_IDS } from '../../queues/selection.ts';
import { needs } from '../access/rules.ts';
import { builder, type InputFields, type Types } from '../builder.ts';
import { MessageFilterInputType } from '../messages/filter.ts';
import { ACCEPTED_HAZARDS, mutation } from '../mutation.ts';
import { DecodingInput } from '../taps/decoding.ts';
import { queueFields } from './changes.ts';
import { QueuedMessageType } from './queued-message.ts';

export const LOOK =
  'It loses no message. On RabbitMQ it takes them and puts them back, which has to be accepted if the queue has consumers. No mask applies.';

export function lookFields(t: InputFields) {
  return {
    ...queueFields(t),
    ids: t.stringList({ description: `Only the messages with these as \`messageId\` or \`key\`; ${MAX_IDS} at most.` }),
    filter: t.field({
      type: MessageFilterInputType,
      description: "Only the messages that match. Its `where` also has `origin`, and `address` is the queue's name.",
    }),
    group: t.string({ description: 'Only the messages of the group with this `key`. Give the `by` that made it.' }),
    by: t.string({
      description:
        'What makes a group: a CEL expression over the names of `where`. Unless given, origin, reason and error.',
    }),
    decode: t.field({ type: DecodingInput, description: 'How to read bodies that declare nothing, as on a tap.' }),
  };
}

export function coverageFields(t: ObjectFieldBuilder<Types, Coverage>): FieldMap {
  return {
    total: t.exposeInt('total', { description: 'How many messages the queue held at the start.' }),
    matched: t.exposeInt('matched', { description: 'How many of those read match.' }),
    unsearched: t.exposeInt('unsearched', {
      description: 'How many the filter passed over without knowing, as when a body could not be decoded.',
    }),
    unread: t.int({
      description: 'How many have not been read. At the end, those were in delivery, scheduled or gone.',
      resolve: unreadOf,
    }),
  };
}

const GroupType = builder.objectRef<Group>('MessageGroup').implement({
  description: 'Waiting messages with one origin, reason and error, or with one value of `by`.',
  fields: (t) => ({
    key: t.exposeString('key', { description: 'What `group` knows it by, in this look and in later ones.' }),
    count: t.exposeInt('count', { description: 'How many.' }),
    value: t.exposeString('value', { nullable: true, description: 'The value of `by` as text; null if they lack it.' }),
    address: t.exposeString('address', { nullable: true, description: 'Their `origin.address`; null with `by`.' }),
    queue: t.exposeString('queue', { nullable: true, description: 'Their `origin.queue`; null with `by`.' }),
    reason: t.exposeString('reason', { nullable: true, description: 'Their `origin.reason`; null with `by`.' }),
    error: t.exposeString('error', {
      nullable: true,
      description:
        'Their `origin.error`; null with `by`. If they differ in UUIDs or long numbers, `…` stands for those.',
    }),
    oldestAt: t.expose('oldestAt', {
      type: 'DateTime',
      nullable: true,
      description: "The earliest of their times. A message's time is its `origin.at`, or else its `sentAt`.",
    }),
    newestAt: t.expose('newestAt', { type: 'DateTime', nullable: true, description: 'The latest of their times.' }),
    sample: t.expose('sample', {
      type: QueuedMessageType,
      description: 'The first. Past 4 MiB in all, bodies are cut.',
    }),
  }),
});

export function groupFields(
  t: ObjectFieldBuilder<Types, { groups: Group[]; ungrouped: number; node: string }>,
): FieldMap {
  return {
    groups: t.expose('groups', { type: [GroupType], description: `The largest first; ${MAX_GROUPS} at most.` }),
    ungrouped: t.exposeInt('ungrouped', {
      description: 'How many are in no group, since there were too many groups, or `by` could not be decided.',
    }),
    node: t.exposeString('node', { description: 'The node that has them.' }),
  };
}

mutation('summariseQueue', {
  role: 'operator',
  description: `Reads a queue to its end, and counts its messages in groups. ${LOOK} \`plan\` says what any look does.`,
  argument: 'Which messages.',
  input: {
    description: 'Which messages to count, and by what.',
    fields: lookFields,
  },
  run: (input, { looks, principal }) => looks.summarise(input, principal),
  plan: (input, { looks }) => looks.plan(input),
  success: {
    description: 'What the queue holds, and still does.',
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({ ...coverageFields(t as never), ...groupFields(t as never) }),
  },
});

const BatchType = builder.objectRef<LookBatch>('QueueBatch').implement({
  description: 'Up to about 1 MiB of waiting messages, and the counts so far.',
  fields: (t) => ({
    messages: t.expose('messages', { type: [QueuedMessageType], description: 'Those that match, whole.' }),
    isLast: t.exposeBoolean('isLast', { description: 'Whether the queue has been read to its end.' }),
    ...coverageFields(t as never),
  }),
});

const QueueMessagesInput = builder.inputType('QueueMessagesInput', {
  description: 'Which waiting messages to read.',
  fields: (t) => ({
    ...lookFields(t),
    plan: t.id({
      description: 'Exactly those of a plan from `planQueueJob`, in place of `ids`, `filter` and `group`.',
    }),
  }),
});

builder.subscriptionField('queueMessages', (t) =>
  t.field({
    ...needs(
      'operator',
      `A queue's messages, to the end that it had at the start. ${LOOK} It fails if the client takes no batch for ${STALL_MS / 1000} seconds.`,
    ),
    type: BatchType,
    args: { input: t.arg({ type: QueueMessagesInput, required: true, description: 'Which messages.' }) },
    subscribe: (_root, { input }, { looks, principal }) => looks.stream(input, principal),
    resolve: (batch: LookBatch) => batch,
  }),
);
