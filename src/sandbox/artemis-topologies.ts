import {
  type HaPolicy,
  withCluster,
  withDataIn,
  withHaPolicy,
  withRedistribution,
  withReplicationAcceptor,
} from './artemis/topology-xml.ts';
import { type ArtemisOptions, type ArtemisServer, newUsers, readBroker, readMBeans, startArtemis } from './artemis.ts';
import { Group } from './group.ts';
import { freePort, newPassword } from './server.ts';
import { createWorkspace } from './workspace.ts';

/** Members reach each other over loopback, which containers do not share: so they always run natively. */
type MemberOptions = Pick<ArtemisOptions, 'version' | 'editBrokerXml' | 'onProgress' | 'signal'>;

export interface PairOptions extends MemberOptions {
  policy: HaPolicy;
}

export interface ArtemisPair {
  primary: ArtemisServer;
  backup: ArtemisServer;
  /** Where the halves reach each other, which is what the cluster's topology shows. */
  clusterPorts: { primary: number; backup: number };
  /** Resolves once the primary is active and the backup could take over from it; after a failback too. */
  inSync(): Promise<void>;
  destroy(): Promise<void>;
}

export interface ArtemisCluster {
  nodes: ArtemisServer[];
  /** Resolves once each node has a working bridge to the other. */
  formed(): Promise<void>;
  destroy(): Promise<void>;
}

/** A primary and its backup, in sync. The backup takes over when the primary ends, and hands back when it returns. */
export function startArtemisPair({ policy, ...options }: PairOptions): Promise<ArtemisPair> {
  return Group.form(async (group) => {
    const ports = { primary: await freePort(), backup: await freePort() };
    const [users, password] = [newUsers(), newPassword()];
    const store = policy === 'shared-store' ? await group.add(createWorkspace('tapline-artemis-store')) : null;
    const start = (role: 'primary' | 'backup'): Promise<ArtemisServer> => {
      const port = ports[role];
      const editBrokerXml = (stock: string): string => {
        let xml = withCluster(stock, { port, ports: Object.values(ports), password });
        xml = withReplicationAcceptor(xml, port);
        xml = withHaPolicy(store ? withDataIn(xml, store.directory) : xml, policy, role);
        return options.editBrokerXml?.(xml) ?? xml;
      };
      return group.add(startArtemis({ ...options, runtime: 'native', name: role, users, editBrokerXml }));
    };
    const starting = start('primary');
    // Started together on an empty store, each may make up a node id of its own.
    const [primary, backup] = await Promise.all([
      starting,
      store ? starting.then(() => start('backup')) : start('backup'),
    ]);
    const inSync = (): Promise<void> =>
      group.until('The Artemis pair', [primary, backup], () => requireInSync(primary, backup, policy));
    await inSync();
    return { primary, backup, clusterPorts: ports, inSync, destroy: () => group.destroy() };
  });
}

async function requireInSync(primary: ArtemisServer, backup: ArtemisServer, policy: HaPolicy): Promise<void> {
  const attributes = ['Active', 'Started', 'ReplicaSync'];
  const [first, second] = await Promise.all([readBroker(primary, attributes), readBroker(backup, attributes)]);
  if (first.Active !== true) throw new Error('the primary is not active');
  if (second.Started !== true || second.Active !== false) throw new Error('the backup is not standing by');
  if (policy === 'replication' && (first.ReplicaSync !== true || second.ReplicaSync !== true)) {
    throw new Error('the backup has not caught up');
  }
}

/** Two active brokers that balance messages on demand and redistribute at once, with no backups. */
export function startArtemisCluster(options: Omit<MemberOptions, 'editBrokerXml'>): Promise<ArtemisCluster> {
  return Group.form(async (group) => {
    const ports = [await freePort(), await freePort()];
    const [users, password] = [newUsers(), newPassword()];
    const nodes = await Promise.all(
      ports.map((port, index) => {
        const editBrokerXml = (xml: string): string => withRedistribution(withCluster(xml, { port, ports, password }));
        const name = `node${index + 1}`;
        return group.add(startArtemis({ ...options, runtime: 'native', name, users, port, editBrokerXml }));
      }),
    );
    const formed = (): Promise<void> =>
      group.until('The Artemis cluster', nodes, () => Promise.all(nodes.map(requirePeer)));
    await formed();
    return { nodes, formed, destroy: () => group.destroy() };
  });
}

/**
 * A node takes a peer out of its topology only when a working bridge to it fails. A peer that dies after it has announced
 * itself, and before the bridge consumes from its queue, stays listed.
 */
async function requirePeer(node: ArtemisServer): Promise<void> {
  const queues = await readMBeans(node, ['ConsumerCount'], ',subcomponent=queues,queue="$.artemis.internal.sf.*",*');
  if (!queues.some(({ ConsumerCount }) => Number(ConsumerCount) > 0)) throw new Error('a node has no bridge');
}
