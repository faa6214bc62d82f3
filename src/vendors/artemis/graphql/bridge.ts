import { builder } from '../../../graphql/builder.ts';
import { listingOf } from '../../../graphql/paging/listing.ts';
import { addOwnership } from '../../../graphql/resources/owned.ts';
import { BRIDGE_COUNTERS, type BridgeItem, type Listed } from '../inventory/model.ts';
import { addListedFields, counterFields } from './listed.ts';
import { TransformerType } from './routing.ts';

export const BridgeType = builder.objectRef<Listed<BridgeItem>>('Bridge').implement({
  description: "An Artemis core bridge: it moves a queue's messages to another broker. Its credentials are never read.",
});

addListedFields<BridgeItem>(BridgeType, (t) => ({
  queueName: t.exposeString('queue', { description: 'The queue that it consumes.' }),
  forwardingAddress: t.exposeString('forwardingAddress', {
    nullable: true,
    description: "The address on the other broker; null for each message's own.",
  }),
  filter: t.exposeString('filter', { nullable: true, description: 'It moves only messages that match.' }),
  transformer: t.expose('transformer', {
    type: TransformerType,
    nullable: true,
    description: 'What changes each message.',
  }),
  staticConnectors: t.exposeStringList('staticConnectors', {
    description: 'The names of the connectors that it uses.',
  }),
  discoveryGroup: t.exposeString('discoveryGroup', { nullable: true, description: 'Where else it finds its target.' }),
  retryInterval: t.expose('retryIntervalMs', { type: 'Duration', description: 'The first wait between connects.' }),
  retryIntervalMultiplier: t.exposeFloat('retryIntervalMultiplier', { description: 'How that wait grows.' }),
  maxRetryInterval: t.expose('maxRetryIntervalMs', { type: 'Duration', description: 'The longest wait.' }),
  reconnectAttempts: t.exposeInt('reconnectAttempts', { description: 'How often it tries; -1 for ever.' }),
  duplicateDetection: t.exposeBoolean('duplicateDetection', {
    description: 'Whether it marks messages so that the target drops repeats.',
  }),
  highAvailability: t.exposeBoolean('highAvailability', { description: "Whether it follows its target's failover." }),
  started: t.exposeBoolean('started', { description: 'Whether it is started.' }),
  connected: t.exposeBoolean('connected', {
    nullable: true,
    description: "Whether it reaches its target; null where the broker's version does not tell.",
  }),
  ...counterFields(t, BRIDGE_COUNTERS),
}));
addOwnership(BridgeType, ({ name }, owners) => owners.of({ kind: 'BRIDGE', name }));

export const bridgeList = listingOf(BridgeType, { kind: 'bridges', counters: BRIDGE_COUNTERS });
