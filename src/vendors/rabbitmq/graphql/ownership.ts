import { following } from '../../../graphql/brokers/live.ts';
import { builder } from '../../../graphql/builder.ts';
import { oncePerRequest } from '../../../graphql/once.ts';
import { addOwnership, ownershipOn } from '../../../graphql/resources/owned.ts';
import { TapType } from '../../../graphql/taps/tap.ts';
import type { Maybe } from '../../../model/input.ts';
import type { ObjectName, Resource } from '../../../model/resource.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';
import type { Ownership } from '../../../reconcile/owned.ts';
import { bindingName, nameInVhost } from '../routing/model.ts';
import type { BindingItem } from '../topology/model.ts';
import { bindings, exchanges, queues } from './objects.ts';
import { policies } from './parameters.ts';

// The fields between a RabbitMQ broker's objects and Tapline's records.

function tapOf(vhost: string, name: ObjectName, owners: Ownership): Maybe<Resource> {
  const owner = owners.of(name);
  // A queue of the same name in another vhost is somebody's copy.
  return owner?.kind === 'TAP' && owner.spec.source.rabbitmq?.vhost === vhost ? owner : null;
}

/** A binding to a tap's queue is the tap's. */
function ownerOfBinding(binding: BindingItem, owners: Ownership): Maybe<Resource> {
  const name = bindingName({ ...binding, source: binding.name, arguments: binding.arguments.value });
  if (binding.destinationType !== 'QUEUE') return owners.of({ kind: 'EXCHANGE_BINDING', name });
  return (
    owners.of({ kind: 'QUEUE_BINDING', name }) ??
    tapOf(binding.vhost, { kind: 'QUEUE', name: binding.destination }, owners)
  );
}

addOwnership(
  queues.type,
  ({ vhost, name }, owners) =>
    owners.of({ kind: 'RABBITMQ_QUEUE', name: nameInVhost(vhost, name) }) ??
    tapOf(vhost, { kind: 'QUEUE', name }, owners),
);
addOwnership(
  exchanges.type,
  ({ vhost, name }, owners) =>
    owners.of({ kind: 'EXCHANGE', name: nameInVhost(vhost, name) }) ?? tapOf(vhost, { kind: 'EXCHANGE', name }, owners),
);
addOwnership(bindings.type, ownerOfBinding);
addOwnership(policies.type, ({ vhost, name, isOperator }, owners) =>
  isOperator ? null : owners.of({ kind: 'POLICY', name: nameInVhost(vhost, name) }),
);

const tapsOn = oncePerRequest(async (broker: string, context, info) =>
  indexBy((await ownershipOn(broker, context, info)).taps, ({ spec: { source } }) =>
    source.rabbitmq ? [JSON.stringify([source.rabbitmq.vhost, source.rabbitmq.exchange])] : [],
  ),
);

builder.objectField(exchanges.type, 'taps', (t) =>
  t.field({
    type: [TapType],
    nullable: true,
    description: "Tapline's taps on it, stopped ones included.",
    resolve: following(async ({ broker, vhost, name }, _args, _live, context, info) =>
      (await tapsOn(broker, context, info))(JSON.stringify([vhost, name])),
    ),
  }),
);

builder.objectField(TapType, 'sourceExchange', (t) =>
  exchanges.one(
    t,
    'The tapped exchange as its broker has it now; null if it does not exist, and for an Artemis tap.',
    ({ spec: { source } }) =>
      source.rabbitmq ? { vhost: source.rabbitmq.vhost, name: source.rabbitmq.exchange } : null,
  ),
);
