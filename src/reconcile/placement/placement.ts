import { givenUp, type Member } from '../../model/peers.ts';
import { isTap, type Resource } from '../../model/resource.ts';
import type { Inspection } from '../../port/fleet.ts';
import type { LeaseRecords } from '../../store/gateways/leases.ts';
import type { Membership } from '../../store/gateways/membership.ts';
import type { BrokerLocks } from './broker-locks.ts';
import type { Leases } from './leases.ts';
import { spread } from './spread.ts';

export interface PlacementParts {
  peers: Membership;
  locks: BrokerLocks;
  leases: Leases;
  records: LeaseRecords;
  /** Between a broker's passes. */
  intervalMs: number;
}

const PASS_DUE = 'pass due';

function isUsable({ nodes, duplicateOf }: Inspection): boolean {
  return !duplicateOf && nodes.some(({ active }) => active);
}

/**
 * Decides which gateway reconciles what. A broker is served by the gateways that reach it, or while none does, by all
 * that have it configured. Any of those sees to its diverts and settings; a tap is its lease holder's alone.
 */
export class Placement {
  readonly #parts: PlacementParts;
  /** For each broker that a peer reaches and this gateway does not, since when. */
  readonly #cutOffAt = new Map<string, number>();

  constructor(parts: PlacementParts) {
    this.#parts = parts;
  }

  /** Calls back when this gateway has something new to do on a broker; with null, perhaps on any. */
  onPassDue(listener: (broker: string | null) => void): void {
    const { peers } = this.#parts;
    peers.onBeat((hasChanged) => hasChanged && listener(null));
    peers.hear(PASS_DUE, (text) => text.startsWith(`${peers.self} `) && listener(text.slice(peers.self.length + 1)));
  }

  /** Each with the number of its taps. */
  async gateways(): Promise<(Member & { taps: number })[]> {
    const [members, leases] = await Promise.all([this.#parts.peers.members(), this.#parts.records.all()]);
    return members.map((each) => ({ ...each, taps: leases.filter(({ gateway }) => gateway === each.id).length }));
  }

  writerOf(tapId: string): Promise<string | null> {
    return this.#parts.records.holderOf(tapId);
  }

  /** The brokers in any living gateway's configuration. */
  async configured(): Promise<Set<string>> {
    return new Set((await this.#parts.peers.members()).flatMap(({ brokers }) => brokers));
  }

  /** Under the broker's lock: settles which of its unfinished resources this gateway's pass is for, and takes those taps. */
  async share(broker: string, inspection: Inspection, unfinished: readonly Resource[]): Promise<Resource[]> {
    const { peers, locks, leases, records } = this.#parts;
    const self = locks.gatewayOn(broker);
    peers.noteReach(broker, isUsable(inspection));
    const [servers, all] = await Promise.all([this.#servers(broker, inspection), records.all()]);
    const holders = new Map(all.map(({ tapId, gateway }) => [tapId, gateway]));
    const newestFirst = unfinished.filter(isTap).toSorted((a, b) => b.installedAt.getTime() - a.installedAt.getTime());
    const taps = newestFirst.map(({ id }) => id);

    const serves = servers.includes(self);
    if (this.#isCutOff(broker, serves)) {
      const own = taps.filter((id) => holders.get(id) === self);
      await leases.release(own);
      for (const id of own) holders.delete(id);
    }
    const plan = spread(taps, holders, servers);
    // A tap stays until its next holder comes for it, which that one does only if it works.
    const isOurs = (id: string): boolean => plan.get(id) === self || holders.get(id) === self;
    const isTaken = (id: string): boolean => holders.get(id) === self && leases.holderOf(id) === self;
    await leases.take(
      taps.filter((id) => isOurs(id) && !isTaken(id)),
      self,
    );
    this.#wake(
      broker,
      taps.flatMap((id) => (plan.get(id) === holders.get(id) ? [] : (plan.get(id) ?? []))),
    );
    return unfinished.filter((resource) => (isTap(resource) ? isOurs(resource.id) : serves));
  }

  /** Under the broker's lock: makes the resource this gateway's to reconcile. False if that is left to others, who are told. */
  async takeOn(resource: Resource, inspection: Inspection | null): Promise<boolean> {
    const { locks, leases } = this.#parts;
    const self = locks.gatewayOn(resource.broker);
    const servers = await this.#servers(resource.broker, inspection);
    if (servers.length > 0 && !servers.includes(self) && leases.holderOf(resource.id) !== self) {
      this.#wake(resource.broker, servers);
      return false;
    }
    if (!isTap(resource) || !inspection) return true;
    const former = await this.writerOf(resource.id);
    await leases.take([resource.id], self);
    // The gateway that lost the tap may now be due another.
    if (former) this.#wake(resource.broker, [former]);
    return true;
  }

  /** For taps that need no gateway any more. */
  release(taps: readonly Resource[]): Promise<void> {
    return this.#parts.leases.release(taps.map(({ id }) => id));
  }

  async #servers(broker: string, inspection: Inspection | null): Promise<string[]> {
    const self = this.#parts.locks.gatewayOn(broker);
    const members = await this.#parts.peers.members();
    if (!members.some(({ id }) => id === self)) throw givenUp();
    const configured = members.filter(({ brokers }) => brokers.includes(broker));
    const reaching = configured.filter(({ id, unreached }) =>
      id === self ? inspection && isUsable(inspection) : !unreached.includes(broker),
    );
    return (reaching.length > 0 ? reaching : configured).map(({ id }) => id);
  }

  /** The first to notice that a broker is down for everybody keeps its taps, until the others have had time to look. */
  #isCutOff(broker: string, serves: boolean): boolean {
    if (serves) {
      this.#cutOffAt.delete(broker);
      return false;
    }
    const since = this.#cutOffAt.get(broker) ?? performance.now();
    this.#cutOffAt.set(broker, since);
    return performance.now() - since > this.#parts.intervalMs + this.#parts.peers.leaseTimeMs;
  }

  #wake(broker: string, gateways: readonly string[]): void {
    const { peers } = this.#parts;
    for (const id of new Set(gateways)) if (id !== peers.self) peers.tell(PASS_DUE, `${id} ${broker}`);
  }
}
