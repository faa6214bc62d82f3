import type { ArgBuilder } from '@pothos/core';
import { requireRole } from '../../access/roles.ts';
import { filterFrom } from '../../message/filter/filter.ts';
import type { Position } from '../../model/log.ts';
import { PAGING_DESCRIPTIONS, pageSize, pagingFrom } from '../../model/paging.ts';
import type { Tap } from '../../model/resource.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import type { IdField } from '../../store/log/segment.ts';
import { SEARCH_MS, SearchLimits } from '../../stream/history/limits.ts';
import type { HistoryPage } from '../../stream/history/search.ts';
import { needs } from '../access/rules.ts';
import { builder, type Types } from '../builder.ts';
import { oncePerRequest } from '../once.ts';
import {
  connectionOf,
  forwardArguments,
  pageOfNodes,
  type UncountedPage,
  uncountedConnectionOf,
} from '../paging/paging.ts';
import { TapType } from '../taps/tap.ts';
import { CaptureEntry } from './entry.ts';
import { MessageFilterInputType } from './filter.ts';
import { GapType } from './gap.ts';
import { CapturedMessage, type TappedMessage } from './message.ts';

const limitsOf = oncePerRequest((_key: null) => new SearchLimits());

function pagingArguments(arg: ArgBuilder<Types>) {
  const { first, after, last, before } = PAGING_DESCRIPTIONS;
  return {
    first: arg.int({ description: first }),
    after: arg.string({ description: after }),
    last: arg.int({ description: last }),
    before: arg.string({ description: before }),
  };
}

function connection<Entry extends { position: Position }>(
  tap: Tap,
  entries: Entry[],
  { start, end, hasNextPage, hasPreviousPage }: HistoryPage,
): UncountedPage<Entry & { tap: Tap }> {
  const nodes = entries.map((entry) => ({ ...entry, tap }));
  return pageOfNodes(nodes, ({ position }) => encodeCursor(tap, position), {
    startCursor: start && encodeCursor(tap, start),
    endCursor: encodeCursor(tap, end),
    hasNextPage,
    hasPreviousPage,
  });
}

const MessageConnection = uncountedConnectionOf<
  TappedMessage,
  UncountedPage<TappedMessage> & HistoryPage & { tap: Tap }
>(
  CapturedMessage,
  'CapturedMessageConnection',
  "A stretch of a tap's history. It may be short or empty while more follows: go by `pageInfo`.",
);

builder.objectFields(MessageConnection, (t) => ({
  gaps: t.field({
    type: [GapType],
    description: 'What is missing in this stretch, whatever the filter.',
    resolve: ({ tap, gaps }) => gaps.map((gap) => ({ ...gap, tap })),
  }),
  entries: t.field({
    type: [CaptureEntry],
    description: '`nodes` and `gaps` in one list, each gap where it was found.',
    resolve: ({ tap, messages, gaps }) =>
      [...messages, ...gaps]
        .sort((a, b) => a.position.sequence - b.position.sequence)
        .map((entry) => ({ ...entry, tap })),
  }),
  scanned: t.exposeInt('scanned', {
    description: 'How many messages were looked at. Those that a time range or an id ruled out are not counted.',
  }),
  unsearched: t.exposeInt('unsearched', {
    description: 'How many might match, but were left out because the filter could not be decided for them.',
  }),
  timedOut: t.exposeBoolean('timedOut', {
    description: `Whether the search stopped because the request's ${SEARCH_MS / 1000} seconds were up.`,
  }),
}));

const GapConnection = connectionOf(GapType);

builder.objectFields(TapType, (t) => ({
  messages: t.field({
    ...needs(
      'reader',
      'Its stored messages, oldest first. The searches of one request share a limit in time and size.',
    ),
    type: MessageConnection,
    nullable: true,
    args: {
      ...pagingArguments(t.arg),
      filter: t.arg({ type: MessageFilterInputType, description: 'Only the messages that match.' }),
    },
    resolve: async (tap, args, context, info) => {
      // Only root fields are guarded by their rule, and a viewer can reach a tap.
      requireRole(context.principal, 'reader');
      const request = { tap, ...pagingFrom(args), filter: filterFrom(args.filter) };
      const page = await context.history.page(request, limitsOf(null, context, info));
      return { ...page, ...connection(tap, page.messages, page), tap };
    },
  }),
  entry: t.field({
    ...needs('reader', 'The stored message or gap that has this cursor; null once retention has taken it.'),
    type: CaptureEntry,
    nullable: true,
    args: { cursor: t.arg.string({ required: true, description: "A message's or a gap's `cursor`." }) },
    resolve: async (tap, { cursor }, context, info) => {
      requireRole(context.principal, 'reader');
      const entry = await context.history.entry(tap, cursor, limitsOf(null, context, info));
      return entry && { ...entry, tap };
    },
  }),
  gaps: t.field({
    type: GapConnection,
    nullable: true,
    description: 'Its stored gaps, oldest first; a trimmed cursor adds a `RETENTION` gap. Null only with an error.',
    args: pagingArguments(t.arg),
    resolve: async (tap, args, context, info) => {
      const { history } = context;
      const page = await history.page({ tap, ...pagingFrom(args), filter: 'GAPS' }, limitsOf(null, context, info));
      return { ...connection(tap, page.gaps, page), count: () => history.countGaps(tap) };
    },
  }),
}));

const currentTap = oncePerRequest((tap: Tap, { history }) => history.currentTap(tap));

builder.objectField(CapturedMessage, 'tap', (t) =>
  t.field({
    type: TapType,
    description: 'The tap that captured it, as it is now.',
    // A query has just read it, but a stream did so when it opened.
    resolve: ({ tap }, _args, context, info) =>
      info.operation.operation === 'subscription' ? currentTap(tap, context, info) : tap,
  }),
);

const IdKind = builder.enumType('IdKind', {
  description: "One of a message's ids.",
  values: {
    MESSAGE_ID: { value: 'messageId' as IdField, description: 'Its `messageId`.' },
    CORRELATION_ID: { value: 'correlationId' as IdField, description: 'Its `correlationId`.' },
    OTHER: { value: 'other' as IdField, description: "One of its tap's `ids`, or its id as a CloudEvent." },
  },
});

const MessagesByIdConnection = uncountedConnectionOf<TappedMessage, UncountedPage<TappedMessage>>(
  CapturedMessage,
  'MessagesByIdConnection',
  "Messages of any tap. An edge's cursor pages this list; a message's own cursor is its place in its tap.",
);

const coverageOf = oncePerRequest((_key: null, { history }) => history.idCoverage());

builder.objectFields(MessagesByIdConnection, (t) => {
  const count = (key: 'unindexed' | 'unsearched', description: string) =>
    t.field({
      type: 'BigInt',
      description,
      resolve: async (_page, _args, context, info) => (await coverageOf(null, context, info))[key],
    });
  return {
    unindexed: count(
      'unindexed',
      "How many messages are still to be indexed after a change of a tap's `ids`. Unless 0, some may be missing.",
    ),
    unsearched: count('unsearched', 'How many stored messages may have an id in a body that could not be decoded.'),
  };
});

builder.queryField('messagesById', (t) =>
  t.field({
    ...needs('reader', 'The stored messages of all taps that carry an id, in the order of capture, from an index.'),
    type: MessagesByIdConnection,
    args: {
      id: t.arg.string({
        required: true,
        description: 'A whole message id, correlation id or CloudEvent id, or one that a tap names in `ids`.',
      }),
      kind: t.arg({
        type: IdKind,
        description: 'Only as this id. Without it any counts, so a request comes with its replies.',
      }),
      ...forwardArguments(t.arg),
    },
    resolve: async (_root, { id, kind, first, after = null }, context, info) => {
      const request = { id, field: kind ?? null, after, size: pageSize(first, 'first') };
      const { found, ...page } = await context.history.byId(request, limitsOf(null, context, info));
      const nodes = found.map(({ message, tap }) => ({ ...message, tap }));
      const cursorOf = (_node: unknown, index: number): string => found[index]?.cursor as string;
      return pageOfNodes(nodes, cursorOf, { ...page, hasPreviousPage: after !== null });
    },
  }),
);
