import { Failure } from '../../model/failure.ts';
import type { NodeSettings } from '../../model/settings.ts';
import { failedNode, type NodeView } from '../../port/health.ts';
import type { CallMeter } from '../../port/meters.ts';
import type { ArtemisSettings } from './config.ts';
import { assumedDialect, type Dialect, learnDialect } from './dialect.ts';
import { AmqpEndpoint } from './drain/endpoint.ts';
import { type Answers, JolokiaClient } from './jolokia/client.ts';
import { ANY_BROKER, MBeans } from './jolokia/mbeans.ts';
import { type Answer, exec, type JolokiaRequest, read } from './jolokia/protocol.ts';
import { JolokiaTransport } from './jolokia/transport.ts';

/** Read with every request, so that nothing is ever concluded from a passive or starting node's empty lists. */
export interface NodeFacts extends Dialect {
  Active: boolean;
  NodeID: string;
  Version: string;
  UptimeMillis: number;
  PersistenceEnabled: boolean;
}

const FACTS = ['Active', 'NodeID', 'Version', 'UptimeMillis', 'PersistenceEnabled'];

/** A slow answer moves the time of the broker's start by less than this; a restart, by more. */
const START_SLACK_MS = 5000;
/** The broker logs each denied call, so they are not tried often. */
const UNSURE_DIALECT_MS = 5 * 60_000;

export function isVersionBefore(version: string, major: number, minor: number): boolean {
  const [ownMajor = 0, ownMinor = 0] = version.split('.').map((part) => Number.parseInt(part, 10));
  return ownMajor < major || (ownMajor === major && ownMinor < minor);
}

/** One Artemis server: its management and messaging endpoints. */
export class ArtemisNode {
  readonly name: string;
  readonly amqp: AmqpEndpoint;
  readonly #jolokia: JolokiaClient;
  readonly #stated: ArtemisSettings['wildcards'];
  #dialect: Dialect;
  #learning: { startedAt: number; at: number; done: Promise<void> } | null = null;
  #mbeans: MBeans | null = null;
  #identity: string | null = null;

  constructor(node: NodeSettings, broker: ArtemisSettings, meter?: CallMeter) {
    this.name = node.name;
    this.#stated = broker.wildcards;
    this.#dialect = assumedDialect(broker.wildcards);
    this.amqp = new AmqpEndpoint(node.amqp, broker);
    this.#jolokia = new JolokiaClient(
      new JolokiaTransport(node.management, { ...broker, ...node }, meter),
      broker.maxRequestsPerSecond,
    );
  }

  /** The id that it last answered with. */
  get identity(): string | null {
    return this.#identity;
  }

  /** As of its last answer while active. */
  get dialect(): Dialect {
    return this.#dialect;
  }

  async inspect(): Promise<NodeView> {
    try {
      const { facts } = await this.#ask(() => ({}));
      return {
        name: this.name,
        health: { state: 'UP', detail: null },
        active: facts.Active,
        version: facts.Version,
        identity: facts.NodeID || null,
        persistent: facts.PersistenceEnabled,
      };
    } catch (error) {
      return failedNode(this.name, error);
    }
  }

  /** One bulk request to an active node. */
  async query<Requests extends Record<string, JolokiaRequest>>(
    build: (mbeans: MBeans) => Requests,
  ): Promise<{ facts: NodeFacts; answers: Answers<Requests> }> {
    const result = await this.#ask(build);
    if (!result.facts.Active) throw new Failure('BROKER_UNREACHABLE', `Node ${this.name} is not active.`);
    return result;
  }

  /** Calls an operation of the broker's own MBean. */
  write(operation: string, ...args: (string | boolean)[]): Promise<void> {
    return this.writeTo(({ broker }) => exec(broker, operation, ...args));
  }

  async writeTo(build: (mbeans: MBeans) => JolokiaRequest): Promise<void> {
    for (const answer of await this.writeEach((mbeans) => [build(mbeans)])) answer.value();
  }

  /**
   * A passive backup takes writes and may then fail to take over, so `Active` is checked before each request.
   * There is no conditional write, so one can still land on a node that steps down just then.
   */
  async writeEach(build: (mbeans: MBeans) => JolokiaRequest[]): Promise<Answer[]> {
    await this.query(() => ({}));
    return this.#jolokia.write(build(await this.#discover()));
  }

  close(): Promise<void> {
    return this.#jolokia.close();
  }

  async #ask<Requests extends Record<string, JolokiaRequest>>(
    build: (mbeans: MBeans) => Requests,
  ): Promise<{ facts: NodeFacts; answers: Answers<Requests> }> {
    const mbeans = await this.#discover();
    const requests = build(mbeans);
    const isActive = read(mbeans.broker, 'Active');
    const all = await this.#jolokia.query({ wasActive: isActive, ...requests, nodeFacts: read(mbeans.broker, FACTS) });
    const { wasActive, nodeFacts } = all as Record<'wasActive' | 'nodeFacts', Answer>;
    // The broker may come back under another name.
    if (nodeFacts.reply.status === 404) this.#mbeans = null;
    const facts = nodeFacts.value<NodeFacts>();
    this.#identity = facts.NodeID || this.#identity;
    const Active = facts.Active && wasActive.value<boolean>();
    if (Active) await this.#learn(mbeans, Date.now() - facts.UptimeMillis);
    return { facts: { ...facts, ...this.#dialect, Active }, answers: all };
  }

  /** Only a restart changes the version or the syntax. */
  #learn({ broker }: MBeans, startedAt: number): Promise<void> {
    const last = this.#learning;
    const isSure = this.#dialect.isSure || Date.now() - (last?.at ?? 0) < UNSURE_DIALECT_MS;
    if (last && isSure && startedAt - last.startedAt < START_SLACK_MS) return last.done;
    const done = learnDialect(this.#jolokia, broker, this.#stated).then(
      (dialect) => {
        this.#dialect = dialect;
      },
      (error) => {
        this.#learning = null;
        throw error;
      },
    );
    this.#learning = { startedAt, at: Date.now(), done };
    return done;
  }

  async #discover(): Promise<MBeans> {
    if (this.#mbeans) return this.#mbeans;
    const { search } = await this.#jolokia.query({ search: { type: 'search', mbean: ANY_BROKER } });
    const [name, ...others] = search.value<string[]>();
    if (!name) {
      throw new Failure(
        'BROKER_UNREACHABLE',
        'Jolokia answers but shows no Artemis broker. It may be starting, have JMX management off, or be hidden from this user.',
      );
    }
    if (others.length > 0) {
      throw new Failure('UNSUPPORTED', 'This Jolokia serves several brokers. Tapline needs an endpoint for each.');
    }
    this.#mbeans = new MBeans(name);
    return this.#mbeans;
  }
}
