import { MENDED_HEADER } from '../../model/replay.ts';
import { MAX_PLANNED } from '../../queues/jobs/plan.ts';
import { RATES } from '../../queues/pace.ts';
import { JOBS_KEPT, PLAN_MINUTES, type QueueJob } from '../../store/queue-jobs.ts';
import { needs } from '../access/rules.ts';
import { builder, describedEnum } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { ACCEPTED_HAZARDS, mutation } from '../mutation.ts';
import { findable, Node } from '../node.ts';
import { TallyType } from './changes.ts';
import { coverageFields, groupFields, LOOK, lookFields } from './looks.ts';
import { QueuedBodyType } from './queued-message.ts';

const Action = describedEnum('QueueAction', 'What a job does to waiting messages.', {
  RETRY: 'Sends each back to its original queue alone, with its id and routing key.',
  MOVE: 'Sends them to another queue, where they keep their origin.',
  DISCARD: 'Deletes them.',
});

const State = describedEnum('QueueJobState', 'How far a job is.', {
  RUNNING: 'It is working, or waits for its broker or for a gateway to resume it.',
  SUCCEEDED: 'All `total` messages have left the queue.',
  CANCELLED: 'It was cancelled. The rest are still in the queue.',
  FAILED: 'It ended short of `total`; `detail` says why.',
});

const JSON_VALUE = 'The value as JSON text, such as `"EUR"` with its quotes, or `12.50`.';

const BodyEdit = builder.inputType('BodyEdit', {
  description: 'A value to set in a body, which keeps its format, charset and compression.',
  fields: (t) => ({
    path: t.string({
      required: true,
      description: 'Such as `order.currency` or `items[*].sku`. Its last key may be new.',
    }),
    json: t.string({ required: true, description: JSON_VALUE }),
  }),
});

const HeaderEdit = builder.inputType('HeaderEdit', {
  description: 'A header to set. A number keeps the type that the header had.',
  fields: (t) => ({
    name: t.string({ required: true, description: "The header's name." }),
    json: t.string({ required: true, description: `${JSON_VALUE} \`null\` removes the header.` }),
  }),
});

const JobType = builder.objectRef<QueueJob>('QueueJob').implement({
  interfaces: [Node],
  description: 'Waiting messages being retried, moved or discarded.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'Opaque and unique.' }),
    plan: t.exposeID('planId', { description: 'The plan that it was started with. A plan starts one job at most.' }),
    action: t.expose('action', { type: Action, description: 'What it does.' }),
    state: t.expose('state', { type: State, description: 'How far it is.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'Why it ended short.' }),
    cancelRequested: t.exposeBoolean('isCancelling', { description: 'Whether it was cancelled while it ran.' }),
    total: t.exposeInt('total', { description: 'How many messages its plan counted.' }),
    done: t.int({ description: 'How many have left the queue.', resolve: ({ done, total }) => Math.min(done, total) }),
    left: t.exposeInt('left', { description: 'How many it has reached, and had to leave in the queue.' }),
    possibleDuplicates: t.exposeInt('possibleDuplicates', {
      description: 'At most how many messages now exist twice, because a gateway or the broker failed halfway.',
    }),
    perSecond: t.exposeFloat('perSecond', { nullable: true, description: 'Its rate; null if it has none.' }),
    broker: t.exposeString('broker', { description: "The broker's name." }),
    node: t.exposeString('node', { description: 'The node that it was planned on.' }),
    vhost: t.exposeString('vhost', { nullable: true, description: "The queue's vhost." }),
    queue: t.exposeString('queue', { description: 'The queue that the messages leave.' }),
    to: t.exposeString('to', { nullable: true, description: 'The queue that a move goes to.' }),
    startedAt: t.expose('startedAt', { type: 'DateTime', description: 'When it started.' }),
    startedBy: t.exposeString('startedBy', { description: 'Who started it.' }),
    finishedAt: t.expose('finishedAt', { type: 'DateTime', nullable: true, description: 'When its end was recorded.' }),
  }),
});

mutation('planQueueJob', {
  role: 'operator',
  description: `Reads a queue to its end, and notes which messages a job is to act on: ${MAX_PLANNED} at most. ${LOOK}`,
  argument: 'The job.',
  recorded: ['action', 'group', 'onlyWhole', 'set', 'setHeaders', 'path'],
  input: {
    description: 'What to do to which waiting messages.',
    fields: (t) => ({
      ...lookFields(t),
      action: t.field({ type: Action, required: true, description: 'What to do.' }),
      all: t.boolean({ description: 'True for every message that waits, in place of `ids`, `filter` and `group`.' }),
      first: t.int({ description: 'Takes at most so many of those, from the head.' }),
      to: t.string({ description: 'For a move, a queue on the same node or in the same vhost.' }),
      set: t.field({
        type: [BodyEdit],
        description: `Mends each body on its way. A mended message has a new id in the header \`${MENDED_HEADER}\`.`,
      }),
      setHeaders: t.field({ type: [HeaderEdit], description: 'Mends headers on the way.' }),
      onlyWhole: t.boolean({ description: 'Leaves out the messages that cannot be read whole, and so not be saved.' }),
    }),
  },
  run: (input, { queueJobs, principal }) => queueJobs.plan(input, principal),
  success: {
    description: 'What the job would do. Nothing is done yet.',
    hazards: 'What `startQueueJob` will meet.',
    fields: (t) => ({
      plan: t.exposeID('id', { description: `Pass it to \`startQueueJob\` within ${PLAN_MINUTES} minutes.` }),
      messages: t.expose('tally', { type: TallyType, description: 'What was chosen.' }),
      mendedBody: t.expose('mended', {
        type: QueuedBodyType,
        nullable: true,
        description: "The first message's body, as `set` makes it.",
      }),
      ...coverageFields(t as never),
      ...groupFields(t as never),
    }),
  },
});

mutation('startQueueJob', {
  role: 'operator',
  description: 'Starts acting on the messages of a plan, and on no other. A queue takes one job at a time.',
  argument: 'Which plan.',
  recorded: ['plan'],
  input: {
    description: 'Which plan to carry out, and how fast.',
    fields: (t) => ({
      plan: t.id({ required: true, description: 'From `planQueueJob`.' }),
      perSecond: t.float({
        description: `At most: from ${RATES.least} to ${RATES.most}. Unless given, there is no limit.`,
      }),
      acceptHazards: guardFields(t).acceptHazards,
    }),
  },
  run: (input, { queueJobs, principal }) => queueJobs.start(input, principal),
  success: {
    description: 'The job has started. Only its `state` tells how it ends.',
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({ job: t.expose('job', { type: JobType, description: 'The job.' }) }),
  },
});

mutation('cancelQueueJob', {
  role: 'operator',
  description: 'Stops a job, on whichever gateway it runs. What was done stays done.',
  argument: 'Which job.',
  input: {
    description: 'Which job to stop.',
    fields: (t) => ({ id: t.id({ required: true, description: "The job's id." }) }),
  },
  run: async ({ id }, { queueJobs }) => ({ job: await queueJobs.cancel(id) }),
  success: {
    description: 'The job had ended, or ends after one more burst at most.',
    fields: (t) => ({ job: t.expose('job', { type: JobType, description: 'The job.' }) }),
  },
});

builder.queryFields((t) => ({
  queueJob: t.field({
    ...needs('operator', 'One job, or null if none has the id.'),
    type: JobType,
    nullable: true,
    args: { id: t.arg.id({ required: true, description: "The job's id." }) },
    resolve: (_root, { id }, { queueJobs }) => queueJobs.find(id),
  }),
  queueJobs: t.field({
    ...needs('operator', `The last ${JOBS_KEPT} jobs on all queues, newest first.`),
    type: [JobType],
    args: {
      broker: t.arg.string({ description: 'Only those on this broker.' }),
      vhost: t.arg.string({ description: 'Only those in this vhost.' }),
      queue: t.arg.string({ description: 'Only those on a queue of this name.' }),
    },
    resolve: (_root, place, { queueJobs }) => queueJobs.all(place),
  }),
}));

builder.subscriptionField('queueJobChanged', (t) =>
  t.field({
    ...needs('operator', 'A job as it is now, and as it goes on. The stream ends when the job has.'),
    type: JobType,
    args: { id: t.arg.id({ required: true, description: "The job's id." }) },
    subscribe: (_root, { id }, { queueJobs }) => queueJobs.follow(id),
    resolve: (job: QueueJob) => job,
  }),
);

findable(JobType.name, { rule: 'queueJob', isPlain: true, find: ([id = ''], { queueJobs }) => queueJobs.find(id) });
