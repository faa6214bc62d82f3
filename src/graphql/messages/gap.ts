import { GAP_ACCURACIES, GAP_REASONS, type LoggedGap } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import { builder, describedEnum } from '../builder.ts';

const GapReason = describedEnum('GapReason', 'Why messages may be missing. More values may come.', GAP_REASONS);
const GapAccuracy = describedEnum('GapAccuracy', 'How far `missed` can be trusted.', GAP_ACCURACIES);

export const GapType = builder.objectRef<LoggedGap & { tap: Tap }>('Gap').implement({
  description: 'Messages that were, or may have been, sent and are not in the stream. It stands where it was found.',
  fields: (t) => ({
    cursor: t.string({
      description: 'The place just after this gap.',
      resolve: ({ tap, position }) => encodeCursor(tap, position),
    }),
    reason: t.expose('reason', { type: GapReason, description: 'Why.' }),
    missed: t.expose('missed', { type: 'BigInt', nullable: true, description: 'How many; null when unknown.' }),
    accuracy: t.expose('accuracy', { type: GapAccuracy, description: 'How far `missed` can be trusted.' }),
    from: t.expose('from', { type: 'DateTime', description: 'What is missing was sent at or after this time.' }),
    to: t.expose('to', { type: 'DateTime', description: 'What is missing was sent at or before this time.' }),
    node: t.exposeString('node', { nullable: true, description: 'The node; null for `RETENTION`.' }),
    detail: t.exposeString('detail', { description: 'The cause in words.' }),
  }),
});
