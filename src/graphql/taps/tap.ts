import type { LogExtent } from '../../model/log.ts';
import { placedObjects, type Tap } from '../../model/resource.ts';
import type { Bounds, TapSpec } from '../../model/tap.ts';
import { sourceAddress } from '../../port/registry.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { Node } from '../node.ts';
import { connectionOf, forwardArguments, page } from '../paging/paging.ts';
import { OwnedResource } from '../resources/owned.ts';
import { BrokerObjectType } from '../resources/status.ts';
import { DecodingType, TapIdsType } from './decoding.ts';
import { MaskType } from './mask.ts';

const BoundsType = builder.objectRef<Bounds>('Bounds').implement({
  description: 'Limits on held messages. The first to be reached applies.',
  fields: (t) => ({
    maxMessages: t.exposeInt('maxMessages', { description: 'How many.' }),
    maxBytes: t.expose('maxBytes', { type: 'BigInt', description: 'How large in all.' }),
    maxAge: t.expose('maxAgeMs', { type: 'Duration', description: 'How old.' }),
  }),
});

/** Each vendor adds its field. */
export const TapSource = builder
  .objectRef<TapSpec['source']>('TapSource')
  .implement({ description: "What is tapped. The field for the broker's kind is set." });

const TapSpecType = builder.objectRef<TapSpec>('TapSpec').implement({
  description: 'What was asked for, with the defaults filled in.',
  fields: (t) => ({
    source: t.expose('source', { type: TapSource, description: 'What is tapped.' }),
    buffer: t.expose('buffer', {
      type: BoundsType,
      description: 'What the broker holds while Tapline is slow or away.',
    }),
    retention: t.expose('retention', { type: BoundsType, description: "What Tapline's store holds." }),
    mask: t.expose('mask', {
      type: MaskType,
      nullable: true,
      description: 'What is kept out of the store; null if nothing is.',
    }),
    decode: t.expose('decode', {
      type: DecodingType,
      nullable: true,
      description: 'How bodies that declare nothing are read.',
    }),
    ids: t.expose('ids', { type: TapIdsType, nullable: true, description: 'What else identifies a message.' }),
    removeAt: t.field({
      type: 'DateTime',
      nullable: true,
      description: 'When a running gateway removes the tap.',
      resolve: ({ removeAt }) => (removeAt ? new Date(removeAt) : null),
    }),
  }),
});

const TapStorage = builder.objectRef<LogExtent & { tap: Tap }>('TapStorage').implement({
  description: 'What the store holds of a tap.',
  fields: (t) => ({
    messages: t.field({
      type: 'BigInt',
      description: 'How many messages can be read.',
      resolve: ({ head, trimmed }) => head.messages - trimmed.messages,
    }),
    bytes: t.expose('storedBytes', { type: 'BigInt', description: 'Their size, bodies and headers.' }),
    captured: t.field({
      type: 'BigInt',
      description: 'How many messages the tap has ever stored.',
      resolve: ({ head }) => head.messages,
    }),
    cursor: t.string({
      description: 'The place after the newest entry.',
      resolve: ({ tap, head }) => encodeCursor(tap, head),
    }),
  }),
});

export const TapType = builder.objectRef<Tap>('Tap').implement({
  description:
    "Copies an address's messages into Tapline's store. Its objects stay on the broker, over restarts, until it is removed.",
  interfaces: [Node, OwnedResource],
  fields: (t) => ({
    address: t.string({ description: 'The tapped address or exchange.', resolve: ({ spec }) => sourceAddress(spec) }),
    spec: t.expose('spec', { type: TapSpecType, description: 'What was asked for.' }),
    brokerObjects: t.field({
      type: [BrokerObjectType],
      description: 'What it has on the broker, as last seen.',
      resolve: ({ status }) => placedObjects(status),
    }),
    storage: t.field({
      type: TapStorage,
      nullable: true,
      description: 'What the store holds; null if the tap was deleted just now.',
      resolve: async (tap, _args, { feed }) => {
        const extent = await feed.extent(tap);
        return extent && { ...extent, tap };
      },
    }),
  }),
});

const TapConnection = connectionOf(TapType);

builder.queryFields((t) => ({
  tap: t.field({
    ...needs('viewer', 'One tap; null if none has this name.'),
    type: TapType,
    nullable: true,
    args: { name: t.arg.string({ required: true, description: "The tap's name." }) },
    resolve: (_root, { name }, { taps }) => taps.find(name),
  }),
  taps: t.field({
    ...needs('viewer', 'Every tap, stopped ones included, by name. It comes from the store alone.'),
    type: TapConnection,
    args: { broker: t.arg.string({ description: 'Only those on this broker.' }), ...forwardArguments(t.arg) },
    resolve: (_root, args, { taps }) => {
      const broker = args.broker ?? undefined;
      return page<Tap>({
        ...args,
        keyOf: ({ name }) => name,
        fetch: (afterName, limit) => taps.list({ broker, afterName, limit }),
        count: () => taps.count(broker),
      });
    },
  }),
}));
