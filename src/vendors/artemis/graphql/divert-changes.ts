import { builder } from '../../../graphql/builder.ts';
import { guardFields } from '../../../graphql/guards.ts';
import { mutation, type Success } from '../../../graphql/mutation.ts';
import {
  adoptField,
  installed,
  installMutation,
  removed,
  removeMutation,
  routingFields,
} from '../../../graphql/resources/changes.ts';
import type { Declared } from '../../../model/resource.ts';
import type { Installed } from '../../../reconcile/changes/changes.ts';
import type { DivertItem, Listed } from '../inventory/model.ts';
import { divertRequest } from '../routing/input.ts';
import type { OwnedDivert } from '../routing/model.ts';
import { DivertType } from './divert.ts';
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

function listed({ broker, name, spec, status }: OwnedDivert): Listed<DivertItem> {
  const nodes = status.nodes.filter(({ objects }) => objects.length > 0).map(({ node }) => node);
  const { onDrift: _, ...definition } = spec;
  const item = { ...definition, name, retroactive: false, counters: {} };
  const perNode = nodes.map((node) => ({ node, item }));
  return { ...item, broker, nodes, perNode, differingNodes: [], unreadNodes: [] };
}

function withDivert(description: string): Success<Installed<Declared>> {
  const success = installed(OwnedDivertType, description);
  return {
    ...success,
    fields: (t) => ({
      ...success.fields(t),
      divert: t.field({
        type: DivertType,
        description: 'The divert, as recorded.',
        resolve: ({ resource }) => listed(resource as OwnedDivert),
      }),
    }),
  };
}

installMutation('installDivert', {
  description: 'Creates a divert, or replaces the spec of one that Tapline owns. Running it again undoes any drift.',
  argument: 'The divert.',
  input: {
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
      routingType: t.field({
        type: DivertRoutingType,
        description: 'Which queues of the target; `STRIP` unless given.',
      }),
      routingName: t.string({
        description: "Bindings with one routing name take turns. By default the divert's name.",
      }),
      transformer: t.field({ type: TransformerInput, description: 'What changes each message.' }),
      ...routingFields(t),
      ...adoptField(t),
    }),
  },
  read: (input) => divertRequest(input),
  success: withDivert('The divert is recorded. It works once its state is `READY`.'),
  recorded: ['address', 'forwardingAddress', 'exclusive', 'routingType', 'adopt'],
});

removeMutation('removeDivert', {
  description: 'Removes a divert that Tapline owns.',
  argument: 'Which divert.',
  input: {
    description: 'Which divert to take off its broker.',
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name." }),
      name: t.string({ required: true, description: "The divert's name." }),
      ...guardFields(t),
    }),
  },
  read: (input) => ({ ...input, kind: 'DIVERT' }),
  success: removed(),
});

mutation('adoptDivert', {
  role: 'operator',
  description: 'Takes a divert over as the broker has it. For one that Tapline owns, its drift becomes its spec.',
  argument: 'Which divert.',
  input: {
    description: 'Which divert to take over.',
    fields: (t) => ({ name: t.string({ required: true, description: "The divert's name." }), ...routingFields(t) }),
  },
  run: (input, { handover, principal }) => handover.adopt({ ...input, kind: 'DIVERT' }, principal),
  plan: (input, { handover, principal }) => handover.planAdoption({ ...input, kind: 'DIVERT' }, principal),
  success: withDivert("The divert is Tapline's now, as it was found."),
});
