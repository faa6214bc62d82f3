import type { GraphQLSchema } from 'graphql';
import { StartupError } from '../../model/failure.ts';
import { GAP_REASONS, type GapReason } from '../../model/log.ts';
import { PAGING_DESCRIPTIONS } from '../../model/paging.ts';
import type { ViewsSettings } from '../../model/settings.ts';
import { splitBatch, type ViewBatch, type ViewGap, type ViewMessage } from '../items.ts';
import { capitalised } from '../payload/types.ts';
import type { Where } from '../payload/where.ts';
import type { ViewPage } from '../reader.ts';
import { placeOf, type View, viewsFrom } from '../view.ts';
import { type Builder, directives, messageTypeName, newBuilder, own } from './builder.ts';
import { addFederation } from './federation.ts';
import { addScalar, Payloads } from './payloads.ts';
import { messageWithId, pageOf, streamOf } from './resolve.ts';

export interface Compiled {
  views: View[];
  schema: GraphQLSchema;
}

const SHARED = directives('@shareable');
/** A tap's own descriptions speak of brokers. */
const LOST = 'Messages were lost on their way.';
const REASONS = Object.fromEntries(
  Object.keys(GAP_REASONS).map((reason) => [
    reason,
    { description: reason === 'RETENTION' ? 'Messages after the cursor may have grown too old to be kept.' : LOST },
  ]),
) as Record<GapReason, { description: string }>;

function sharedTypes(builder: Builder) {
  const Time = addScalar(builder, { name: own('DateTime'), readAs: 'DateTime' }) as 'Float';
  const Reason = builder.enumType(own('GapReason'), {
    description: 'Why messages may be missing. More values may come.',
    values: REASONS,
  });
  return {
    Time,
    Start: builder.enumType(own('StreamStart'), {
      description: 'Where a stream without a cursor starts.',
      values: {
        NOW: { description: 'After the newest message.' },
        OLDEST: { description: 'At the oldest message that is kept.' },
      } as const,
    }),
    Gap: builder.objectRef<ViewGap>(own('Gap')).implement({
      description: 'A place at which messages may be missing. Whether any were yours is not known.',
      extensions: SHARED,
      fields: (t) => ({
        cursor: t.exposeString('cursor', { description: 'The place just after this gap.' }),
        reason: t.expose('reason', { type: Reason, description: 'Why.' }),
        from: t.expose('from', { type: Time, description: 'What is missing was sent at or after this time.' }),
        to: t.expose('to', { type: Time, description: 'What is missing was sent at or before this time.' }),
      }),
    }),
    PageInfo: builder.objectRef<ViewPage['pageInfo']>(own('PageInfo')).implement({
      description: 'Where a page lies in its list.',
      extensions: SHARED,
      fields: (t) => ({
        hasNextPage: t.exposeBoolean('hasNextPage', { description: 'Whether more may follow `endCursor`.' }),
        hasPreviousPage: t.exposeBoolean('hasPreviousPage', { description: 'Whether more may precede `startCursor`.' }),
        startCursor: t.exposeString('startCursor', {
          nullable: true,
          description: 'Pass it as `before` for older messages.',
        }),
        endCursor: t.exposeString('endCursor', {
          nullable: true,
          description: 'Pass it as `after`, to a page or a stream.',
        }),
      }),
    }),
    Node: builder.interfaceRef<ViewMessage>('Node').implement({
      description: 'What can be fetched again by its id.',
      resolveType: ({ source }) => messageTypeName(source.view),
      fields: (t) => ({ id: t.exposeID('id', { description: 'Opaque and unique.' }) }),
    }),
  };
}

function addView(
  builder: Builder,
  view: View,
  payloads: Payloads,
  { Time, Start, Gap, PageInfo, Node }: ReturnType<typeof sharedTypes>,
) {
  const { name } = view;
  const typeName = (part: string): string => own(capitalised(name) + part);
  const Message = builder.objectRef<ViewMessage>(messageTypeName(view)).implement({
    description: `A message of \`${name}\`.`,
    interfaces: [Node],
    extensions: directives('@key(fields: "id")'),
    fields: (t) => ({
      cursor: t.exposeString('cursor', { description: 'The place just after this message.' }),
      capturedAt: t.field({
        type: Time,
        description: 'When it was stored.',
        resolve: ({ message }) => message.capturedAt.getTime(),
      }),
      possibleDuplicate: t.boolean({
        description: 'True when it came again after an interruption, and may have been delivered under another id.',
        resolve: ({ message }) => message.envelope.possibleDuplicate === true,
      }),
      payload: t.field({
        type: payloads.output(view.type.name) as never,
        nullable: true,
        description: 'Its body. Null, with the error `INVALID_PAYLOAD`, if that does not fit the type.',
        resolve: (message) => message.payload() as never,
      }),
    }),
  });
  const Edge = builder.objectRef<ViewMessage>(typeName('Edge')).implement({
    description: 'A message with its cursor.',
    fields: (t) => ({
      cursor: t.exposeString('cursor', { description: 'Pass it as `after` or `before` to go on from here.' }),
      node: t.field({ type: Message, description: 'The message.', resolve: (message) => message }),
    }),
  });
  const Connection = builder.objectRef<ViewPage>(typeName('Connection')).implement({
    description: 'A stretch of the messages. It may be short while more follow: go by `pageInfo`.',
    fields: (t) => ({
      nodes: t.expose('nodes', { type: [Message], description: 'The messages, oldest first.' }),
      edges: t.expose('nodes', { type: [Edge], description: 'The messages with their cursors.' }),
      gaps: t.expose('gaps', { type: [Gap], description: 'What is missing in this stretch, whatever the filter.' }),
      pageInfo: t.expose('pageInfo', { type: PageInfo, description: 'How to go on.' }),
    }),
  });
  const Batch = builder.objectRef<ViewBatch>(typeName('Batch')).implement({
    description: 'All that lies between two cursors. Its gaps precede its messages.',
    fields: (t) => ({
      previousCursor: t.exposeString('previousCursor', {
        description:
          "Where the batch starts. If it differs from the last batch's `cursor`, the client may have missed some.",
      }),
      cursor: t.exposeString('cursor', { description: 'Where the batch ends. Pass it as `after` to go on from here.' }),
      gaps: t.expose('gaps', { type: [Gap], description: 'What is missing.' }),
      messages: t.expose('messages', { type: [Message], description: 'The messages, in the order stored.' }),
    }),
  });

  const where = {
    type: payloads.where(view) as PothosSchemaTypes.InputObjectRef<Builder['$inferSchemaTypes'], Where>,
    description: 'Only the messages whose payload meets this.',
  };
  const { first, after, last, before } = PAGING_DESCRIPTIONS;
  builder.queryField(name, (t) =>
    t.field({
      type: Connection,
      description: 'Your stored messages, oldest first.',
      args: {
        first: t.arg.int({ description: first }),
        after: t.arg.string({ description: after }),
        last: t.arg.int({ description: last }),
        before: t.arg.string({ description: before }),
        where: t.arg(where),
      },
      resolve: (_root, args, context, info) => pageOf(name, args, context, info),
    }),
  );
  // Callers with claims of their own seldom get the same batch.
  const isShared = !/\bclaims\b/.test(view.settings.where ?? '');
  builder.subscriptionField(name, (t) =>
    t.field({
      type: Batch,
      description: 'Your messages as they come. It opens with a batch at once, empty if need be.',
      extensions: {
        splitEvent: splitBatch,
        eventId: ({ cursor }: ViewBatch) => cursor,
        ...(isShared && { eventKey: ({ key }: ViewBatch) => key }),
      },
      args: {
        after: t.arg.string({ description: 'A cursor of this view. It wins over `start`.' }),
        start: t.arg({ type: Start, defaultValue: 'NOW', description: 'Where to start without a cursor.' }),
        where: t.arg(where),
      },
      subscribe: (_root, args, context, info) => streamOf(name, args, context, info),
      resolve: (batch: ViewBatch) => batch,
    }),
  );
  return Message;
}

/** Throws a `StartupError` for views that cannot be served. It needs no store. */
export function compileViews(settings: ViewsSettings): Compiled {
  const views = viewsFrom(settings);
  const names = views.map(messageTypeName);
  const twice = names.findIndex((name, index) => names.indexOf(name) < index);
  if (twice >= 0)
    throw new StartupError(
      `${placeOf(settings, twice, 'name')}: it differs from another view's name only in case or in _.`,
    );

  const builder = newBuilder();
  const shared = sharedTypes(builder);
  builder.queryType({
    description: 'The views.',
    fields: (t) => ({
      node: t.field({
        type: shared.Node,
        nullable: true,
        description: 'The message with this id; null unless it is kept, and yours.',
        args: { id: t.arg.id({ required: true, description: 'Its id.' }) },
        resolve: (_root, { id }, context, info) => messageWithId(id, context, info),
      }),
    }),
  });
  if (views.length > 0) {
    builder.subscriptionType({ description: 'The views as streams, over graphql-ws or server-sent events.' });
    const payloads = new Payloads(builder, views);
    const messages = views.map((view) => addView(builder, view, payloads, shared));
    const keyed = views.filter(({ type }) => type.keys.length > 0).map(({ type }) => payloads.output(type.name));
    addFederation(builder, messages, [...new Set(keyed)]);
  }
  return { views, schema: builder.toSchema({ sortSchema: false }) };
}
