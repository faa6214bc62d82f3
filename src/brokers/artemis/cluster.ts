import { type Hazard, hazard } from '../../model/hazard.ts';
import type { NodeView } from '../../model/health.ts';
import type { Answer } from './jolokia/protocol.ts';

/** A row of `listNetworkTopology`: one broker or pair, with messaging addresses. */
interface Member {
  nodeID: string;
  live?: string;
  primary?: string;
  backup?: string;
}

/** For each configured node, the id that it last answered with. */
export type Identities = readonly (string | null)[];

function addressOf({ primary, live, nodeID }: Member): string {
  return primary ?? live ?? nodeID;
}

/** What the cluster has and the configuration lacks, as one node sees it. A broker on its own has an empty topology. */
export function unlistedNodes(topology: Answer, identities: Identities): Hazard[] {
  // A user who may not ask can still tap.
  if (topology.reply.status !== 200) return [];
  return topology.json<Member[]>().flatMap((member) => {
    const listed = identities.filter((identity) => identity === member.nodeID).length;
    if (listed === 0) {
      const message = `The cluster has a member at ${addressOf(member)} that no configured node has answered for. Messages sent to it are not captured, even if they are consumed elsewhere, and leave no gap. Add it to the broker's nodes.`;
      return [hazard('NOTICE', 'UNLISTED_NODE', message)];
    }
    // A node that has not answered yet may be that backup.
    if (!member.backup || listed > 1 || identities.includes(null)) return [];
    const message = `The broker at ${addressOf(member)} has a backup at ${member.backup} that is not in the configuration. After a failover the tap goes on filling its buffer there, but nothing reads it. Add it to the broker's nodes.`;
    return [hazard('NOTICE', 'UNLISTED_NODE', message)];
  });
}

/** A silent node whose partner is active is known as that one's standby, even to a tap that never met it. */
export function withStandbys(views: readonly NodeView[], identities: Identities): NodeView[] {
  return views.map((view, index) => {
    const identity = identities[index] ?? null;
    const hasActivePartner = views.some((other) => other.active && other.identity === identity);
    return view.identity === null && hasActivePartner ? { ...view, identity } : view;
  });
}
