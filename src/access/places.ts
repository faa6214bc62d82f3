import type { Declared, Resource } from '../model/resource.ts';
import { sourceAddress } from '../model/tap.ts';
import { sourceOf, targetsOf } from '../port/inventory.ts';
import type { Destination } from '../port/sending.ts';
import type { DivertDefinition } from '../vendors/artemis/routing/divert-model.ts';
import type { BindingItem, TopologyItems, TopologyKind } from '../vendors/rabbitmq/topology/model.ts';
import type { Place } from './grant.ts';

// Where each kind of thing lies. The switches are exhaustive, so a new kind does not compile until it has a place.

/** Of `address::queue`, the address counts. */
export function onArtemis(broker: string, ...names: string[]): Place {
  return { broker, vhost: null, names: names.map((name) => name.replace(/::.*/s, '')) };
}

/** All of a broker, or all of one vhost. */
export function whole(broker: string, vhost: string | null = null): Place {
  return { broker, vhost, names: 'ALL' };
}

export function endsOf(divert: DivertDefinition): string[] {
  const named = { ...divert, name: '' };
  return [sourceOf(named), ...targetsOf(named)];
}

export function placeOfResource(resource: Resource): Place {
  const { broker } = resource;
  switch (resource.kind) {
    case 'TAP': {
      const [{ rabbitmq }, name] = [resource.spec.source, sourceAddress(resource.spec)];
      return rabbitmq ? { broker, vhost: rabbitmq.vhost, names: [name] } : onArtemis(broker, name);
    }
    case 'DIVERT':
      return onArtemis(broker, ...endsOf(resource.spec));
    case 'ADDRESS_SETTING':
    case 'SECURITY_SETTING':
      return onArtemis(broker, resource.name);
    case 'EXCHANGE_BINDING':
      return { broker, vhost: resource.spec.vhost, names: [resource.spec.source, resource.spec.destination] };
    case 'POLICY':
      // No regular expression is known to stay within an address pattern.
      return whole(broker, resource.spec.vhost);
  }
}

/** To the default exchange, the key names a queue. */
export function placeOfDestination(broker: string, { artemis, rabbitmq }: Destination): Place {
  if (artemis) return onArtemis(broker, artemis.address);
  return { broker, vhost: rabbitmq.vhost, names: [rabbitmq.exchange || (rabbitmq.routingKey ?? '')] };
}

/** As much as a record's name tells, so that a refusal need not depend on whether the record exists. */
export function placeOfName({ broker, kind, name }: Pick<Declared, 'broker' | 'kind' | 'name'>): Place {
  const [vhost = '', ...names] = name.split('/').map((part) => part.replace(/%2[5F]/g, decodeURIComponent));
  switch (kind) {
    case 'DIVERT':
      return onArtemis(broker);
    case 'ADDRESS_SETTING':
    case 'SECURITY_SETTING':
      return onArtemis(broker, name);
    case 'EXCHANGE_BINDING':
      return { broker, vhost, names: names.slice(0, 2) };
    case 'POLICY':
      return whole(broker, vhost);
  }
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
