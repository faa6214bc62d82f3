import type { NodeSettings } from '../../model/settings.ts';
import { whyPortIsClosed } from '../../port/connection.ts';
import { failedNode, type Health, type NodeView } from '../../port/health.ts';
import type { CallMeter } from '../../port/meters.ts';
import type { RabbitSettings } from './config.ts';
import { Management } from './management.ts';
import type { AccessTokens } from './oauth/tokens.ts';
import { Dialer } from './taps/dialer.ts';

/** One RabbitMQ server. Every node of a cluster shows, and changes, the same definitions. */
export class RabbitNode {
  readonly name: string;
  readonly amqpUrl: string;
  readonly settings: RabbitSettings;
  readonly tokens: AccessTokens | undefined;
  readonly management: Management;
  /** With its own rate limit and connections, so that following an unbind waits behind no query or restore. */
  readonly urgent: Management;
  readonly dialer: Dialer;

  constructor(node: NodeSettings, settings: RabbitSettings, meter?: CallMeter, tokens?: AccessTokens) {
    this.name = node.name;
    this.amqpUrl = node.amqp;
    this.settings = settings;
    this.tokens = tokens;
    this.management = new Management(node.management, settings, meter, tokens);
    this.urgent = new Management(node.management, settings, meter, tokens);
    this.dialer = new Dialer(this);
  }

  async overview(): Promise<{ rabbitmq_version: string; cluster_name: string; node?: string }> {
    const overview = await this.management.get<Awaited<ReturnType<RabbitNode['overview']>>>(['overview'], {
      columns: 'rabbitmq_version,cluster_name,node',
      // Otherwise the broker adds up every queue's counters for each look.
      disable_stats: 'true',
    });
    if (typeof overview?.rabbitmq_version !== 'string') throw this.management.notManagement();
    return overview;
  }

  /** A token's user is whom the broker names, and may have its rights from the broker's own user of that name. */
  async account(): Promise<{ username: string; password: string }> {
    const { oauth, username, password } = this.settings;
    const self = oauth && (await this.management.get<{ name: string }>(['whoami']));
    return { username: self?.name ?? username, password };
  }

  async inspect(): Promise<NodeView> {
    try {
      const [overview, clusterId, health] = await Promise.all([this.overview(), this.#clusterId(), this.#amqpHealth()]);
      return {
        name: this.name,
        health,
        active: true,
        version: overview.rabbitmq_version,
        identity: clusterId ?? overview.cluster_name,
        persistent: true,
      };
    } catch (error) {
      return failedNode(this.name, error);
    }
  }

  /** Management can answer while AMQP does not. That is worth a connection only if there is another node to choose. */
  async #amqpHealth(): Promise<Health> {
    const up: Health = { state: 'UP', detail: null };
    if (this.settings.nodes.length === 1) return up;
    const why = await whyPortIsClosed(this.amqpUrl, this.settings.requestTimeoutMs);
    return why === null ? up : { state: 'DEGRADED', detail: `Cannot reach ${this.amqpUrl}: ${why}.` };
  }

  /** Only a policymaker or administrator may read it. A cluster's name is less: two may have the same. */
  async #clusterId(): Promise<string | null> {
    const { status, bytes } = await this.management.send({
      method: 'GET',
      path: ['global-parameters', 'internal_cluster_id'],
    });
    return status === 200 ? String((JSON.parse(bytes.toString()) as { value: unknown }).value) : null;
  }
}
