import { builder } from '../../../graphql/builder.ts';
import { Node } from '../../../graphql/node.ts';
import { OwnedResource } from '../../../graphql/resources/owned.ts';
import { DriftPolicy } from '../../../graphql/resources/status.ts';
import type { OwnedAddress, OwnedBridge, OwnedQueue } from '../topology/model.ts';
import { RoutingType } from './address.ts';
import { ON_DRIFT } from './routing.ts';

const ASKED = 'What was asked for, with the defaults filled in.';

const AddressSpec = builder.objectRef<OwnedAddress['spec']>('AddressSpec').implement({
  description: ASKED,
  fields: (t) => ({
    routingTypes: t.expose('routingTypes', { type: [RoutingType], description: 'Those that it supports.' }),
    onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
  }),
});

const QueueSpec = builder.objectRef<OwnedQueue['spec']>('ArtemisQueueSpec').implement({
  description: ASKED,
  fields: (t) => ({
    address: t.exposeString('address', { description: 'Its address.' }),
    routingType: t.expose('routingType', { type: RoutingType, description: 'How its address hands messages to it.' }),
    durable: t.exposeBoolean('durable', { description: 'Whether it outlasts a restart.' }),
    filter: t.exposeString('filter', { nullable: true, description: 'Null if it takes every message.' }),
    maxConsumers: t.exposeInt('maxConsumers', { nullable: true, description: 'Null for any number.' }),
    ringSize: t.exposeInt('ringSize', { nullable: true, description: 'Null if it never drops the oldest.' }),
    exclusive: t.exposeBoolean('exclusive', { description: 'Whether one consumer at a time gets all.' }),
    lastValueKey: t.exposeString('lastValueKey', { nullable: true, description: 'Null unless it keeps last values.' }),
    purgeOnNoConsumers: t.exposeBoolean('purgeOnNoConsumers', {
      description: 'Whether it needs a consumer to keep any.',
    }),
    enabled: t.exposeBoolean('enabled', { description: 'Whether messages are routed to it.' }),
    onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
  }),
});

const BridgeSpec = builder.objectRef<OwnedBridge['spec']>('BridgeSpec').implement({
  description: ASKED,
  fields: (t) => ({
    queue: t.exposeString('queue', { description: 'The queue that it consumes.' }),
    staticConnectors: t.exposeStringList('staticConnectors', {
      description: 'The connectors that lead to its target.',
    }),
    forwardingAddress: t.exposeString('forwardingAddress', {
      nullable: true,
      description: "Null for each message's own.",
    }),
    filter: t.exposeString('filter', { nullable: true, description: 'Null if it moves every message.' }),
    user: t.exposeString('user', { nullable: true, description: 'Its user on the other broker.' }),
    passwordEnv: t.exposeString('passwordEnv', { nullable: true, description: "The name of its password's variable." }),
    retryInterval: t.expose('retryInterval', { type: 'Duration', description: 'The first wait between connects.' }),
    retryIntervalMultiplier: t.exposeFloat('retryIntervalMultiplier', { description: 'How that wait grows.' }),
    maxRetryInterval: t.expose('maxRetryInterval', { type: 'Duration', description: 'The longest wait.' }),
    reconnectAttempts: t.exposeInt('reconnectAttempts', { description: 'How often it tries; -1 for ever.' }),
    duplicateDetection: t.exposeBoolean('duplicateDetection', { description: 'Whether the target drops repeats.' }),
    highAvailability: t.exposeBoolean('highAvailability', { description: 'Whether it follows a failover.' }),
    onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
  }),
});

export const OwnedAddressType = builder.objectRef<OwnedAddress>('OwnedAddress').implement({
  description: 'The record of an address that Tapline made or adopted.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({ spec: t.expose('spec', { type: AddressSpec, description: 'What was asked for.' }) }),
});

export const OwnedQueueType = builder.objectRef<OwnedQueue>('OwnedArtemisQueue').implement({
  description: 'The record of an Artemis queue that Tapline made or adopted.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({ spec: t.expose('spec', { type: QueueSpec, description: 'What was asked for.' }) }),
});

export const OwnedBridgeType = builder.objectRef<OwnedBridge>('OwnedBridge').implement({
  description: 'The record of a bridge that Tapline made or adopted.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({ spec: t.expose('spec', { type: BridgeSpec, description: 'What was asked for.' }) }),
});
