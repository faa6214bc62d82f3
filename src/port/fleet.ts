import { Failure } from '../model/failure.ts';
import { within } from '../model/waiting.ts';
import type { Broker } from './broker.ts';
import { type Capability, type Health, type NodeView, noCapabilities, overallHealth, unreadNode } from './health.ts';

export interface Inspection {
  nodes: NodeView[];
  health: Health;
  checkedAt: Date | null;
  /** Set when an earlier broker in the configuration turned out to be the same one. */
  duplicateOf: string | null;
}

/** How long a query waits for a broker before it settles for the last answer. */
const MAX_WAIT_MS = 2000;

/** What a fleet needs to know of a caller's grant. */
interface Reach {
  isNarrowed: boolean;
  reaches(broker: Broker): boolean;
  refusal(what: string): Failure;
}

/** The configured brokers, and what each last said of itself. */
export class Fleet {
  readonly brokers: readonly Broker[];
  readonly #narrowed: { from: Fleet; by: Reach } | undefined;
  readonly #asking = new Map<Broker, Promise<Inspection>>();
  readonly #latest = new Map<Broker, Inspection>();
  /** Every node identity that a broker has shown; kept while the broker is down. */
  readonly #identities = new Map<Broker, Set<string>>();

  constructor(brokers: readonly Broker[], narrowed?: { from: Fleet; by: Reach }) {
    this.brokers = brokers;
    this.#narrowed = narrowed;
  }

  /** A broker outside the grant and one that does not exist get the same answers. */
  within(scope: Reach): Fleet {
    if (!scope.isNarrowed) return this;
    return new Fleet(
      this.brokers.filter((broker) => scope.reaches(broker)),
      { from: this, by: scope },
    );
  }

  find(name: string): Broker | undefined {
    return this.brokers.find((broker) => broker.name === name);
  }

  require(name: string): Broker {
    const broker = this.find(name);
    if (broker) return broker;
    if (this.#narrowed) throw this.#narrowed.by.refusal(`any broker named ${JSON.stringify(name)}`);
    const known = this.brokers.map((each) => JSON.stringify(each.name)).join(', ');
    throw new Failure('NOT_FOUND', `No broker is named ${JSON.stringify(name)}. The configuration has: ${known}.`, {
      field: 'broker',
    });
  }

  /** Asks the broker, sharing a question that is already on its way. */
  inspect(broker: Broker): Promise<Inspection> {
    if (this.#narrowed) return this.#narrowed.from.inspect(broker);
    let asking = this.#asking.get(broker);
    if (!asking) {
      asking = this.#ask(broker).finally(() => this.#asking.delete(broker));
      this.#asking.set(broker, asking);
    }
    return asking;
  }

  /** As `inspect`, but a broker that hangs does not hold the caller up. */
  async inspectOrLast(broker: Broker): Promise<Inspection> {
    if (this.#narrowed) return this.#narrowed.from.inspectOrLast(broker);
    const inspection = (await within(MAX_WAIT_MS, this.inspect(broker))) ?? this.#latest.get(broker);
    if (inspection) return inspection;
    const health: Health = { state: 'UNKNOWN', detail: 'The broker has not answered yet.' };
    const nodes = broker.nodeNames.map((name) => unreadNode(name, health));
    return { nodes, health, checkedAt: null, duplicateOf: null };
  }

  async capabilities(broker: Broker, { nodes, health, duplicateOf }: Inspection): Promise<Capability[]> {
    if (duplicateOf) return noCapabilities(false, health.detail);
    const capabilities = await within(MAX_WAIT_MS, broker.capabilities(nodes));
    return capabilities ?? noCapabilities(null, 'The broker has not answered yet.');
  }

  async close(): Promise<void> {
    await Promise.all(this.brokers.map((broker) => broker.close()));
  }

  async #ask(broker: Broker): Promise<Inspection> {
    const earlier = this.brokers.slice(0, this.brokers.indexOf(broker));
    // A duplicate can only be told once the brokers before it have had their say.
    const unheard = earlier.filter((other) => !this.#identities.get(other)?.size);
    const [nodes] = await Promise.all([broker.inspect(), ...unheard.map((other) => this.inspectOrLast(other))]);
    const identities = nodes.flatMap(({ identity }) => identity ?? []);
    this.#identities.set(broker, new Set([...(this.#identities.get(broker) ?? []), ...identities]));

    const twin = earlier.find((other) => identities.some((identity) => this.#identities.get(other)?.has(identity)));
    const health: Health = twin
      ? {
          state: 'DOWN',
          detail: `This is the same broker as ${JSON.stringify(twin.name)}, so Tapline refuses to use it twice. Take one of the two out of the configuration.`,
        }
      : overallHealth(nodes);
    const inspection = { nodes, health, checkedAt: new Date(), duplicateOf: twin?.name ?? null };
    this.#latest.set(broker, inspection);
    return inspection;
  }
}

/** The nodes that can be read and written. Throws if there is none: such a broker is unknown, never empty. */
export function activeNodes(broker: Broker, { nodes, health, duplicateOf }: Inspection): string[] {
  const message = `Broker ${JSON.stringify(broker.name)} cannot be used. ${health.detail}`;
  if (duplicateOf) throw new Failure('REFUSED', message, { field: 'broker' });
  const active = nodes.filter((node) => node.active).map(({ name }) => name);
  if (active.length > 0) return active;
  throw new Failure(health.state === 'UNAUTHORIZED' ? 'BROKER_UNAUTHORIZED' : 'BROKER_UNREACHABLE', message);
}
