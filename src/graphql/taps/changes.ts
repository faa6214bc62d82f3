import type { InputType } from '@pothos/core';
import type { TapSpec } from '../../model/tap.ts';
import { builder, type Types, vendorInput } from '../builder.ts';
import { guardFields, installFields } from '../guards.ts';
import { ACCEPTED_HAZARDS, mutation } from '../mutation.ts';
import { BrokerObjectType } from '../resources/status.ts';
import { DecodingInput, TapIdsInput } from './decoding.ts';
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

const source = vendorInput('TapSourceInput', "What to tap. Set the field for the broker's kind.");

/** Adds a vendor's field to a tap's source, and to its input. `recorded` are the inputs that go on the audit trail. */
export function addTapSource<Source>(
  kind: keyof TapSpec['source'],
  description: string,
  types: { output: PothosSchemaTypes.ObjectRef<Types, Source>; input: InputType<Types> },
  recorded: readonly string[],
): void {
  source.add(kind, { type: types.input, description, recorded });
  builder.objectField(TapSource, kind, (t) =>
    t.field({ type: types.output, nullable: true, description, resolve: (source) => source[kind] as never }),
  );
}

mutation('installTap', {
  role: 'operator',
  description: 'Creates a tap, replaces its spec, or resumes a stopped one. Running it again changes nothing.',
  argument: 'The tap.',
  input: {
    description: "A tap's whole spec. What is left out goes back to its default.",
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name. It cannot change later." }),
      name: t.string({ required: true, description: 'Unique in this gateway; up to 200 characters.' }),
      source: t.field({
        type: source.type,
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
      decode: t.field({ type: DecodingInput, description: 'How to read bodies that do not declare what they are.' }),
      ids: t.field({ type: TapIdsInput, description: 'What else identifies a message.' }),
      ...installFields(t),
    }),
  },
  run: (input, { taps, principal }) => taps.install(input, principal),
  plan: (input, { taps, principal }) => taps.planInstall(input, principal),
  success: {
    description: 'The tap is recorded. Once its state is `READY`, whatever is sent is copied.',
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({ tap: t.expose('tap', { type: TapType, description: 'The tap.' }) }),
  },
});

mutation('removeTap', {
  role: 'operator',
  description: "Stores what a tap's buffer still holds, then removes its objects from the broker.",
  argument: 'Which tap.',
  input: {
    description: 'Which tap to take off its broker.',
    fields: (t) => ({
      name: t.string({ required: true, description: "The tap's name." }),
      deleteMessages: t.boolean({
        defaultValue: false,
        description: 'Also deletes its stored messages, and frees its name.',
      }),
      ...guardFields(t),
    }),
  },
  run: (input, { taps, principal }) => taps.remove(input, principal),
  plan: (input, { taps }) => taps.planRemoval(input),
  success: {
    description: 'The removal is recorded. A running gateway finishes whatever is pending.',
    hazards: 'Notices.',
    fields: (t) => ({
      tap: t.expose('tap', { type: TapType, nullable: true, description: 'The tap; null once it is deleted.' }),
      removed: t.expose('removed', { type: [BrokerObjectType], description: 'What this call removed, and saw gone.' }),
      pending: t.expose('pending', {
        type: [BrokerObjectType],
        description: 'What is still there, or was when last seen.',
      }),
    }),
  },
});
