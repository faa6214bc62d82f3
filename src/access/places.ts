import type { Place } from '../model/place.ts';
import { whole } from '../model/place.ts';
import { sourceOf, targetsOf } from '../port/inventory.ts';
import type { Destination } from '../port/sending.ts';
import type { DivertDefinition } from '../vendors/artemis/routing/divert-model.ts';
import type { BindingItem, TopologyItems, TopologyKind } from '../vendors/rabbitmq/topology/model.ts';

// Where each kind of thing lies. The switches are exhaustive, so a new kind does not compile until it has a place.

/** Of `address::queue`, the address counts. */
export function onArtemis(broker: string, ...names: string[]): Place {
  return { broker, vhost: null, names: names.map((name) => name.replace(/::.*/s, '')) };
}

export function endsOf(divert: DivertDefinition): string[] {
  const named = { ...divert, name: '' };
  return [sourceOf(named), ...targetsOf(named)];
}

/** To the default exchange, the key names a queue. */
export function placeOfDestination(broker: string, { artemis, rabbitmq }: Destination): Place {
  if (artemis) return onArtemis(broker, artemis.address);
  return { broker, vhost: rabbitmq.vhost, names: [rabbitmq.exchange || (rabbitmq.routingKey ?? '')] };
}

export function placeInTopology(broker: string, kind: TopologyKind, item: TopologyItems[TopologyKind]): Place {
  const vhost = 'vhost' in item ? item.vhost : null;
  switch (kind) {
    case 'vhosts':
      return { broker, vhost, names: [] };
    case 'exchanges':
    case 'queues':
      return { broker, vhost, names: [item.name] };
    case 'bindings':
      return { broker, vhost, names: [item.name, (item as BindingItem).destination] };
    case 'policies':
    case 'operatorPolicies':
    case 'shovels':
    case 'federationUpstreams':
    case 'permissions':
    case 'topicPermissions':
      return whole(broker, vhost);
    case 'users':
      return whole(broker);
  }
}
