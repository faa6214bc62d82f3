import {
  type HaPolicy,
  type LoadBalancing,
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

export interface ClusterOptions extends MemberOptions {
  /** By default 2. */
  size?: number | undefined;
  /** By default ON_DEMAND. Redistribution is on, with no delay. */
  loadBalancing?: LoadBalancing | undefined;
}

export interface ArtemisCluster {
  nodes: ArtemisServer[];
  /** Resolves once every node has a working bridge to every other. */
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
        let xml = withCluster(stock, { port, ports: Object.values(ports), password, loadBalancing: 'ON_DEMAND' });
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

/** Active brokers that balance messages between them, with no backups. */
export function startArtemisCluster({
  size = 2,
  loadBalancing = 'ON_DEMAND',
  ...options
}: ClusterOptions = {}): Promise<ArtemisCluster> {
  return Group.form(async (group) => {
    const ports = await Promise.all(Array.from({ length: size }, freePort));
    const [users, password] = [newUsers(), newPassword()];
    const nodes = await Promise.all(
      ports.map((port, index) => {
        const editBrokerXml = (stock: string): string => {
          const xml = withRedistribution(withCluster(stock, { port, ports, password, loadBalancing }));
          return options.editBrokerXml?.(xml) ?? xml;
        };
        const name = `node${index + 1}`;
        return group.add(startArtemis({ ...options, runtime: 'native', name, users, port, editBrokerXml }));
      }),
    );
    const formed = (): Promise<void> =>
      group.until('The Artemis cluster', nodes, () => Promise.all(nodes.map((node) => requirePeers(node, size - 1))));
    await formed();
    return { nodes, formed, destroy: () => group.destroy() };
  });
}

/**
 * A node takes a peer out of its topology only when a working bridge to it fails. A peer that dies after it has announced
 * itself, and before the bridge consumes from its queue, stays listed.
 */
async function requirePeers(node: ArtemisServer, count: number): Promise<void> {
  const queues = await readMBeans(node, ['ConsumerCount'], ',subcomponent=queues,queue="$.artemis.internal.sf.*",*');
  const peers = queues.filter(({ ConsumerCount }) => Number(ConsumerCount) > 0).length;
  if (peers < count) throw new Error(`a node has bridges to ${peers} of ${count} peers`);
}
