import { type Preview, previewerOf } from '../../message/preview.ts';
import { positionOf } from '../../store/log/cursor.ts';
import { openToNarrowed } from '../access/narrowing.ts';
import { needs } from '../access/rules.ts';
import { requestBudget } from '../budgets.ts';
import { builder } from '../builder.ts';
import { Body, propertyFields, type TappedMessage } from '../messages/message.ts';
import { DecodingInput, TapIdsInput } from './decoding.ts';
import { MaskInput } from './mask.ts';

/** Each may parse a schema of its own. */
const MAX_PREVIEWS = 20;
const previewsOf = requestBudget(MAX_PREVIEWS, `A request may preview ${MAX_PREVIEWS} messages at most.`);

const PreviewType = builder.objectRef<Preview & TappedMessage>('MessagePreview').implement({
  description: 'A stored message, as it would be under other settings of its tap.',
  fields: (t) => ({
    ...propertyFields(t as never),
    body: t.field({
      type: Body,
      description: 'The body.',
      resolve: ({ decode, ...message }) => {
        const { decode: _present, ...spec } = message.tap.spec;
        return { ...message, tap: { ...message.tap, spec: { ...spec, ...(decode && { decode }) } } };
      },
    }),
    ids: t.exposeStringList('ids', { description: 'What would identify it, beside its message and correlation ids.' }),
    unmatched: t.exposeStringList('unmatched', {
      description:
        "The mask's headers and paths that find nothing in it, in words. A path is left out if the body is withheld, or the present mask hides its place.",
    }),
  }),
});

builder.queryField('previewMessage', (t) =>
  t.field({
    ...needs(
      'operator',
      "Tries a mask, a decoding and ids on a stored message, and changes nothing. The tap's present mask is applied first, so what that hides stays hidden. Null if no stored message has the cursor.",
    ),
    type: PreviewType,
    nullable: true,
    args: {
      tap: t.arg.string({ required: true, description: "The tap's name." }),
      cursor: t.arg.string({ required: true, description: "The message's cursor." }),
      mask: t.arg({ type: MaskInput, description: 'As in `installTap`.' }),
      decode: t.arg({ type: DecodingInput, description: "As in `installTap`: the tap's own is not filled in." }),
      ids: t.arg({ type: TapIdsInput, description: 'As in `installTap`.' }),
    },
    resolve: async (_root, args, context, info) => {
      previewsOf(context, info).spend();
      const tap = await context.taps.require(args.tap, 'tap');
      const preview = previewerOf(tap.spec, args);
      const extent = await context.feed.extent(tap);
      const position = extent && positionOf(tap, extent, args.cursor, 'cursor');
      const stored = position && (await context.history.message(tap, position.sequence));
      return stored && { ...stored, ...preview(stored), tap };
    },
  }),
);

openToNarrowed({ Query: 'previewMessage' });
