import { isDeepStrictEqual } from 'node:util';
import type { Item } from '../../../port/inventory.ts';
import type { NodeAnswer } from '../../../queues/listing/nodes.ts';
import type { Listed } from './model.ts';

/** No two nodes have these the same. */
const OF_ONE_NODE = { counters: null, instance: null };

function isAlike(one: Item, other: Item): boolean {
  return isDeepStrictEqual({ ...one, ...OF_ONE_NODE }, { ...other, ...OF_ONE_NODE });
}

function sum(one: Item['counters'], other: Item['counters']): Item['counters'] {
  return Object.fromEntries(Object.entries(one).map(([key, count = 0n]) => [key, count + (other[key] ?? 0n)]));
}

/** One row for each name, from the lists of a broker's nodes. */
export function mergeNodes<One extends Item>(
  broker: string,
  answers: readonly NodeAnswer<One[]>[],
  unreadNodes: string[],
): Listed<One>[] {
  const rows = new Map<string, Listed<One>>();
  for (const { node, value } of answers) {
    for (const item of value) {
      const row = rows.get(item.name);
      if (!row) {
        const perNode = [{ node, item }];
        rows.set(item.name, { broker, nodes: [node], perNode, differingNodes: [], unreadNodes, ...item });
        continue;
      }
      if (!isAlike(row.perNode[0]?.item as One, item)) row.differingNodes.push(node);
      row.nodes.push(node);
      row.perNode.push({ node, item });
      row.counters = sum(row.counters, item.counters);
    }
  }
  return [...rows.values()];
}
