import type { FieldMap, ObjectFieldBuilder } from '@pothos/core';
import { Scope } from '../../../access/grant.ts';
import { following, oncePerLive } from '../../../graphql/brokers/live.ts';
import { builder, type Types } from '../../../graphql/builder.ts';
import { TAKES_DEAD_LETTERS } from '../../../graphql/queues/queue.ts';
import { remember } from '../../../model/memo.ts';
import { deadLetterTest } from '../topology/dead-letters.ts';
import { Topology } from '../topology/topology.ts';
import { permissions, topicPermissions, users } from './accounts.ts';
import { RabbitMQBroker } from './broker.ts';
import { bindings, exchanges, queues, vhosts } from './objects.ts';
import { federationUpstreams, policies, shovels } from './parameters.ts';
import { topologyOf } from './topology-type.ts';
import './ownership.ts';

// The fields that lead to a RabbitMQ broker's objects, and from one to another.

/** The lists that a broker has, and each of its vhosts. */
function contents<From extends { name: string }>(
  t: ObjectFieldBuilder<Types, From>,
  where?: (from: From) => { vhost: string },
): FieldMap {
  return {
    exchanges: exchanges.list(t, 'Its exchanges, the built-in ones included.', where),
    queues: queues.list(t, 'Its queues and streams.', where),
    bindings: bindings.list(t, "Its bindings, the default exchange's included.", where),
    policies: policies.list(t, 'Its policies, whoever made them.', where),
    operatorPolicies: policies.list(t, 'Its operator policies.', where, 'operatorPolicies'),
    shovels: shovels.list(t, 'Its dynamic shovels.', where),
    federationUpstreams: federationUpstreams.list(t, 'Its federation upstreams.', where),
    permissions: permissions.list(t, 'Who may do what.', where),
    topicPermissions: topicPermissions.list(t, 'Who may use which routing keys.', where),
  };
}

builder.objectFields(RabbitMQBroker, (t) => {
  const name = t.arg.string({ required: true, description: 'Its whole name.' });
  const vhost = t.arg.string({ required: true, defaultValue: '/', description: "Its vhost's name." });
  const given = (_: unknown, args: Record<string, string>): Record<string, string> => args;
  return {
    vhosts: vhosts.list(t, 'Its vhosts.'),
    unreadVhosts: t.stringList({
      nullable: true,
      description:
        "The vhosts that Tapline's broker user may not enter. The lists of the whole broker lack their objects. Null, with an error, if even their names are hidden.",
      resolve: following((_broker, _args, live) => topologyOf(live).unreadVhosts()),
    }),
    ...contents(t),
    users: users.list(t, 'Its users.'),
    vhost: vhosts.one(t, 'One vhost; null if there is none.', given, { args: { name } }),
    exchange: exchanges.one(t, 'One exchange; null if there is none.', given, { args: { vhost, name } }),
    queue: queues.one(t, 'One queue; null if there is none.', given, { args: { vhost, name } }),
    policy: policies.one(t, 'One policy; null if there is none.', given, { args: { vhost, name } }),
    user: users.one(t, 'One user; null if there is none.', given, { args: { name } }),
  };
});

builder.objectFields(vhosts.type, (t) => contents(t, ({ vhost }) => ({ vhost })));

for (const { type } of [
  exchanges,
  queues,
  bindings,
  policies,
  shovels,
  federationUpstreams,
  permissions,
  topicPermissions,
]) {
  builder.objectField(type as typeof bindings.type, 'vhost', (t) =>
    vhosts.one(t, 'Its vhost.', ({ vhost }) => ({ name: vhost })),
  );
}

function named(vhost: string, name: string | null): { vhost: string; name: string } | null {
  return name === null ? null : { vhost, name };
}

builder.objectFields(exchanges.type, (t) => ({
  bindingsOut: bindings.list(t, 'The bindings whose source it is.', ({ vhost, name }) => ({ vhost, name })),
  bindingsIn: bindings.list(t, 'The bindings that lead to it from other exchanges.', ({ vhost, name }) => ({
    vhost,
    destination: name,
    destinationType: 'EXCHANGE',
  })),
  policy: policies.one(t, 'The policy that applies to it.', ({ vhost, policy }) => named(vhost, policy)),
}));

/** By vhost. A queue's sources may lie outside the caller's scope, since the answer names none. */
const deadLetterTestOf = oncePerLive((live) => {
  const all = live.scope.hasEveryName ? topologyOf(live) : new Topology(live.broker, live.inspection, Scope.EVERYTHING);
  return remember(async (vhost: string) => {
    const [queues, exchanges, bindings] = await Promise.all([
      all.list('queues', { vhost }),
      all.list('exchanges', { vhost }),
      all.list('bindings', { vhost }),
    ]);
    return deadLetterTest({ queues, exchanges, bindings });
  });
});

builder.objectFields(queues.type, (t) => ({
  takesDeadLetters: t.boolean({
    nullable: true,
    description: `${TAKES_DEAD_LETTERS} It does if a queue's dead-letter exchange and key can route to it, unless it is a work queue that gets messages back from a retry or a delay.`,
    resolve: following(async (queue, _args, live) => (await deadLetterTestOf(live)(queue.vhost))(queue)),
  }),
  bindings: bindings.list(t, "The bindings that lead to it, the default exchange's included.", ({ vhost, name }) => ({
    vhost,
    destination: name,
    destinationType: 'QUEUE',
  })),
  policy: policies.one(t, 'The policy that applies to it.', ({ vhost, policy }) => named(vhost, policy)),
  operatorPolicy: policies.one(
    t,
    'The operator policy that applies to it. While `effectivePolicy` is null, so is this, whether or not one applies.',
    ({ vhost, operatorPolicy }) => named(vhost, operatorPolicy),
    { kind: 'operatorPolicies' },
  ),
}));

builder.objectFields(bindings.type, (t) => ({
  source: exchanges.one(t, 'Its exchange.', ({ vhost, name }) => ({ vhost, name })),
  destinationQueue: queues.one(t, 'The queue that it leads to, if it leads to one.', (binding) =>
    named(binding.vhost, binding.destinationType === 'QUEUE' ? binding.destination : null),
  ),
  destinationExchange: exchanges.one(t, 'The exchange that it leads to, if it leads to one.', (binding) =>
    named(binding.vhost, binding.destinationType === 'EXCHANGE' ? binding.destination : null),
  ),
}));

builder.objectFields(policies.type, (t) => ({
  queues: queues.list(
    t,
    'The queues that it applies to; for an operator policy, some seconds late.',
    ({ vhost, name, isOperator }) => (isOperator ? { vhost, operatorPolicy: name } : { vhost, policy: name }),
  ),
  exchanges: exchanges.list(
    t,
    'The exchanges that it applies to. An operator policy has none.',
    ({ vhost, name, isOperator }) => (isOperator ? null : { vhost, policy: name }),
  ),
}));

builder.objectFields(users.type, (t) => ({
  permissions: permissions.list(t, 'What it may do in each vhost.', ({ name }) => ({ name })),
  topicPermissions: topicPermissions.list(t, 'The routing keys that it may use.', ({ name }) => ({ name })),
}));

for (const { type } of [permissions, topicPermissions]) {
  builder.objectField(type as typeof permissions.type, 'user', (t) =>
    users.one(t, 'Its user.', ({ name }) => ({ name })),
  );
}
