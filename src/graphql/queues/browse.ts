import { pageSize } from '../../model/paging.ts';
import type { BrowsedPage } from '../../queues/queues.ts';
import { needs } from '../access/rules.ts';
import { walksOf } from '../budgets.ts';
import { builder } from '../builder.ts';
import { mutation } from '../mutation.ts';
import { HOW_MANY, pageOfNodes, type UncountedPage, uncountedConnectionOf } from '../paging/paging.ts';
import { QUEUE_ARGUMENTS, queueFields } from './changes.ts';
import { QueuedMessageType } from './queued-message.ts';

type Browsed = BrowsedPage['messages'][number];

const Connection = uncountedConnectionOf<Browsed, UncountedPage<Browsed> & { node: string }>(
  QueuedMessageType as never,
  'QueuedMessageConnection',
  'Messages that wait in a queue, in its order.',
);
builder.objectField(Connection, 'node', (t) => t.exposeString('node', { description: 'The node that has them.' }));

builder.queryField('browseQueue', (t) =>
  t.field({
    ...needs(
      'operator',
      'The messages that wait in an Artemis queue, which stay as they are. No mask applies, and bodies are cut at `capture.maxBodyBytes`. Those in delivery, and scheduled ones, do not show. Null only with an error.',
    ),
    type: Connection,
    nullable: true,
    args: {
      broker: t.arg.string({ required: true, description: QUEUE_ARGUMENTS.broker }),
      queue: t.arg.string({ required: true, description: QUEUE_ARGUMENTS.queue }),
      node: t.arg.string({ description: QUEUE_ARGUMENTS.node }),
      filter: t.arg.string({ description: QUEUE_ARGUMENTS.filter }),
      first: t.arg.int({ description: HOW_MANY }),
      after: t.arg.string({ description: "The last page's `endCursor`. It holds while no message before it leaves." }),
    },
    resolve: async (_root, args, context, info) => {
      walksOf(context, info).spend();
      const { node, messages, hasMore } = await context.queues.browse(
        args,
        pageSize(args.first, 'first'),
        context.principal,
      );
      const pageInfo = { hasNextPage: hasMore, hasPreviousPage: Boolean(args.after) };
      return { ...pageOfNodes(messages, ({ cursor }) => cursor, pageInfo), node };
    },
  }),
);

mutation('peekQueue', {
  role: 'operator',
  description:
    "Shows a queue's first messages, and loses none. On RabbitMQ that takes them and gives them back, so `acceptHazards` needs `MARKS_REDELIVERED`. No mask applies.",
  argument: 'Which queue.',
  input: {
    description: 'Which queue to look at.',
    fields: (t) => ({ ...queueFields(t), first: t.int({ description: HOW_MANY }) }),
  },
  run: (input, { queues, principal }) => queues.peek(input, pageSize(input.first, 'first'), principal),
  success: {
    description: 'The first messages of the queue, which still has them.',
    hazards: 'The hazards that were accepted.',
    fields: (t) => ({
      messages: t.expose('messages', {
        type: [QueuedMessageType],
        description: 'In the order of the queue. On RabbitMQ, fewer than `first` once their bodies pass 16 MiB.',
      }),
      hasMore: t.exposeBoolean('hasMore', { description: 'Whether more wait behind them.' }),
    }),
  },
});
