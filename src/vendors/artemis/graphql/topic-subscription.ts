import { findableOnBroker, following, liveOn } from '../../../graphql/brokers/live.ts';
import { builder } from '../../../graphql/builder.ts';
import { guardFields } from '../../../graphql/guards.ts';
import { ACCEPTED_HAZARDS, mutation } from '../../../graphql/mutation.ts';
import { oncePerRequest } from '../../../graphql/once.ts';
import { listingOf } from '../../../graphql/paging/listing.ts';
import { SUBSCRIPTION_CONDITIONS } from '../inventory/filters.ts';
import { type Listed, SUBSCRIPTION_COUNTERS, type TopicSubscriptionItem } from '../inventory/model.ts';
import { AddressType } from './address.ts';
import { ArtemisBroker } from './broker.ts';
import { addListedFields, counterFields, inventoryOf } from './listed.ts';

const SIZE =
  "The backlog's size as the broker stores it. A message in two subscriptions counts in both. Null if a node did not tell.";
const UNATTENDED_SINCE =
  'Since when Tapline has found it without a consumer at every look. It may have been idle for longer, and a consumer that came and went between two looks is noticed only if it acknowledged something. Null while it has a consumer, and until a look that reads every node finds none.';
const DECODED = "Decoded from the queue's name, since the broker does not tell; null where that is not certain.";

const TopicSubscription = builder.objectRef<Listed<TopicSubscriptionItem>>('TopicSubscription').implement({
  description:
    "A durable multicast queue, which is how Artemis keeps a client's durable subscription to a topic. One that an operator made looks the same.",
  fields: (t) => ({
    unattendedSince: t.field({
      type: 'DateTime',
      nullable: true,
      description: UNATTENDED_SINCE,
      resolve: ({ unattendedSince }) => unattendedSince,
    }),
    address: t.field({
      type: AddressType,
      nullable: true,
      description: 'Its topic.',
      resolve: following(({ address }, _args, live) => inventoryOf(live).find('addresses', address)),
    }),
  }),
});

function sizeOf(item: TopicSubscriptionItem & Partial<Listed<TopicSubscriptionItem>>): bigint | undefined {
  return item.perNode?.some((each) => each.item.counters.sizeBytes === undefined) ? undefined : item.counters.sizeBytes;
}

addListedFields<TopicSubscriptionItem>(TopicSubscription, (t) => ({
  addressName: t.exposeString('address', { description: "Its topic's name." }),
  clientId: t.exposeString('clientId', {
    nullable: true,
    description: `Its client's id or, for a shared MQTT subscription, the share's name. ${DECODED}`,
  }),
  subscriptionName: t.exposeString('subscriptionName', {
    nullable: true,
    description: `The name that its client gave it; MQTT gives none. ${DECODED}`,
  }),
  user: t.exposeString('user', { nullable: true, description: 'The broker user who made it, if the broker tells.' }),
  filter: t.exposeString('filter', { nullable: true, description: 'It takes only messages that match.' }),
  configurationManaged: t.exposeBoolean('configurationManaged', {
    nullable: true,
    description: 'Whether the broker marks it as managed by broker.xml; null if the broker did not tell.',
  }),
  sizeBytes: t.field({ type: 'BigInt', nullable: true, description: SIZE, resolve: sizeOf }),
  ...counterFields(t, SUBSCRIPTION_COUNTERS),
}));

const subscriptionList = listingOf(TopicSubscription, {
  kind: 'topicSubscriptions',
  conditions: SUBSCRIPTION_CONDITIONS,
  counters: { ...SUBSCRIPTION_COUNTERS, sizeBytes: SIZE, unattendedSince: UNATTENDED_SINCE },
  filters: (t) => ({
    address: t.string({ description: "Its topic's whole name." }),
    clientId: t.string({ description: 'Its whole `clientId`.' }),
    hasConsumers: t.boolean({ description: 'Whether it has a consumer on any node.' }),
    minMessageCount: t.field({ type: 'BigInt', description: 'The least `messageCount`.' }),
    unattendedFor: t.field({ type: 'Duration', description: 'The least time since `unattendedSince`.' }),
  }),
});

const subscriptionsOn = oncePerRequest((broker: string, context, info) =>
  context.topicSubscriptions.list(broker, inventoryOf(liveOn(broker, context, info))),
);

findableOnBroker(TopicSubscription.name, 'artemis', async (key, { broker }, context, info) =>
  (await subscriptionsOn(broker.name, context, info)).rows.find(({ name }) => name === key),
);

builder.objectField(ArtemisBroker, 'topicSubscriptions', (t) =>
  subscriptionList(
    t,
    "Its clients' durable topic subscriptions. Anycast queues, and the broker's and Tapline's own, are left out.",
    ({ name }, _live, context, info) => subscriptionsOn(name, context, info),
  ),
);

mutation('removeTopicSubscription', {
  role: 'operator',
  description:
    "Deletes one of a broker's own durable subscriptions with its messages, once `acceptHazards` has `MESSAGES_LOST`. It refuses one that has a consumer, and any other kind of queue. It does not delete the address.",
  argument: 'Which subscription.',
  input: {
    description: "Which of a broker's own durable subscriptions to delete.",
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name." }),
      name: t.string({ required: true, description: "Its queue's name: `name` in `topicSubscriptions`." }),
      acceptHazards: guardFields(t).acceptHazards,
    }),
  },
  run: (input, { topicSubscriptions, principal }) => topicSubscriptions.remove(input, principal),
  plan: (input, { topicSubscriptions }) => topicSubscriptions.planRemoval(input),
  success: {
    description: 'The subscription was seen to be gone from every node.',
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({
      name: t.string({ description: "Its queue's name.", resolve: ({ subscription }) => subscription.name }),
      nodes: t.stringList({ description: 'The nodes that had it.', resolve: ({ subscription }) => subscription.nodes }),
      messageCount: t.field({
        type: 'BigInt',
        description: 'The messages that it held when it was read, just before its removal.',
        resolve: ({ subscription }) => subscription.counters.messageCount,
      }),
    }),
  },
});
