import type { AuditTrail } from '../../../access/audit.ts';
import type { Scope } from '../../../access/grant.ts';
import { overriding } from '../../../access/views.ts';
import { Failure } from '../../../model/failure.ts';
import type { Logger } from '../../../model/logger.ts';
import { remember } from '../../../model/memo.ts';
import type { Principal } from '../../../model/principal.ts';
import { pause } from '../../../model/waiting.ts';
import type { Broker } from '../../../port/broker.ts';
import type { Fleet } from '../../../port/fleet.ts';
import type { Listing } from '../../../port/inventory.ts';
import type { Plan } from '../../../port/steps.ts';
import type { UnattendedRecords } from '../../../store/unattended.ts';
import { Inventory, type Row } from './inventory.ts';
import { type RemovalInput, type RemovedSubscription, SubscriptionRemoval } from './subscription-removal.ts';
import { UsageRecorder } from './usage.ts';

interface Parts {
  fleet: Fleet;
  audit: AuditTrail;
  records: UnattendedRecords;
  logger: Logger;
  /** The reconciler's. */
  intervalMs: number;
}

const INTERVALS_PER_LOOK = 6;
/** Looks take a hundredth of the time at most, however large the broker. */
const REST_PER_WORK = 100;
const LONGEST_REST_MS = 3_600_000;
/** Sorts those that are in use, or not known to be idle, after all others. */
const NEVER = Number.MAX_SAFE_INTEGER;

/** The durable topic subscriptions that the brokers' own clients have made. */
export class TopicSubscriptions {
  readonly #parts: Parts;
  readonly #bookOf = remember((broker: string) => new UsageRecorder(broker, this.#parts.records));

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  within(scope: Scope): TopicSubscriptions {
    return overriding<TopicSubscriptions>(this, {
      planRemoval: async (input) => new SubscriptionRemoval(this.#parts, input, scope).plan(),
      remove: async (input, principal) => new SubscriptionRemoval(this.#parts, input, scope).carryOut(principal),
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const readable = this.#parts.fleet.brokers.filter(({ inventory }) => inventory);
    await Promise.all(readable.map((broker) => this.#watch(broker, signal)));
  }

  async lookOnce(broker: Broker): Promise<void> {
    const inventory = new Inventory(broker, this.#parts.fleet.inspect(broker));
    await this.#bookOf(broker.name).look(() => inventory.usage());
  }

  /** It counts as a look, so it reads them all: one that a look lacks is taken to be gone. */
  async list(broker: string, inventory: Inventory): Promise<Listing<Row<'topicSubscriptions'>>> {
    const { rows, unreadNodes } = await this.#bookOf(broker).look(() => inventory.listAll('topicSubscriptions'));
    const sortable = (await inventory.visible('topicSubscriptions', rows)).map((row) => ({
      ...row,
      counters: { ...row.counters, unattendedSince: BigInt(row.unattendedSince?.getTime() ?? NEVER) },
    }));
    return { rows: sortable, unreadNodes };
  }

  async planRemoval(input: RemovalInput): Promise<Plan> {
    return new SubscriptionRemoval(this.#parts, input).plan();
  }

  async remove(input: RemovalInput, principal: Principal): Promise<RemovedSubscription> {
    return new SubscriptionRemoval(this.#parts, input).carryOut(principal);
  }

  async #watch(broker: Broker, signal: AbortSignal): Promise<void> {
    const { logger, intervalMs } = this.#parts;
    for (let tookMs = 0; ; ) {
      await pause(Math.min(Math.max(intervalMs * INTERVALS_PER_LOOK, tookMs * REST_PER_WORK), LONGEST_REST_MS), signal);
      if (signal.aborted) return;
      const startedAt = performance.now();
      try {
        await this.lookOnce(broker);
        tookMs = performance.now() - startedAt;
      } catch (err) {
        // The reconciler already reports a broker that is down.
        const level = err instanceof Failure ? 'debug' : 'warn';
        logger[level]({ err, broker: broker.name }, 'topic subscriptions not read');
      }
    }
  }
}
