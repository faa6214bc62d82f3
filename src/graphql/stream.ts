import type { Batch } from '../capture/feed.ts';
import { encodeCursor } from '../model/cursor.ts';
import { builder, describedEnum } from './builder.ts';
import { GapType } from './gap.ts';
import { CapturedMessage } from './message.ts';
import { needs } from './rules.ts';

const StreamStart = describedEnum('StreamStart', 'Where a stream without a cursor starts.', {
  NOW: 'After the newest stored entry.',
  OLDEST: 'At the oldest entry that retention has kept.',
});

const CaptureBatch = builder.objectRef<Batch>('CaptureBatch').implement({
  description: 'All that lies between two cursors: at most 500 entries and about 1 MiB. Its gaps precede its messages.',
  fields: (t) => ({
    previousCursor: t.string({
      description: "Where the batch starts. If it differs from the last batch's `cursor`, the client has missed some.",
      resolve: ({ tap, from }) => encodeCursor(tap.id, from),
    }),
    cursor: t.string({
      description: 'Where the batch ends. Pass it as `after` to go on from here.',
      resolve: ({ tap, to }) => encodeCursor(tap.id, to),
    }),
    gaps: t.field({
      type: [GapType],
      description: 'What is missing.',
      resolve: ({ tap, gaps }) => gaps.map((gap) => ({ ...gap, tap })),
    }),
    messages: t.field({
      type: [CapturedMessage],
      description: 'The messages, in the order stored.',
      resolve: ({ tap, messages }) => messages.map((message) => ({ ...message, tap })),
    }),
  }),
});

builder.subscriptionField('capturedMessages', (t) =>
  t.field({
    ...needs(
      'reader',
      "A tap's messages and gaps. It opens with a batch at once, empty if need be, and ends once the tap is removed and all is read.",
    ),
    type: CaptureBatch,
    args: {
      tap: t.arg.string({ required: true, description: "The tap's name." }),
      after: t.arg.string({ description: 'A cursor of this tap. It wins over `start`.' }),
      start: t.arg({ type: StreamStart, defaultValue: 'NOW', description: 'Where to start without a cursor.' }),
    },
    subscribe: async (_root, { tap, after, start }, { taps, feed }) =>
      feed.open(await taps.require(tap, 'tap'), after ?? null, start ?? 'NOW'),
    resolve: (batch: Batch) => batch,
  }),
);
