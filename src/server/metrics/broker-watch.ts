import { messageOf } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import type { BrokerSettings, QueueMetricsSettings } from '../../model/settings.ts';
import { within } from '../../model/waiting.ts';
import type { Broker } from '../../port/broker.ts';
import type { Fleet, Inspection } from '../../port/fleet.ts';
import type { NodeView } from '../../port/health.ts';
import type { QueueLevel } from '../../port/queue-levels.ts';
import type { QueuesFacet } from '../../port/queues.ts';
import { keyOf, pickQueues, picksVhost } from './pick.ts';

export interface WatchedQueue extends QueueLevel {
  /** Null where the nodes share their queues. */
  node: string | null;
  isDeadLetter: boolean;
  ageSeconds: number | null;
}

export interface QueuesReading {
  queues: WatchedQueue[];
  /** Whether every node that may have queues was read. */
  isWhole: boolean;
  /** Beyond `maxQueues`. Null if no node was read. */
  omitted: number | null;
}

export interface BrokerReading {
  broker: string;
  nodes: NodeView[];
  /** Null if the configuration picks none. */
  queues: QueuesReading | null;
}

interface WatchOptions {
  fleet: Fleet;
  intervalMs: number;
  logger: Logger;
}

/** With the two seconds that the fleet waits, these stay under Prometheus's default timeout of ten. */
const LEVELS_TIMEOUT_MS = 4000;
const AGES_TIMEOUT_MS = 2000;
const MAX_REUSE_MS = 5000;
/** A timestamp further ahead than clocks differ is no time of sending, or is in another unit. */
const MAX_SKEW_MS = 60_000;

function ageOf(sentAt: number | null | undefined): number | null {
  const now = Date.now();
  return sentAt && sentAt > 0 && sentAt < now + MAX_SKEW_MS ? Math.max(0, now - sentAt) / 1000 : null;
}

/** Reads one broker when a scrape asks. Scrapes share a reading while it runs, and for a short time after. */
export class BrokerWatch {
  readonly #broker: Broker;
  readonly #settings: QueueMetricsSettings | undefined;
  readonly #options: WatchOptions;
  #last: { reading: Promise<BrokerReading>; expiresAt: number } | undefined;
  /** The questions that are still open. One that was given up on is not asked again meanwhile. */
  readonly #open = new Set<string>();
  readonly #failing = new Set<string>();

  constructor({ name, metrics }: BrokerSettings, options: WatchOptions) {
    this.#broker = options.fleet.require(name);
    this.#settings = metrics;
    this.#options = options;
  }

  read(): Promise<BrokerReading> {
    if (this.#last && performance.now() < this.#last.expiresAt) return this.#last.reading;
    const reading = this.#readAnew().finally(() => {
      last.expiresAt = performance.now() + Math.min(this.#options.intervalMs, MAX_REUSE_MS);
    });
    const last = { reading, expiresAt: Number.POSITIVE_INFINITY };
    this.#last = last;
    return reading;
  }

  async #readAnew(): Promise<BrokerReading> {
    const { name, queues: facet } = this.#broker;
    const inspection = await this.#options.fleet.inspectOrLast(this.#broker);
    const queues = this.#settings && facet ? await this.#readQueues(facet, this.#settings, inspection) : null;
    return { broker: name, nodes: inspection.nodes, queues };
  }

  async #readQueues(
    facet: QueuesFacet,
    settings: QueueMetricsSettings,
    inspection: Inspection,
  ): Promise<QueuesReading> {
    const active = inspection.duplicateOf ? [] : inspection.nodes.filter((node) => node.active);
    const answers = active.map(async ({ name: node }) => {
      const levels = await this.#ask(`the queues of node ${node}`, LEVELS_TIMEOUT_MS, () => facet.levels(node));
      return levels ? [{ node, levels }] : [];
    });
    const read = (await Promise.all(answers)).flat();
    if (read.length === 0) return { queues: [], isWhole: false, omitted: null };

    const { kept, omitted } = pickQueues(
      settings,
      read.flatMap(({ levels }) => levels.queues),
    );
    const queues = read.map(async ({ node, levels }) => {
      const picked = levels.queues.filter((each) => kept.has(keyOf(each)));
      const filled = picked.filter(({ messages }) => messages);
      const times = await this.#ask(`the ages on node ${node}`, AGES_TIMEOUT_MS, () => levels.headTimes(filled));
      const ages = new Map(filled.map((each, index) => [each, ageOf(times?.[index])]));
      return picked.map((each) => ({
        ...each,
        node: facet.spansNodes ? null : node,
        isDeadLetter: kept.get(keyOf(each)) === true,
        ageSeconds: ages.get(each) ?? null,
      }));
    });
    const all = (await Promise.all(queues)).flat();
    // A silent node has no queues of its own while its failover partner is active.
    const isCovered = ({ active: isActive, identity }: NodeView): boolean =>
      isActive !== null || (identity !== null && active.some((other) => other.identity === identity));
    const closed = read.flatMap(({ levels }) => levels.closedVhosts).filter((each) => picksVhost(settings, each));
    const remedy = `Tapline's user may not enter ${JSON.stringify(closed)}. Give it a permission there, or set metrics.vhosts.`;
    this.#note('the queues of some vhosts', closed.length > 0 ? remedy : null);
    const isWhole =
      closed.length === 0 &&
      read.length === active.length &&
      inspection.nodes.every(isCovered) &&
      all.every(({ messages }) => messages !== null);
    return { queues: all, isWhole, omitted };
  }

  /** Null if it fails or takes too long. */
  async #ask<Answer>(what: string, timeoutMs: number, question: () => Promise<Answer>): Promise<Answer | null> {
    if (this.#open.has(what)) return null;
    this.#open.add(what);
    let reason = `No answer came within ${timeoutMs / 1000} seconds.`;
    const asking = question()
      .catch((error: unknown) => {
        reason = messageOf(error);
        return null;
      })
      .finally(() => this.#open.delete(what));
    const answer = (await within(timeoutMs, asking)) ?? null;
    this.#note(what, answer === null ? reason : null);
    return answer;
  }

  /** Logs why something is missing, once for each spell. */
  #note(what: string, reason: string | null): void {
    if (reason === null) this.#failing.delete(what);
    else if (!this.#failing.has(what)) {
      this.#failing.add(what);
      this.#options.logger.warn({ broker: this.#broker.name, what, reason }, 'metrics are missing');
    }
  }
}
