import { BY_TAG, tableFields, topologyType } from './topology-type.ts';

// RabbitMQ shows its accounts to administrators only, and so does Tapline.

const BY_USER = "Lists sort and filter by its user's name.";

export const users = topologyType({
  kind: 'users',
  name: 'RabbitMQUser',
  role: 'admin',
  description: "An account in the broker's own database. Its password hash is never shown.",
  fields: (t) => ({
    name: t.exposeString('name', { description: 'The name that it logs in with.' }),
    tags: t.exposeStringList('tags', { description: 'Such as `administrator` or `monitoring`.' }),
    ...tableFields(t, 'limits', 'Its limits on connections and channels.'),
  }),
  ...BY_TAG,
});

export const permissions = topologyType({
  kind: 'permissions',
  name: 'RabbitMQPermission',
  role: 'admin',
  description: `What one user may do in one vhost, as unanchored regular expressions for names. ${BY_USER}`,
  fields: (t) => ({
    userName: t.exposeString('name', { description: "Its user's name." }),
    configure: t.exposeString('configure', { description: 'What the user may declare and delete.' }),
    write: t.exposeString('write', { description: 'What the user may publish or bind to.' }),
    read: t.exposeString('read', { description: 'What the user may consume or bind from.' }),
  }),
});

export const topicPermissions = topologyType({
  kind: 'topicPermissions',
  name: 'RabbitMQTopicPermission',
  role: 'admin',
  description: `The routing keys that one user may use on one topic exchange, as regular expressions. ${BY_USER}`,
  fields: (t) => ({
    userName: t.exposeString('name', { description: "Its user's name." }),
    exchangeName: t.exposeString('exchange', { description: "Its exchange's name." }),
    write: t.exposeString('write', { description: 'The keys that the user may publish with.' }),
    read: t.exposeString('read', { description: 'The keys that the user may bind with.' }),
  }),
  filters: (t) => ({ exchange: t.string({ description: "Its exchange's whole name." }) }),
});
