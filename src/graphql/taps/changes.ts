import type { Hazard } from '../../model/hazard.ts';
import type { Tap } from '../../model/resource.ts';
import type { Removal } from '../../reconcile/changes/removal.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import { HazardType, orFailure, resultOf } from '../failure.ts';
import { guardFields, installFields } from '../guards.ts';
import { BrokerObjectType } from '../resources/status.ts';
import { MaskInput } from './mask.ts';
import { TapType } from './tap.ts';

const BoundsInput = builder.inputType('BoundsInput', {
  description: 'Limits on held messages. One that is left out takes its default.',
  fields: (t) => ({
    maxMessages: t.int({ description: 'How many; at least 1.' }),
    maxBytes: t.field({ type: 'BigInt', description: 'How large in all; at least 1024.' }),
    maxAge: t.field({ type: 'Duration', description: 'How old; at least a second.' }),
  }),
});

const ArtemisTapSourceInput = builder.inputType('ArtemisTapSourceInput', {
  description: 'An Artemis address to tap.',
  fields: (t) => ({
    address: t.string({ required: true, description: 'One address, with no wildcard.' }),
    filter: t.string({
      description: "An Artemis filter such as `region = 'EU'`. The broker copies only what matches.",
    }),
  }),
});

const RabbitMQTapSourceInput = builder.inputType('RabbitMQTapSourceInput', {
  description: 'A RabbitMQ exchange to tap.',
  fields: (t) => ({
    vhost: t.string({ description: 'The virtual host; `/` unless given.' }),
    exchange: t.string({ required: true, description: 'A direct, topic, fanout or headers exchange.' }),
    bindingKeys: t.stringList({
      description:
        "The keys to bind. With none, the tap follows production's bindings. One that production lacks is a hazard to accept.",
    }),
    keepBuffer: t.boolean({
      description:
        'Keeps the buffer while no gateway runs, even if the exchange has an alternate exchange. That is a hazard to accept.',
    }),
  }),
});

const TapSourceInput = builder.inputType('TapSourceInput', {
  description: "What to tap. Set the field for the broker's kind.",
  isOneOf: true,
  fields: (t) => ({
    artemis: t.field({ type: ArtemisTapSourceInput, description: 'On an Artemis broker.' }),
    rabbitmq: t.field({ type: RabbitMQTapSourceInput, description: 'On a RabbitMQ broker.' }),
  }),
});

export const InstallTapInput = builder.inputType('InstallTapInput', {
  description: "A tap's whole spec. What is left out goes back to its default.",
  fields: (t) => ({
    broker: t.string({ required: true, description: "The broker's name. It cannot change later." }),
    name: t.string({ required: true, description: 'Unique in this gateway; up to 200 characters.' }),
    source: t.field({
      type: TapSourceInput,
      required: true,
      description: 'What to tap. The address, or the vhost and exchange, cannot change later.',
    }),
    buffer: t.field({
      type: BoundsInput,
      description:
        'What the broker holds while Tapline is slow or away. By default 10,000 messages, 64 MiB and 24 hours.',
    }),
    retention: t.field({
      type: BoundsInput,
      description: "What Tapline's store holds. By default 1,000,000 messages, 1 GiB and 7 days.",
    }),
    removeAt: t.field({ type: 'DateTime', description: 'When a running gateway is to remove the tap.' }),
    mask: t.field({
      type: MaskInput,
      description: 'What to keep out of the store. Leaving out what was masked is the hazard `MASK_DROPPED`.',
    }),
    ...installFields(t),
  }),
});

export const RemoveTapInput = builder.inputType('RemoveTapInput', {
  description: 'Which tap to take off its broker.',
  fields: (t) => ({
    name: t.string({ required: true, description: "The tap's name." }),
    deleteMessages: t.boolean({
      defaultValue: false,
      description: 'Also deletes its stored messages, and frees its name.',
    }),
    ...guardFields(t),
  }),
});

const InstallTapSuccess = builder.objectRef<{ tap: Tap; hazards: Hazard[] }>('InstallTapSuccess').implement({
  description: 'The tap is recorded. Once its state is `READY`, whatever is sent is copied.',
  fields: (t) => ({
    tap: t.expose('tap', { type: TapType, description: 'The tap.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'Notices, and the hazards that were accepted.' }),
  }),
});

const RemoveTapSuccess = builder.objectRef<Removal & { tap: Tap | null }>('RemoveTapSuccess').implement({
  description: 'The removal is recorded. A running gateway finishes whatever is pending.',
  fields: (t) => ({
    tap: t.expose('tap', { type: TapType, nullable: true, description: 'The tap; null once it is deleted.' }),
    removed: t.expose('removed', { type: [BrokerObjectType], description: 'What this call removed, and saw gone.' }),
    pending: t.expose('pending', {
      type: [BrokerObjectType],
      description: 'What is still there, or was when last seen.',
    }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'Notices.' }),
  }),
});

const InstallTapResult = resultOf('InstallTapResult', InstallTapSuccess);
const RemoveTapResult = resultOf('RemoveTapResult', RemoveTapSuccess);

builder.mutationFields((t) => ({
  installTap: t.field({
    ...needs(
      'operator',
      'Creates a tap, replaces its spec, or resumes a stopped one. Running it again changes nothing.',
    ),
    type: InstallTapResult,
    args: { input: t.arg({ type: InstallTapInput, required: true, description: 'The tap.' }) },
    resolve: (_root, { input }, { taps, principal }) => orFailure(() => taps.install(input, principal)),
  }),
  removeTap: t.field({
    ...needs('operator', "Stores what a tap's buffer still holds, then removes its objects from the broker."),
    type: RemoveTapResult,
    args: { input: t.arg({ type: RemoveTapInput, required: true, description: 'Which tap.' }) },
    resolve: (_root, { input }, { taps, principal }) => orFailure(() => taps.remove(input, principal)),
  }),
}));
