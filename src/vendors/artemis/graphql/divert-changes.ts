import { needs } from '../../../graphql/access/rules.ts';
import { builder } from '../../../graphql/builder.ts';
import { HazardType, orFailure, resultOf } from '../../../graphql/failure.ts';
import { guardFields } from '../../../graphql/guards.ts';
import { HAZARDS, removalResult, routingFields } from '../../../graphql/resources/results.ts';
import type { Installed } from '../../../reconcile/changes/changes.ts';
import { divertWish } from '../routing/input.ts';
import type { OwnedDivert } from '../routing/model.ts';
import { DivertType, type ListedDivert } from './divert.ts';
import { DivertRoutingType, OwnedDivertType } from './routing.ts';

const TransformerPropertyInput = builder.inputType('TransformerPropertyInput', {
  description: 'A property to give a transformer.',
  fields: (t) => ({
    name: t.string({ required: true, description: 'Its name.' }),
    value: t.string({ required: true, description: "Its value. It is kept in Tapline's store as it is." }),
  }),
});

const TransformerInput = builder.inputType('TransformerInput', {
  description: "A Java class on the broker's class path that changes each message.",
  fields: (t) => ({
    className: t.string({ required: true, description: 'The class.' }),
    properties: t.field({ type: [TransformerPropertyInput], description: 'What it is given.' }),
  }),
});

export const InstallDivertInput = builder.inputType('InstallDivertInput', {
  description: "A divert's whole spec. What is left out goes back to its default.",
  fields: (t) => ({
    name: t.string({
      required: true,
      description: 'A letter or `_`, then letters, digits, `.`, `-` and `_`, as broker.xml demands.',
    }),
    address: t.string({ required: true, description: 'The source: one address, with no wildcard.' }),
    forwardingAddress: t.string({ required: true, description: 'The target: one address.' }),
    filter: t.string({ description: "An Artemis filter such as `region = 'EU'`. Only what matches is diverted." }),
    exclusive: t.boolean({
      description: "If true, the source's own queues go without. By default messages are copied.",
    }),
    routingType: t.field({ type: DivertRoutingType, description: 'Which queues of the target; `STRIP` unless given.' }),
    routingName: t.string({ description: "Bindings with one routing name take turns. By default the divert's name." }),
    transformer: t.field({ type: TransformerInput, description: 'What changes each message.' }),
    ...routingFields(t),
  }),
});

export const RemoveDivertInput = builder.inputType('RemoveDivertInput', {
  description: 'Which divert to take off its broker.',
  fields: (t) => ({
    broker: t.string({ required: true, description: "The broker's name." }),
    name: t.string({ required: true, description: "The divert's name." }),
    ...guardFields(t),
  }),
});

export const AdoptDivertInput = builder.inputType('AdoptDivertInput', {
  description: 'Which divert to take over.',
  fields: (t) => ({ name: t.string({ required: true, description: "The divert's name." }), ...routingFields(t) }),
});

function listed({ broker, name, spec, status }: OwnedDivert): ListedDivert {
  const nodes = status.nodes.filter(({ objects }) => objects.length > 0).map(({ node }) => node);
  const { onDrift: _, ...definition } = spec;
  return { ...definition, broker, name, nodes };
}

function divertResult(name: string, description: string) {
  const success = builder.objectRef<Installed<OwnedDivert>>(`${name}Success`).implement({
    description,
    fields: (t) => ({
      divert: t.field({
        type: DivertType,
        description: 'The divert, as recorded.',
        resolve: ({ resource }) => listed(resource),
      }),
      resource: t.expose('resource', { type: OwnedDivertType, description: 'Its record, with its spec and status.' }),
      hazards: t.expose('hazards', { type: [HazardType], description: HAZARDS }),
    }),
  });
  return resultOf(`${name}Result`, success);
}

const InstallDivertResult = divertResult(
  'InstallDivert',
  'The divert is recorded. It works once its state is `READY`.',
);
const AdoptDivertResult = divertResult('AdoptDivert', "The divert is Tapline's now, as it was found.");
const RemoveDivertResult = removalResult('RemoveDivert', false);

builder.mutationFields((t) => ({
  installDivert: t.field({
    ...needs(
      'operator',
      'Creates a divert, or replaces the spec of one that Tapline owns. Running it again undoes any drift.',
    ),
    type: InstallDivertResult,
    args: { input: t.arg({ type: InstallDivertInput, required: true, description: 'The divert.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.install(divertWish(input), principal)),
  }),
  removeDivert: t.field({
    ...needs('operator', 'Removes a divert that Tapline owns.'),
    type: RemoveDivertResult,
    args: { input: t.arg({ type: RemoveDivertInput, required: true, description: 'Which divert.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.remove({ ...input, kind: 'DIVERT' }, principal)),
  }),
  adoptDivert: t.field({
    ...needs(
      'operator',
      'Takes a divert over as the broker has it. For one that Tapline owns, its drift becomes its spec.',
    ),
    type: AdoptDivertResult,
    args: { input: t.arg({ type: AdoptDivertInput, required: true, description: 'Which divert.' }) },
    resolve: (_root, { input }, { handover, principal }) =>
      orFailure(() => handover.adopt({ ...input, kind: 'DIVERT' }, principal) as Promise<Installed<OwnedDivert>>),
  }),
}));
