// A tap's lease is taken only under its broker's lock. The taker marks it as wanted; the holder stops capture, so that all
// it has stored is acknowledged, and lets go. A holder that is dead or frozen loses it along with its own row.

import pLimit from 'p-limit';
import type { Logger } from '../../model/logger.ts';
import { repeat } from '../../model/part.ts';
import { Alarm } from '../../model/waiting.ts';
import type { LeaseRecords } from '../../store/gateways/leases.ts';
import type { Membership } from '../../store/gateways/membership.ts';
import type { Capture } from '../capture-port.ts';

export interface LeasesParts {
  records: LeaseRecords;
  peers: Membership;
  capture: Pick<Capture, 'drop'>;
  logger: Logger;
  signal: AbortSignal;
}

const WANTED = 'lease wanted';
const RELEASED = 'lease released';
const POLL_MS = 200;
/** A holder that lives but has not let go after this many lease times loses the tap anyway. */
const SEIZE_AFTER_LEASES = 1.5;

/** The taps that this gateway has. */
export class Leases {
  readonly #parts: LeasesParts;
  /** By tap id, the id under which this gateway took it. */
  readonly #held = new Map<string, string>();
  /** So that no reading of the store is compared with a lease that was taken after it. */
  readonly #changes = pLimit(1);
  readonly #reviewDue = new Alarm();
  readonly #released = new Alarm();

  constructor(parts: LeasesParts) {
    this.#parts = parts;
    parts.peers.onBeat(() => this.#reviewDue.ring());
    parts.peers.hear(WANTED, () => this.#reviewDue.ring());
    parts.peers.hear(RELEASED, () => this.#released.ring());
  }

  holderOf(tapId: string): string | undefined {
    return this.#held.get(tapId);
  }

  /** Resolves once `gateway`, which has the broker's lock, has them all, and nobody else can store for them. */
  async take(tapIds: readonly string[], gateway: string): Promise<void> {
    const { records, peers, signal } = this.#parts;
    const deadline = performance.now() + peers.leaseTimeMs * SEIZE_AFTER_LEASES;
    let missing = await this.#acquire(tapIds, gateway, false);
    while (missing.length > 0) {
      await records.want(missing, gateway);
      peers.tell(WANTED, '');
      await this.#released.wait(POLL_MS, signal);
      signal.throwIfAborted();
      missing = await this.#acquire(missing, gateway, performance.now() > deadline);
    }
  }

  async release(tapIds: readonly string[]): Promise<void> {
    if (tapIds.length > 0) await this.#changes(() => this.#release(tapIds));
  }

  /** After each heartbeat and when asked: stops what is no longer ours, and hands over what is wanted. */
  run(signal: AbortSignal): Promise<void> {
    const { logger } = this.#parts;
    const loop = { name: 'reading leases', alarm: this.#reviewDue, logger, signal };
    return repeat(loop, () => this.#changes(() => this.#review()));
  }

  async #review(): Promise<void> {
    const { records, peers } = this.#parts;
    const gateway = peers.self;
    const own = await records.heldBy(gateway);
    const kept = new Set(own.map(({ tapId }) => tapId));
    await this.#drop([...this.#held].flatMap(([id, holder]) => (holder === gateway && kept.has(id) ? [] : [id])));
    const wanted = own.filter(({ isWanted }) => isWanted).map(({ tapId }) => tapId);
    if (wanted.length > 0) await this.#release(wanted);
  }

  /** Resolves with those that another gateway still has. */
  async #acquire(tapIds: readonly string[], gateway: string, isSeizing: boolean): Promise<string[]> {
    if (tapIds.length === 0) return [];
    return this.#changes(async () => {
      const acquired = await this.#parts.records.acquire(tapIds, gateway, isSeizing);
      await this.#drop(acquired.filter((id) => this.#held.get(id) !== gateway));
      for (const id of acquired) this.#held.set(id, gateway);
      return tapIds.filter((id) => !acquired.includes(id));
    });
  }

  async #release(tapIds: readonly string[]): Promise<void> {
    const { records, peers } = this.#parts;
    await this.#drop(tapIds);
    await records.release(tapIds, peers.self);
    if (peers.hasCompany) peers.tell(RELEASED, '');
  }

  async #drop(tapIds: readonly string[]): Promise<void> {
    for (const id of tapIds) this.#held.delete(id);
    await Promise.all(tapIds.map((id) => this.#parts.capture.drop(id)));
  }
}
