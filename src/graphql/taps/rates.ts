import { HOURS_KEPT_DAYS, SLOT_MS, SLOTS_KEPT_HOURS } from '../../model/rates.ts';
import { frameOf, MAX_BUCKETS, type RateBucket, type RateSeries, USUAL_BUCKETS } from '../../stream/rates.ts';
import { MAX_RETURNED, nullingBudget } from '../budgets.ts';
import { builder } from '../builder.ts';
import { TapType } from './tap.ts';

const RateBucketType = builder.objectRef<RateBucket>('RateBucket').implement({
  description:
    'What a tap stored during one step. Zero says that nothing was stored, not that nothing was sent: it is also what a time shows in which Tapline was not capturing. Copies that waited on the broker count when they are stored.',
  fields: (t) => ({
    from: t.expose('from', { type: 'DateTime', description: 'Its start, a multiple of the step since 1970 in UTC.' }),
    to: t.expose('to', { type: 'DateTime', description: "Its end, which is the next one's start." }),
    partial: t.exposeBoolean('isPartial', { description: 'Whether `to` is still to come.' }),
    messages: t.expose('messages', { type: 'BigInt', description: 'Messages stored.' }),
    bytes: t.expose('bytes', { type: 'BigInt', description: 'Their size as stored, bodies and headers.' }),
    messagesPerSecond: t.exposeFloat('messagesPerSecond', {
      description: '`messages` over the step or, if it is partial, over the time that has passed.',
    }),
    gaps: t.exposeInt('gaps', { description: 'Gaps found. What they cover may lie in earlier buckets.' }),
    missed: t.expose('missed', {
      type: 'BigInt',
      description: "The sum of those gaps' `missed`, exact or not. A gap of unknown size adds nothing.",
    }),
  }),
});

const TapRates = builder.objectRef<RateSeries>('TapRates').implement({
  description: "A tap's counts over time.",
  fields: (t) => ({
    step: t.expose('stepMs', { type: 'Duration', description: 'The length of each bucket.' }),
    buckets: t.expose('buckets', {
      type: [RateBucketType],
      description: `Each one that the range touches, oldest first, empty ones included. None lies in the future, or over ${HOURS_KEPT_DAYS} days back.`,
    }),
  }),
});

/** A page of taps would otherwise multiply the limit on one series. */
const bucketsOf = nullingBudget(MAX_RETURNED, `asks for more than ${MAX_RETURNED} buckets of rates`);

builder.objectField(TapType, 'rates', (t) =>
  t.field({
    type: TapRates,
    nullable: true,
    description: `Counts and rates by capture time, in ${MAX_BUCKETS} buckets at most. They outlast the messages. Null, with an error, if the range is refused.`,
    args: {
      from: t.arg({ type: 'DateTime', description: 'The start of the range.' }),
      to: t.arg({ type: 'DateTime', description: 'Its end, itself not included; now unless given.' }),
      last: t.arg({ type: 'Duration', description: 'Its length, in place of `from`; an hour unless given.' }),
      step: t.arg({
        type: 'Duration',
        description: `A multiple of ${SLOT_MS / 1000} seconds, or of an hour if the range starts over ${SLOTS_KEPT_HOURS} hours ago. Unless given, a round one that makes up to about ${USUAL_BUCKETS} buckets.`,
      }),
    },
    resolve: async ({ id }, request, context, info) => {
      const frame = frameOf(request, Date.now());
      const buckets = bucketsOf(context, info);
      if (buckets.left < 0) return null;
      buckets.spend(frame.count);
      return context.rates.series(id, frame);
    },
  }),
);
