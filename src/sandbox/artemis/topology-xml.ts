import { escapeXml, replace } from './etc.ts';

export type HaPolicy = 'replication' | 'shared-store';

export interface Membership {
  port: number;
  /** The port on which each member meets the others, this one's included. */
  ports: readonly number[];
  password: string;
}

const HA_POLICIES = {
  replication: {
    primary: '<check-for-active-server>true</check-for-active-server>',
    // With no third broker to ask, the vote on taking over is only a wait.
    backup: '<allow-failback>true</allow-failback><quorum-vote-wait>1</quorum-vote-wait>',
  },
  'shared-store': {
    primary: '<failover-on-shutdown>true</failover-on-shutdown>',
    backup: '<allow-failback>true</allow-failback><failover-on-shutdown>true</failover-on-shutdown>',
  },
} as const;

function inCore(xml: string, elements: string): string {
  return replace(xml, '</core>', `${elements}\n</core>`);
}

/** Static connectors on loopback, so that a member meets nobody else. A pair needs this too, to fail back. */
export function withCluster(xml: string, { port, ports, password }: Membership): string {
  const connectors = ports.map((each) => `<connector name="at-${each}">tcp://127.0.0.1:${each}</connector>`);
  const peers = ports.filter((each) => each !== port).map((each) => `<connector-ref>at-${each}</connector-ref>`);
  return inCore(
    xml,
    `<connectors>${connectors.join('')}</connectors>
    <cluster-user>cluster</cluster-user>
    <cluster-password>${password}</cluster-password>
    <cluster-connections>
      <cluster-connection name="sandbox">
        <connector-ref>at-${port}</connector-ref>
        <message-load-balancing>ON_DEMAND</message-load-balancing>
        <static-connectors>${peers.join('')}</static-connectors>
      </cluster-connection>
    </cluster-connections>`,
  );
}

/**
 * A port, and so threads, that replication shares with no client. The active half holds its storage lock until the other
 * confirms the first synchronisation. An AMQP consumer's acknowledgement waits for that lock on a thread of its
 * acceptor. If the confirmation has to come over the same thread, the broker shuts down 30 s later.
 */
export function withReplicationAcceptor(xml: string, port: number): string {
  const acceptor = `<acceptor name="replication">tcp://127.0.0.1:${port}?protocols=CORE</acceptor>`;
  return replace(xml, '</acceptors>', `${acceptor}</acceptors>`);
}

export function withHaPolicy(xml: string, policy: HaPolicy, role: 'primary' | 'backup'): string {
  return inCore(xml, `<ha-policy><${policy}><${role}>${HA_POLICIES[policy][role]}</${role}></${policy}></ha-policy>`);
}

export function withDataIn(xml: string, directory: string): string {
  return ['paging', 'bindings', 'journal', 'large-messages'].reduce(
    (result, kind) =>
      replace(
        result,
        new RegExp(`<${kind}-directory>[^<]*`),
        `<${kind}-directory>${escapeXml(`${directory}/${kind}`)}`,
      ),
    xml,
  );
}

/** Messages on a node with no consumer move at once to one that has. */
export function withRedistribution(xml: string): string {
  const catchAll = '<address-setting match="#">';
  return replace(xml, catchAll, `${catchAll}<redistribution-delay>0</redistribution-delay>`);
}
