import type { TopologyFacet } from '../../../model/topology.ts';
import type { RabbitNode } from '../node.ts';

export function rabbitTopology(_named: (node: string) => RabbitNode): TopologyFacet {
  return {};
}
