import { filterFrom } from '../../message/filter/filter.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import { eraOf } from '../../store/log/forks.ts';
import { type Batch, splitBatch } from '../../stream/batch.ts';
import { needs } from '../access/rules.ts';
import { builder, describedEnum } from '../builder.ts';
import { TapType } from '../taps/tap.ts';
import { MessageFilterInputType } from './filter.ts';
import { GapType } from './gap.ts';
import { CapturedMessage } from './message.ts';

export const StreamStart = describedEnum('StreamStart', 'Where a stream without a cursor starts.', {
  NOW: 'After the newest stored entry.',
  OLDEST: 'At the oldest entry that retention has kept.',
});

export const CaptureBatch = builder.objectRef<Batch>('CaptureBatch').implement({
  description: 'All that lies between two cursors: at most 500 entries and about 1 MiB. Its gaps precede its messages.',
  extensions: { splitEvent: splitBatch },
  fields: (t) => ({
    previousCursor: t.string({
      description: "Where the batch starts. If it differs from the last batch's `cursor`, the client has missed some.",
      resolve: ({ tap, from }) => encodeCursor(tap, from),
    }),
    cursor: t.string({
      description: 'Where the batch ends. Pass it as `after` to go on from here.',
      resolve: ({ tap, to }) => encodeCursor(tap, to),
    }),
    unsearched: t.exposeInt('unsearched', {
      description: 'How many messages the filter passed over without knowing, as when a body could not be decoded.',
    }),
    gaps: t.field({
      type: [GapType],
      description: 'What is missing.',
      resolve: ({ tap, gaps }) => gaps.map((gap) => ({ ...gap, tap })),
    }),
    messages: t.field({
      type: [CapturedMessage],
      description: 'The messages, in the order stored.',
      resolve: ({ tap, messages }) =>
        messages.map(({ envelope, body, position, capturedAt, node }) => ({
          envelope,
          body,
          position,
          capturedAt,
          node,
          tap,
        })),
    }),
  }),
});

/** For one filter and one spec, a stretch of a log always has the same messages. A retention gap is made for its reader. */
function eventKey({ tap, from, to, gaps, messages, unsearched, ...unkeyed }: Batch): string | null {
  // A member that is added to `Batch` does not compile until it is in the key.
  unkeyed satisfies Record<string, never>;
  if (gaps.length > 0) return null;
  return `${tap.id} ${tap.generation} ${eraOf(tap)} ${from.sequence} ${from.messages} ${to.sequence} ${to.messages} ${messages.length} ${unsearched}`;
}

builder.subscriptionField('capturedMessages', (t) =>
  t.field({
    ...needs(
      'reader',
      "A tap's messages and gaps. It opens with a batch at once, empty if need be, and ends once the tap is removed and all is read.",
      { eventKey, eventId: ({ tap, to }: Batch) => encodeCursor(tap, to) },
    ),
    type: CaptureBatch,
    args: {
      tap: t.arg.string({ required: true, description: "The tap's name." }),
      after: t.arg.string({ description: 'A cursor of this tap. It wins over `start`.' }),
      start: t.arg({ type: StreamStart, defaultValue: 'NOW', description: 'Where to start without a cursor.' }),
      filter: t.arg({
        type: MessageFilterInputType,
        description: 'Only these messages. Gaps still come, and the cursor still moves.',
      }),
    },
    subscribe: async (_root, { tap, after, start, filter }, { taps, feed, resumeAfter }) =>
      feed.open(await taps.require(tap, 'tap'), resumeAfter ?? after ?? null, start ?? 'NOW', filterFrom(filter)),
    resolve: (batch: Batch) => batch,
  }),
);

builder.objectField(TapType, 'readers', (t) =>
  t.int({
    description:
      'How many streams are open on it, durable or not, on the gateway that answers. Others are not counted.',
    resolve: (tap, _args, { feed }) => feed.readers(tap),
  }),
);
