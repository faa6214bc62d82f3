import type { Declared } from '../model/resource.ts';
import type { Broker } from '../port/broker.ts';
import { activeNodes, type Inspection } from '../port/fleet.ts';

export type Adoptable = Pick<Declared, 'broker' | 'kind' | 'name' | 'spec'>;

/** What a spec can describe on the active nodes, owned or not, by kind and name. Where nodes disagree, the first counts. */
export async function adoptableOn(broker: Broker, inspection: Inspection): Promise<Adoptable[]> {
  const found = new Map<string, Adoptable>();
  for (const node of activeNodes(broker, inspection)) {
    for (const each of (await broker.resources?.adoptable?.(node)) ?? []) {
      const key = JSON.stringify([each.kind, each.name]);
      if (!found.has(key)) found.set(key, { ...each, broker: broker.name });
    }
  }
  return [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, each]) => each);
}
