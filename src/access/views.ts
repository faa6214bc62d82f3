import type { Broker } from '../port/broker.ts';
import type { Fleet } from '../port/fleet.ts';
import { outsideGrant, type Scope } from './grant.ts';

/** A limit for reading a list whole: a grant is applied before the page is cut, and SQL does not know its patterns. */
export const UNLIMITED = 2 ** 31 - 1;

/** The service with some members replaced. The others still run on the original, which has the private state. */
export function overriding<Service extends object>(service: Service, members: Partial<Service>): Service {
  return new Proxy(service, {
    get(target, key) {
      if (Object.hasOwn(members, key)) return members[key as keyof Service];
      const member: unknown = Reflect.get(target, key);
      return typeof member === 'function' ? member.bind(target) : member;
    },
  });
}

/** A broker outside the grant and one that does not exist get the same answers. */
export function fleetWithin(fleet: Fleet, scope: Scope): Fleet {
  if (!scope.isNarrowed) return fleet;
  const brokers = fleet.brokers.filter((broker) => scope.reaches(broker));
  const find = (name: string): Broker | undefined => brokers.find((broker) => broker.name === name);
  return overriding(fleet, {
    brokers,
    find,
    require(name) {
      const broker = find(name);
      if (broker) return broker;
      throw outsideGrant(`any broker named ${JSON.stringify(name)}`);
    },
  });
}

/** Unlike a generator, it passes `return()` on while it waits. */
export function streamOf<Event>(
  events: AsyncIterableIterator<Event>,
  isWanted: (event: Event) => boolean,
): AsyncIterableIterator<Event> {
  return {
    async next() {
      for (;;) {
        const result = await events.next();
        if (result.done || isWanted(result.value)) return result;
      }
    },
    return: async () => (await events.return?.()) ?? { done: true, value: undefined },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
