import { type Hazard, hazard } from '../../model/hazard.ts';
import type { NodeView } from '../../port/health.ts';
import type { MBeans } from './jolokia/mbeans.ts';
import { type Answer, exec, type JolokiaRequest, read } from './jolokia/protocol.ts';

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

type ClusterKey = 'isClustered' | 'topology';

export function readCluster({ broker }: MBeans): Record<ClusterKey, JolokiaRequest> {
  return { isClustered: read(broker, 'Clustered'), topology: exec(broker, 'listNetworkTopology') };
}

/** As one node sees them; null if it does not tell. */
function membersOf({ isClustered, topology }: Record<ClusterKey, Answer>): Member[] | null {
  if (!isClustered.value<boolean>()) return [];
  return topology.reply.status === 200 ? topology.json<Member[]>() : null;
}

/** Why messages may be going to cluster members that no tap is on: a sentence for each. */
export function untappedMembers(answers: Record<ClusterKey, Answer>, identities: Identities): string[] {
  const members = membersOf(answers);
  if (!members) {
    return [
      "The broker is in a cluster and does not list the members, so one that the configuration lacks would go unseen. Let Tapline's broker user call listNetworkTopology.",
    ];
  }
  return members
    .filter(({ nodeID }) => !identities.includes(nodeID))
    .map(
      (member) =>
        `The cluster has a member at ${addressOf(member)} that no configured node has answered for. Messages sent to it are not captured, even if they are consumed elsewhere. Add it to the broker's nodes.`,
    );
}

/** What the cluster has and the configuration lacks. */
export function unlistedNodes(answers: Record<ClusterKey, Answer>, identities: Identities): Hazard[] {
  const backups = (membersOf(answers) ?? [])
    .filter(({ nodeID, backup }) => backup && identities.filter((identity) => identity === nodeID).length === 1)
    .map(
      (member) =>
        `The broker at ${addressOf(member)} has a backup at ${member.backup} that is not in the configuration. After a failover the tap goes on filling its buffer there, but nothing reads it. Add it to the broker's nodes.`,
    );
  // A node that has not answered yet may be that backup.
  const messages = [...untappedMembers(answers, identities), ...(identities.includes(null) ? [] : backups)];
  return messages.map((message) => hazard('NOTICE', 'UNLISTED_NODE', message));
}

/** A silent node whose partner is active is known as that one's standby, even to a tap that never met it. */
export function withStandbys(views: readonly NodeView[], identities: Identities): NodeView[] {
  return views.map((view, index) => {
    const identity = identities[index] ?? null;
    const hasActivePartner = views.some((other) => other.active && other.identity === identity);
    return view.identity === null && hasActivePartner ? { ...view, identity } : view;
  });
}
