import type { BulkAction, MessageTally } from '../../port/queues.ts';
import type { BulkInput } from '../../queues/queues.ts';
import { DEFAULT_CAP, MAX_IDS } from '../../queues/selection.ts';
import { walksOf } from '../budgets.ts';
import { builder, type InputFields } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { ACCEPTED_HAZARDS, mutation } from '../mutation.ts';

export const QUEUE_ARGUMENTS = {
  broker: "The broker's name.",
  queue: "The queue's whole name.",
  node: 'Needed if several nodes have a queue of this name, since each has its own messages.',
  filter: "On Artemis, only the messages that match this selector, such as `_AMQ_ORIG_QUEUE = 'orders'`.",
};

export function queueFields(t: InputFields) {
  return {
    broker: t.string({ required: true, description: QUEUE_ARGUMENTS.broker }),
    vhost: t.string({ description: "On RabbitMQ, the queue's vhost; `/` unless given." }),
    queue: t.string({ required: true, description: QUEUE_ARGUMENTS.queue }),
    node: t.string({ description: QUEUE_ARGUMENTS.node }),
    acceptHazards: guardFields(t).acceptHazards,
  };
}

function selectionFields(t: InputFields) {
  return {
    ...queueFields(t),
    messageIds: t.stringList({
      description: `On Artemis, only the messages with these \`brokerId\`s; ${MAX_IDS} at most.`,
    }),
    filter: t.string({ description: QUEUE_ARGUMENTS.filter }),
    all: t.boolean({ description: 'True for every message that waits, in place of `messageIds` and `filter`.' }),
    maxMessages: t.int({ description: `The cap, ${DEFAULT_CAP} unless given. If more match, nothing is done.` }),
    partial: t.boolean({ description: 'On Artemis: if more match than `maxMessages`, take the first so many.' }),
  };
}

const TargetType = builder.objectRef<MessageTally['targets'][number]>('MessageTarget').implement({
  description: 'Where some of the messages go.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'A queue; for a send or replay, an address or exchange.' }),
    count: t.exposeInt('count', { description: 'How many go there.' }),
  }),
});

export const TallyType = builder.objectRef<MessageTally>('MessageTally').implement({
  description: 'How many messages a change is about, as counted before it starts.',
  fields: (t) => ({
    count: t.exposeInt('count', { description: 'Those that it acts on; never more than `maxMessages`.' }),
    matched: t.exposeInt('matched', {
      nullable: true,
      description: 'All that match. Null if they are more than `maxMessages`, and counting them took too long.',
    }),
    skipped: t.exposeInt('skipped', { description: 'Those that it passes over; a hazard says why.' }),
    missingIds: t.exposeStringList('missingIds', { description: 'The `messageIds` that no waiting message has.' }),
    targets: t.expose('targets', { type: [TargetType], description: 'Where they go; empty for a purge.' }),
  }),
});

function bulkMutation(
  kind: BulkAction['kind'],
  description: string,
  input: { description: string; fields(t: InputFields): ReturnType<typeof selectionFields> },
): void {
  const actionOf = ({ to = '' }: BulkInput & { to?: string }): BulkAction =>
    kind === 'move' ? { kind, to } : { kind };
  mutation(`${kind}Messages`, {
    role: 'operator',
    description: `${description} \`plan\` gives the count first.`,
    argument: 'Which.',
    input,
    run: (input, { queues, principal }) => queues.carryOut(actionOf(input), input, principal),
    plan: (input, context, info) => {
      walksOf(context, info).spend();
      return context.queues.plan(actionOf(input), input);
    },
    success: {
      description: 'What was read back from the queue afterwards.',
      hazards: ACCEPTED_HAZARDS,
      fields: (t) => ({
        done: t.exposeInt('done', { description: 'How many messages the broker took off the queue.' }),
        left: t.exposeInt('left', {
          description: 'How many of those chosen are still in it. Any others went to a consumer or expired meanwhile.',
        }),
        messageCount: t.expose('messageCount', {
          type: 'BigInt',
          description: 'What the queue holds now; on RabbitMQ, without those in delivery.',
        }),
        messages: t.expose('tally', { type: TallyType, description: 'What was chosen.' }),
        node: t.exposeString('node', { description: 'On which node.' }),
      }),
    },
  });
}

bulkMutation(
  'retry',
  'On Artemis, sends a few dead letters back to their original queues. `planQueueJob` takes any number.',
  {
    description: 'Which dead letters to send back.',
    fields: selectionFields,
  },
);

bulkMutation('move', 'On Artemis, moves messages to another queue.', {
  description: 'Which messages to move, and where.',
  fields: (t) => ({
    ...selectionFields(t),
    to: t.string({ required: true, description: 'The name of a queue on the same node.' }),
  }),
});

bulkMutation('purge', 'Deletes waiting messages, once `acceptHazards` has `MESSAGES_LOST`.', {
  description: 'Which messages to delete.',
  fields: (t) => ({
    ...selectionFields(t),
    atOnce: t.boolean({
      description:
        "With `all`, and no `maxMessages`: the broker's own purge. It is quick, and also takes what arrives until it runs.",
    }),
  }),
});
