import type { Tap } from '../../../model/resource.ts';
import type { BrokerObject } from '../../../port/broker.ts';
import { type Route, tapBindingName } from './bindings.ts';
import type { TapQueue } from './queues.ts';
import type { SourceBinding } from './source.ts';
import { boundExchange, rabbitSource } from './spec.ts';

// A tap's queues and bindings, as the reconciler sees them.

export type BindingSpec = (Route | { by: 'witness' }) & {
  vhost: string;
  exchange: string;
  queue: string;
  /** Set if the binding has outlived its queue: the settings to declare that with, for a moment. */
  lostQueue?: TapQueue['settings'];
};

export function queueObject({ vhost, name, settings }: Pick<TapQueue, 'vhost' | 'name' | 'settings'>): BrokerObject {
  return { kind: 'QUEUE', name, stage: 0, spec: { vhost, ...settings } };
}

/** An offline queue's payload is the node that has to return before it can be deleted. */
export function foundQueue(queue: TapQueue, isOffline = false): BrokerObject {
  return {
    ...queueObject(queue),
    // A count that is unknown must not pass for an empty queue.
    ...(!queue.isWitness && { messages: queue.messages ?? 1 }),
    ...(isOffline && { payload: [queue.node ?? 'unknown'] }),
  };
}

export function bindingObject(tap: Tap, queue: string, route: Route): BrokerObject {
  const source = rabbitSource(tap.spec);
  const spec = { vhost: source.vhost, exchange: boundExchange(source), queue, ...route };
  return { kind: 'BINDING', name: tapBindingName(queue, route), stage: 2, spec };
}

/** Several bindings can be one route; the payload names each of them for a removal. */
export function foundBindings(tap: Tap, bindings: readonly SourceBinding[]): BrokerObject[] {
  const objects = new Map<string, BrokerObject>();
  for (const { destination, route, propertiesKey } of bindings) {
    const object = bindingObject(tap, destination, route);
    objects.set(object.name, { ...object, payload: [...(objects.get(object.name)?.payload ?? []), propertiesKey] });
  }
  return [...objects.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
