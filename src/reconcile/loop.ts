import { attemptEach } from '../model/attempts.ts';
import type { Logger } from '../model/logger.ts';
import { repeat } from '../model/part.ts';
import type { Resource } from '../model/resource.ts';
import { Alarm, pause } from '../model/waiting.ts';
import type { Broker } from '../port/broker.ts';
import type { Fleet } from '../port/fleet.ts';
import type { Meters } from '../port/meters.ts';
import type { ResourceRecords } from '../store/resources/resources.ts';
import { asRemoved } from './changes/removal.ts';
import type { Placement } from './placement/placement.ts';
import type { Reconciler } from './reconciler.ts';

/** However often it is woken, a broker gets this much rest between passes. */
const REST_MS = 100;

export interface LoopParts {
  fleet: Fleet;
  records: ResourceRecords;
  reconciler: Reconciler;
  placement: Placement;
  meters: Meters;
  logger: Logger;
  intervalMs: number;
}

function removalTime(resource: Resource): number {
  const removeAt = resource.kind === 'TAP' && resource.intent === 'present' && resource.spec.removeAt;
  return removeAt ? Date.parse(removeAt) : Number.POSITIVE_INFINITY;
}

/** Reconciles each broker on its own: every interval, at a tap's `removeAt`, and early when woken. */
export class ReconcileLoop {
  readonly #parts: LoopParts;
  readonly #alarms: Map<string, Alarm>;
  readonly #peersChanged = new Alarm();

  constructor(parts: LoopParts) {
    this.#parts = parts;
    this.#alarms = new Map(parts.fleet.brokers.map(({ name }) => [name, new Alarm()]));
    parts.placement.onPassDue((broker) => {
      if (broker !== null) return this.wake(broker);
      for (const alarm of [...this.#alarms.values(), this.#peersChanged]) alarm.ring();
    });
  }

  wake(broker: string): void {
    this.#alarms.get(broker)?.ring();
  }

  /** Marks the resources of brokers that no living gateway has in its configuration. */
  async markUnconfigured(): Promise<void> {
    const { fleet, records, reconciler, placement } = this.#parts;
    const configured = await placement.configured();
    await attemptEach(new Set((await records.all()).map((resource) => resource.broker)), async (broker) => {
      if (fleet.find(broker) || configured.has(broker)) return;
      await reconciler.exclusively(broker, async () => {
        if ((await placement.configured()).has(broker)) return;
        await attemptEach(await records.onBroker(broker), (resource) => reconciler.failUnconfigured(resource));
      });
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { fleet, logger, intervalMs } = this.#parts;
    const passes = fleet.brokers.map((broker) => {
      const alarm = this.#alarms.get(broker.name) as Alarm;
      const loop = { name: 'reconcile pass', intervalMs: intervalMs - REST_MS, alarm, signal };
      return repeat({ ...loop, logger: logger.child({ broker: broker.name }) }, () =>
        this.#pass(broker, signal)
          .finally(() => pause(Math.min(REST_MS, intervalMs), signal))
          .then((at) => at - Date.now()),
      );
    });
    // A gateway's brokers cannot change while it runs, so only a change of gateways can leave a resource without one.
    const marking = { name: 'marking resources without a broker', alarm: this.#peersChanged, waitsFirst: true, signal };
    await Promise.all([...passes, repeat(marking, () => this.markUnconfigured().catch(() => intervalMs))]);
  }

  /** Resolves with the time of the next timed removal. */
  async #pass(broker: Broker, signal: AbortSignal): Promise<number> {
    const { reconciler, meters, logger } = this.#parts;
    const startedAt = performance.now();
    const seconds = (): number => (performance.now() - startedAt) / 1000;
    await this.#recordDueRemovals(broker.name).catch((err: unknown) => {
      if (!signal.aborted) logger.warn({ err, broker: broker.name }, 'a timed removal was not recorded');
    });
    try {
      const resources = await reconciler.runOnce(broker);
      const isSettled = resources.every(({ status }) => status.state === 'READY' || status.state === 'STOPPED');
      meters.reconciled(broker.name, isSettled ? 'converged' : 'unsettled', seconds());
      return resources.reduce((soonest, each) => Math.min(soonest, removalTime(each)), Number.POSITIVE_INFINITY);
    } catch (error) {
      if (!signal.aborted) meters.reconciled(broker.name, 'failed', seconds());
      throw error;
    }
  }

  async #recordDueRemovals(broker: string): Promise<void> {
    const { records, reconciler } = this.#parts;
    const due = async (): Promise<Resource[]> =>
      (await records.onBroker(broker)).filter((resource) => removalTime(resource) <= Date.now());
    if ((await due()).length === 0) return;
    await reconciler.exclusively(broker, async () => {
      await attemptEach(await due(), (resource) => records.replace(asRemoved(resource, 'removed')));
    });
  }
}
