import type { Fleet } from '../brokers/fleet.ts';
import type { Broker } from '../brokers/port.ts';
import type { Logger } from '../model/logger.ts';
import type { Meters } from '../model/meters.ts';
import type { Resource } from '../model/resource.ts';
import { Alarm, pause } from '../model/waiting.ts';
import type { ResourceRecords } from '../store/resources.ts';
import type { Reconciler } from './reconciler.ts';
import { asRemoved } from './removal.ts';

/** However often it is woken, a broker gets this much rest between passes. */
const REST_MS = 100;

export interface LoopParts {
  fleet: Fleet;
  records: ResourceRecords;
  reconciler: Reconciler;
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

  constructor(parts: LoopParts) {
    this.#parts = parts;
    this.#alarms = new Map(parts.fleet.brokers.map(({ name }) => [name, new Alarm()]));
  }

  wake(broker: string): void {
    this.#alarms.get(broker)?.ring();
  }

  /** The configuration cannot change while the gateway runs, so once at the start is enough. */
  async markStranded(): Promise<void> {
    const { fleet, records, reconciler } = this.#parts;
    for (const resource of await records.all()) if (!fleet.find(resource.broker)) await reconciler.strand(resource);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#parts.fleet.brokers.map((broker) => this.#runFor(broker, signal)));
  }

  async #runFor(broker: Broker, signal: AbortSignal): Promise<void> {
    const { reconciler, meters, logger, intervalMs } = this.#parts;
    while (!signal.aborted) {
      let nextRemovalAt = Number.POSITIVE_INFINITY;
      const startedAt = performance.now();
      const seconds = (): number => (performance.now() - startedAt) / 1000;
      try {
        await this.#recordDueRemovals(broker.name);
        const resources = await reconciler.runOnce(broker);
        const isSettled = resources.every(({ status }) => status.state === 'READY' || status.state === 'STOPPED');
        meters.reconciled(broker.name, isSettled ? 'converged' : 'unsettled', seconds());
        nextRemovalAt = resources.reduce((soonest, each) => Math.min(soonest, removalTime(each)), nextRemovalAt);
      } catch (err) {
        if (signal.aborted) return;
        meters.reconciled(broker.name, 'failed', seconds());
        logger.warn({ err, broker: broker.name }, 'reconcile pass failed');
      }
      await pause(Math.min(REST_MS, intervalMs), signal);
      await this.#alarms.get(broker.name)?.wait(Math.min(intervalMs - REST_MS, nextRemovalAt - Date.now()), signal);
    }
  }

  #recordDueRemovals(broker: string): Promise<void> {
    const { records, reconciler } = this.#parts;
    return reconciler.exclusively(broker, async () => {
      const due = (await records.onBroker(broker)).filter((resource) => removalTime(resource) <= Date.now());
      for (const resource of due) await records.replace(asRemoved(resource, 'removed'));
    });
  }
}
