import type { InputFields } from '../../../graphql/builder.ts';
import { guardFields } from '../../../graphql/guards.ts';
import { ACCEPTED_HAZARDS, mutation } from '../../../graphql/mutation.ts';
import {
  adoptField,
  installed,
  installMutation,
  removed,
  removeMutation,
  routingFields,
} from '../../../graphql/resources/changes.ts';
import { addQueues } from '../../../graphql/resources/queue.ts';
import { addressRequest, bridgeRequest, queueRequest } from '../topology/input.ts';
import { RoutingType } from './address.ts';
import { ArtemisQueue } from './queue.ts';
import { OwnedAddressType, OwnedBridgeType } from './topology.ts';

function nameFields(t: InputFields, noun: string) {
  return {
    broker: t.string({ required: true, description: "The broker's name." }),
    name: t.string({ required: true, description: `The ${noun}'s name.` }),
  };
}

addQueues('artemis', {
  placeFields: () => ({}),
  specFields: (t) => ({
    address: t.string({ description: "Artemis: its address, which is made if missing. By default the queue's name." }),
    routingType: t.field({ type: RoutingType, description: 'Artemis: `ANYCAST` unless given.' }),
    filter: t.string({ description: "Artemis: it takes only messages that match, such as `region = 'EU'`." }),
    maxConsumers: t.int({ description: 'Artemis: the most consumers at a time. By default any number.' }),
    ringSize: t.int({ description: 'Artemis: past this many messages it drops the oldest. By default it never does.' }),
    exclusive: t.boolean({ description: 'Artemis: if true, one consumer at a time gets all its messages.' }),
    lastValueKey: t.string({ description: 'Artemis: it keeps only the last message for each value of this property.' }),
    purgeOnNoConsumers: t.boolean({ description: 'Artemis: if true, it drops its messages while it has no consumer.' }),
    enabled: t.boolean({ description: 'Artemis: if false, no message is routed to it.' }),
  }),
  recorded: ['address', 'routingType', 'maxConsumers', 'ringSize', 'exclusive', 'purgeOnNoConsumers', 'enabled'],
  request: (input) => queueRequest(input),
  named: (input) => ({ ...input, kind: 'ARTEMIS_QUEUE' }),
});

installMutation('installAddress', {
  description: 'Creates an Artemis address, or changes one that Tapline owns. Running it again undoes any drift.',
  argument: 'The address.',
  input: {
    description: "An address's whole spec.",
    fields: (t) => ({
      name: t.string({ required: true, description: 'One address, with no wildcard.' }),
      routingTypes: t.field({ type: [RoutingType], description: 'Those that it supports; `[ANYCAST]` unless given.' }),
      ...routingFields(t),
      ...adoptField(t),
    }),
  },
  read: (input) => addressRequest(input),
  success: installed(OwnedAddressType, 'The address is recorded. It exists once its state is `READY`.'),
  recorded: ['routingTypes', 'adopt'],
});

removeMutation('removeAddress', {
  description: 'Deletes an address that Tapline owns. A queue, divert or tap that needs it is a hazard.',
  argument: 'Which address.',
  input: {
    description: 'Which address to delete.',
    fields: (t) => ({ ...nameFields(t, 'address'), ...guardFields(t) }),
  },
  read: (input) => ({ ...input, kind: 'ADDRESS' }),
  success: removed(),
});

installMutation('installBridge', {
  description:
    'Creates an Artemis core bridge, or makes one that Tapline owns anew with another spec. Running it again undoes any drift.',
  argument: 'The bridge.',
  input: {
    description: "A bridge's whole spec. What is left out goes back to its default.",
    fields: (t) => ({
      name: t.string({ required: true, description: 'A letter or `_`, then letters, digits, `.`, `-` and `_`.' }),
      queue: t.string({ required: true, description: 'The queue whose messages it moves.' }),
      staticConnectors: t.stringList({
        required: true,
        description: 'The names of connectors that the broker has, which lead to the other broker.',
      }),
      forwardingAddress: t.string({ description: "The address on the other broker. By default each message's own." }),
      filter: t.string({ description: 'It moves only messages that match.' }),
      user: t.string({ description: 'Its user on the other broker.' }),
      passwordEnv: t.string({
        description:
          "The variable of the gateway's environment that holds that user's password. The broker's `bridgePasswords` must list it.",
      }),
      retryInterval: t.field({ type: 'Duration', description: 'The first wait between connects; `2s` unless given.' }),
      retryIntervalMultiplier: t.float({ description: 'How that wait grows; 1 unless given.' }),
      maxRetryInterval: t.field({
        type: 'Duration',
        description: 'The longest wait. By default `2s`, or `retryInterval` if that is longer.',
      }),
      reconnectAttempts: t.int({ description: 'How often it tries. By default -1, for ever.' }),
      duplicateDetection: t.boolean({ description: 'Whether the target drops repeats; true unless given.' }),
      highAvailability: t.boolean({ description: "If true, it follows its target's failover." }),
      ...routingFields(t),
      ...adoptField(t),
    }),
  },
  read: (input) => bridgeRequest(input),
  success: installed(
    OwnedBridgeType,
    'The bridge is recorded. `READY` means that it is started, not that it is connected.',
  ),
  recorded: ['queue', 'staticConnectors', 'forwardingAddress', 'adopt'],
});

removeMutation('removeBridge', {
  description: 'Removes a bridge that Tapline owns. Messages stay in its queue.',
  argument: 'Which bridge.',
  input: { description: 'Which bridge to remove.', fields: (t) => ({ ...nameFields(t, 'bridge'), ...guardFields(t) }) },
  read: (input) => ({ ...input, kind: 'BRIDGE' }),
  success: removed(),
});

const PAUSES = [
  [
    'pause',
    true,
    'Stops delivery from an Artemis queue, whoever made it. It still takes messages. The pause outlasts a restart.',
  ],
  ['resume', false, 'Lets a paused Artemis queue deliver again.'],
] as const;

for (const [verb, isPaused, description] of PAUSES) {
  mutation(`${verb}Queue`, {
    role: 'operator',
    description,
    argument: 'Which queue.',
    input: {
      description: `Which queue to ${verb}.`,
      fields: (t) => ({ ...nameFields(t, 'queue'), acceptHazards: guardFields(t).acceptHazards }),
    },
    run: (input, { queuePauses, principal }) => queuePauses.set(input, isPaused, principal),
    plan: (input, { queuePauses }) => queuePauses.plan(input, isPaused),
    success: {
      description: `Every node that has the queue shows it as ${verb}d.`,
      hazards: ACCEPTED_HAZARDS,
      fields: (t) => ({
        queue: t.expose('queue', { type: ArtemisQueue, description: 'The queue, as it was read back.' }),
      }),
    },
  });
}
