import type { Hazard } from '../../model/hazard.ts';
import type { Tap } from '../../model/resource.ts';
import type { TapSpec } from '../../model/tap.ts';
import type { Removal } from '../../reconcile/changes/removal.ts';
import { needs } from '../access/rules.ts';
import { builder, type Types } from '../builder.ts';
import { HazardType, orFailure, resultOf } from '../failure.ts';
import { guardFields, installFields } from '../guards.ts';
import { BrokerObjectType } from '../resources/status.ts';
import { MaskInput } from './mask.ts';
import { TapSource, TapType } from './tap.ts';

const BoundsInput = builder.inputType('BoundsInput', {
  description: 'Limits on held messages. One that is left out takes its default.',
  fields: (t) => ({
    maxMessages: t.int({ description: 'How many; at least 1.' }),
    maxBytes: t.field({ type: 'BigInt', description: 'How large in all; at least 1024.' }),
    maxAge: t.field({ type: 'Duration', description: 'How old; at least a second.' }),
  }),
});

const sourceInputs = new Map<string, { type: PothosSchemaTypes.InputObjectRef<Types, object>; description: string }>();

/** Adds a vendor's field to a tap's source, and to its input. */
export function addTapSource<Source>(
  kind: keyof TapSpec['source'],
  description: string,
  type: PothosSchemaTypes.ObjectRef<Types, Source>,
  input: PothosSchemaTypes.InputObjectRef<Types, object>,
): void {
  sourceInputs.set(kind, { type: input, description });
  builder.objectField(TapSource, kind, (t) =>
    t.field({ type, nullable: true, description, resolve: (source) => source[kind] as never }),
  );
}

const TapSourceInput = builder.inputType('TapSourceInput', {
  description: "What to tap. Set the field for the broker's kind.",
  isOneOf: true,
  fields: (t) => Object.fromEntries([...sourceInputs].map(([kind, field]) => [kind, t.field(field)])),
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
