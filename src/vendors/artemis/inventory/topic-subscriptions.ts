import { Scope } from '../../../access/grant.ts';
import { Failure } from '../../../model/failure.ts';
import { remember } from '../../../model/memo.ts';
import { type Part, repeat } from '../../../model/part.ts';
import type { Principal } from '../../../model/principal.ts';
import { pause } from '../../../model/waiting.ts';
import type { Broker } from '../../../port/broker.ts';
import type { Listing } from '../../../port/inventory.ts';
import type { Plan } from '../../../port/steps.ts';
import type { UnattendedRecords } from '../../../store/unattended.ts';
import { isArtemis } from '../broker.ts';
import { Inventory, type Row } from './inventory.ts';
import {
  type RemovalInput,
  type RemovalParts,
  type RemovedSubscription,
  SubscriptionRemoval,
} from './subscription-removal.ts';
import { UsageRecorder } from './usage.ts';

interface Parts extends RemovalParts {
  records: UnattendedRecords;
  /** The reconciler's. */
  intervalMs: number;
}

const INTERVALS_PER_POLL = 6;
/** Polls take a hundredth of the time at most, however large the broker. */
const REST_PER_WORK = 100;
const LONGEST_REST_MS = 3_600_000;
/** Sorts those that are in use, or not known to be idle, after all others. */
const NEVER = Number.MAX_SAFE_INTEGER;

/** The durable topic subscriptions that the brokers' own clients have made. */
export class TopicSubscriptions implements Part {
  readonly #parts: Parts;
  readonly #scope: Scope;
  readonly #recorderOf: (broker: string) => UsageRecorder;

  constructor(
    parts: Parts,
    scope = Scope.EVERYTHING,
    recorderOf = remember((broker: string) => new UsageRecorder(broker, parts.records)),
  ) {
    this.#parts = parts;
    this.#scope = scope;
    this.#recorderOf = recorderOf;
  }

  within(scope: Scope): TopicSubscriptions {
    return new TopicSubscriptions(this.#parts, scope, this.#recorderOf);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#parts.fleet.brokers.filter(isArtemis).map((broker) => this.#watch(broker, signal)));
  }

  async pollOnce(broker: Broker): Promise<void> {
    const inventory = new Inventory(broker, this.#parts.fleet.inspect(broker));
    await this.#recorderOf(broker.name).poll(() => inventory.usage());
  }

  /** It counts as a poll, so it reads them all: one that a poll lacks is taken to be gone. */
  async list(broker: string, inventory: Inventory): Promise<Listing<Row<'topicSubscriptions'>>> {
    const { rows, unreadNodes } = await this.#recorderOf(broker).poll(() => inventory.listAll('topicSubscriptions'));
    const sortable = (await inventory.visible('topicSubscriptions', rows)).map((row) => ({
      ...row,
      counters: { ...row.counters, unattendedSince: BigInt(row.unattendedSince?.getTime() ?? NEVER) },
    }));
    return { rows: sortable, unreadNodes };
  }

  async planRemoval(input: RemovalInput): Promise<Plan> {
    return new SubscriptionRemoval(this.#parts, input, this.#scope).plan();
  }

  async remove(input: RemovalInput, principal: Principal): Promise<RemovedSubscription> {
    return new SubscriptionRemoval(this.#parts, input, this.#scope).carryOut(principal);
  }

  async #watch(broker: Broker, signal: AbortSignal): Promise<void> {
    const { logger, intervalMs } = this.#parts;
    let tookMs = 0;
    const restMs = (): number =>
      Math.min(Math.max(intervalMs * INTERVALS_PER_POLL, tookMs * REST_PER_WORK), LONGEST_REST_MS);
    await pause(restMs(), signal);
    await repeat({ name: 'reading topic subscriptions', intervalMs: LONGEST_REST_MS, logger, signal }, async () => {
      const startedAt = performance.now();
      try {
        await this.pollOnce(broker);
        tookMs = performance.now() - startedAt;
      } catch (err) {
        // The reconciler already reports a broker that is down.
        logger[err instanceof Failure ? 'debug' : 'warn']({ err, broker: broker.name }, 'topic subscriptions not read');
      }
      return restMs();
    });
  }
}
