import { isDeepStrictEqual } from 'node:util';
import type { AuditTrail } from '../access/audit.ts';
import { type NodeTarget, RECONCILER } from '../access/broker-writes.ts';
import { attemptEach } from '../model/attempts.ts';
import type { Logger } from '../model/logger.ts';
import { isTap, type Resource, type Status } from '../model/resource.ts';
import type { Broker } from '../port/broker.ts';
import type { Fleet, Inspection } from '../port/fleet.ts';
import type { Health } from '../port/health.ts';
import type { Membership } from '../store/gateways/membership.ts';
import type { ResourceRecords } from '../store/resources/resources.ts';
import type { Capture } from './capture-port.ts';
import { converge, type Outcome } from './converge.ts';
import type { BrokerLocks } from './placement/broker-locks.ts';
import type { Placement } from './placement/placement.ts';
import { withMaskMatches } from './status/masks.ts';
import { failedStatus, statusAfter } from './status/status.ts';
import { sweep } from './sweep.ts';

export interface ReconcilerParts {
  fleet: Fleet;
  records: ResourceRecords;
  capture: Capture;
  locks: BrokerLocks;
  placement: Placement;
  peers: Pick<Membership, 'confirm'>;
  audit: AuditTrail;
  logger: Logger;
  signal: AbortSignal;
  /** With its new status. */
  onStatus(resource: Resource, isForgotten: boolean): void;
}

export interface Reconciled {
  /** With its new status. */
  resource: Resource;
  /** By node name, for the active nodes. */
  outcomes: Map<string, Outcome>;
}

/** One pass over a broker: converges each active node, and records what was seen. */
export class Reconciler {
  readonly #parts: ReconcilerParts;
  readonly #warnings = new Map<string, string[]>();
  readonly #health = new Map<string, Health>();

  constructor(parts: ReconcilerParts) {
    this.#parts = parts;
  }

  /** Work on one broker's records and objects is serialised, among all gateways. */
  exclusively<Result>(broker: string, work: () => Promise<Result>): Promise<Result> {
    return this.#parts.locks.take(broker, work);
  }

  /** Orphans that the last full pass left on the broker. */
  warnings(broker: string): string[] {
    return this.#warnings.get(broker) ?? [];
  }

  /** A full pass: this gateway's share of the broker's unfinished resources, and the sweep. */
  async runOnce(broker: Broker): Promise<Resource[]> {
    // Outside the lock, so that a broker that hangs holds nobody up.
    const inspection = await this.#parts.fleet.inspect(broker);
    this.#logHealth(broker.name, inspection);
    return this.exclusively(broker.name, async () => {
      const records = await this.#parts.records.onBroker(broker.name);
      const unfinished = records.filter(({ intent, status }) => intent === 'erased' || status.state !== 'STOPPED');
      const share = await this.#parts.placement.share(broker.name, inspection, unfinished);
      const reconciled = await this.#pass(broker, inspection, share, null);
      return reconciled.map(({ resource }) => resource);
    });
  }

  /** A pass over one resource, on a caller's behalf; a tap moves to this gateway for it. Call it within `exclusively`. */
  async reconcile(resource: Resource, inspection: Inspection | null, actor: string): Promise<Reconciled> {
    const broker = this.#parts.fleet.find(resource.broker);
    if (!(await this.#parts.placement.takeOn(resource, inspection))) return { resource, outcomes: new Map() };
    if (!broker || !inspection) return { resource: await this.failUnconfigured(resource), outcomes: new Map() };
    const [reconciled] = await this.#pass(broker, inspection, [resource], actor);
    return reconciled as Reconciled;
  }

  /** Marks a resource whose broker has left every gateway's configuration. If the broker returns, the sweep finds an erased tap. */
  async failUnconfigured(resource: Resource): Promise<Resource> {
    const detail = `Broker ${JSON.stringify(resource.broker)} is no longer in the configuration, so whatever is on it stays there. Put it back to resume or remove this.`;
    if (isTap(resource) && resource.intent === 'erased')
      return this.forget({ ...resource, status: failedStatus(resource, detail) });
    return resource.status.state === 'STOPPED' ? resource : this.#record(resource, failedStatus(resource, detail));
  }

  /** Deletes the record, whatever the broker has. */
  async forget(resource: Resource): Promise<Resource> {
    await this.#parts.records.forget(resource);
    const { kind, name, broker, status } = resource;
    this.#parts.logger.info({ broker, kind, name, state: status.state, detail: status.detail }, 'record forgotten');
    this.#parts.onStatus(resource, true);
    return resource;
  }

  /** Where writes to the active nodes go. */
  targets(broker: Broker, { nodes }: Inspection, actor: string): NodeTarget[] {
    const { audit, locks, peers, signal } = this.#parts;
    const gateway = locks.gatewayOn(broker.name);
    const fence = (): Promise<void> => peers.confirm(gateway);
    const logger = this.#parts.logger.child({ broker: broker.name });
    const facet = broker.resources;
    return nodes.flatMap(({ name, identity, active }) =>
      facet && active
        ? [{ facet, broker: broker.name, node: name, identity, actor, audit, logger, signal, fence }]
        : [],
    );
  }

  async #pass(
    broker: Broker,
    inspection: Inspection,
    resources: readonly Resource[],
    actor: string | null,
  ): Promise<Reconciled[]> {
    const { capture, records, placement, signal } = this.#parts;
    if (!broker.resources || inspection.duplicateOf) {
      const detail = inspection.health.detail ?? 'The broker cannot be used.';
      return Promise.all(
        resources.map(async (each) => ({
          resource: await this.#record(each, failedStatus(each, detail)),
          outcomes: new Map(),
        })),
      );
    }

    for (const tap of resources.filter(isTap)) capture.expect(tap);
    const targets = this.targets(broker, inspection, actor ?? RECONCILER);
    const sweeps = actor === null;
    const passes = await Promise.all(
      targets.map(async (target) => ({ target, ...(await converge(target, capture, resources, sweeps)) })),
    );

    // What failed because the gateway is stopping says nothing about the broker.
    signal.throwIfAborted();
    const reconciled: Reconciled[] = [];
    await attemptEach(resources.entries(), async ([index, resource]) => {
      const outcomes = new Map(passes.map((pass) => [pass.target.node, pass.outcomes[index] as Outcome]));
      const seen = statusAfter(resource, inspection.nodes, outcomes);
      const status = isTap(resource) ? withMaskMatches(seen, resource, capture.maskMatches(resource.id)) : seen;
      for (const { node, isStandby } of status.nodes) {
        if (isTap(resource) && (isStandby || resource.intent === 'erased')) await capture.unfollow(resource, node);
      }
      const isGone = resource.intent === 'erased' && status.state === 'STOPPED';
      reconciled.push({
        resource: await (isGone ? this.forget({ ...resource, status }) : this.#record(resource, status)),
        outcomes,
      });
    });

    const finished = reconciled.map(({ resource }) => resource).filter(({ status }) => status.state === 'STOPPED');
    await placement.release(finished.filter(isTap));

    if (sweeps) {
      const warnings = await Promise.all(passes.map(({ target, unmatched }) => sweep(target, records, unmatched)));
      this.#warn(broker.name, warnings.flat());
    }
    return reconciled;
  }

  async #record(resource: Resource, status: Status): Promise<Resource> {
    if (isDeepStrictEqual(status, resource.status)) return resource;
    await this.#parts.records.saveStatus(resource, status);
    const { kind, name, broker } = resource;
    this.#parts.logger.info({ broker, kind, name, state: status.state, detail: status.detail }, 'status changed');
    const recorded = { ...resource, status };
    this.#parts.onStatus(recorded, false);
    return recorded;
  }

  #logHealth(broker: string, { health }: Inspection): void {
    if (isDeepStrictEqual(health, this.#health.get(broker))) return;
    this.#health.set(broker, health);
    this.#parts.logger[health.state === 'UP' ? 'info' : 'warn']({ broker, ...health }, 'broker health changed');
  }

  #warn(broker: string, warnings: string[]): void {
    for (const warning of warnings)
      if (!this.warnings(broker).includes(warning))
        this.#parts.logger.warn({ broker, warning }, 'orphan left in place');
    this.#warnings.set(broker, warnings);
  }
}
