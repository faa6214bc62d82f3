// A gateway renews its row several times in a lease. Once a row is overdue, any other gateway ends that one's
// connections and deletes the row. Until then the gateway is alive, however late: so one that is alone never loses
// anything. One that finds its row gone holds nothing any more, and joins again under a new id.
import { hostname } from 'node:os';
import type { Logger } from '../../model/logger.ts';
import { repeat } from '../../model/part.ts';
import { givenUp, type Member, type Peers } from '../../model/peers.ts';
import { randomId } from '../../model/random-id.ts';
import { Alarm, within } from '../../model/waiting.ts';
import { databaseOn } from '../engines/database.ts';
import type { HeartbeatPool } from '../engines/driver.ts';
import type { Database, Engine } from '../engines/engine.ts';
import { GatewayRecords } from './gateways.ts';
import { CHANNEL, Notices } from './notices.ts';

export interface Joining {
  leaseTimeMs: number;
  /** The names in this gateway's configuration. */
  brokers?: readonly string[];
}

const BEATS_PER_LEASE = 6;
const LEAST_SILENCE_MS = 2000;
const SIGN_OFF_MS = 2000;
/** How often a gateway behind a pooler fetches its notices: with others about, and alone or after a failure. */
const FETCH_MS = 50;
const IDLE_FETCH_MS = 1000;
const ID_LENGTH = 10;
const MEMBERS_CHANGED = 'members';

/** This gateway's place among those that share the store. The embedded engine has no others, and needs no heartbeat. */
export class Membership implements Peers {
  readonly leaseTimeMs: number;
  readonly #brokers: string[];
  readonly #session: string;
  readonly #isPooled: boolean;
  readonly #logger: Logger;
  readonly #pool: HeartbeatPool | undefined;
  readonly #records: GatewayRecords;
  readonly #heartbeats: GatewayRecords;
  readonly #notices: Notices;
  readonly #beatListeners = new Set<(hasChanged: boolean) => void>();
  readonly #unreached = new Set<string>();
  readonly #alarm = new Alarm();
  readonly #stop = new AbortController();
  #self = randomId(ID_LENGTH);
  #known: string[] = [];
  #renewedAt = performance.now();
  /** After a break of its own, a gateway gives the others a lease's time: they may have had the same. */
  #mayGiveUpFrom = 0;
  #isFailing = false;
  #beating: Promise<unknown> | undefined;
  #left: Promise<void> | undefined;

  constructor(engine: Engine, { leaseTimeMs, brokers = [] }: Joining, logger: Logger) {
    this.leaseTimeMs = leaseTimeMs;
    this.#brokers = [...brokers];
    this.#session = engine.sharing?.session ?? '';
    this.#isPooled = engine.sharing?.isPooled ?? false;
    this.#logger = logger;
    this.#pool = engine.sharing?.openHeartbeatPool(Math.round(Math.max(leaseTimeMs / 2, LEAST_SILENCE_MS)));
    this.#records = new GatewayRecords(engine.db, leaseTimeMs);
    this.#heartbeats = new GatewayRecords(this.#pool ? databaseOn(this.#pool) : engine.db, leaseTimeMs);
    this.#notices = new Notices(engine.db, () => this.#self);
    // Until the first look, so that those behind a pooler hear of this gateway.
    this.#notices.usesTable = true;
  }

  get self(): string {
    return this.#self;
  }

  /** Whether the store can have other gateways at all. */
  get isShared(): boolean {
    return this.#pool !== undefined;
  }

  /** As of the last heartbeat. */
  get hasCompany(): boolean {
    return this.#known.length > 1;
  }

  /** Whether the last heartbeat failed, which is a write like any other. */
  get isFailing(): boolean {
    return this.#isFailing;
  }

  async join(): Promise<void> {
    // The lock on the directory proves that whoever had the embedded engine before is gone.
    if (!this.#pool) return this.#records.removeAll().then(() => this.#register(this.#self));
    this.hear(MEMBERS_CHANGED, () => this.#alarm.ring());
    if (!this.#isPooled) await this.#pool.listen(CHANNEL, (payload) => this.#notices.receive(payload));
    await this.#register(this.#self);
    this.#renewedAt = performance.now();
    await this.#look();
    const loop = { name: 'heartbeat', intervalMs: this.leaseTimeMs / BEATS_PER_LEASE, waitsFirst: true };
    this.#beating = Promise.all([
      repeat({ ...loop, alarm: this.#alarm, logger: this.#logger, signal: this.#stop.signal }, () => this.#beat()),
      this.#isPooled && this.#keepFetching(databaseOn(this.#pool)),
    ]);
  }

  /** Frees all that this gateway holds, so it comes after the work has stopped. If it fails, the lease runs out. */
  leave(): Promise<void> {
    const signOff = async (): Promise<void> => {
      this.#stop.abort();
      await this.#beating;
      await this.#heartbeats.remove(this.#self);
      this.tell(MEMBERS_CHANGED, '');
      await this.#notices.flush();
    };
    this.#left ??= within(SIGN_OFF_MS, signOff())
      .catch((err: unknown) => this.#logger.warn({ err }, 'could not sign off'))
      .then(() => this.#pool?.close());
    return this.#left;
  }

  members(): Promise<Member[]> {
    return this.#records.all();
  }

  async living(): Promise<string[]> {
    return (await this.members()).map(({ id }) => id);
  }

  tell(topic: string, text: string): void {
    if (this.isShared) this.#notices.tell(topic, text);
  }

  hear(topic: string, listener: (text: string) => void): () => void {
    return this.#notices.hear(topic, listener);
  }

  /** `hasChanged` says that a gateway has come or gone, or has lost or regained a broker. */
  onBeat(listener: (hasChanged: boolean) => void): void {
    this.#beatListeners.add(listener);
  }

  /** Resolves only if `id` is alive, and then nobody can give it up for a lease's time. */
  async confirm(id: string): Promise<void> {
    if (!this.isShared || (await this.#records.renew(id, [...this.#unreached]))) return;
    this.#alarm.ring();
    throw givenUp();
  }

  /** The others learn of it with the next heartbeat, which this brings forward. */
  noteReach(broker: string, isReached: boolean): void {
    if (isReached !== this.#unreached.has(broker)) return;
    if (isReached) this.#unreached.delete(broker);
    else this.#unreached.add(broker);
    this.#alarm.ring();
  }

  /** The heartbeat logs a failure. */
  #keepFetching(db: Database): Promise<void> {
    const alarm = new Alarm();
    this.onBeat((hasChanged) => hasChanged && alarm.ring());
    return repeat({ name: 'fetching notices', intervalMs: IDLE_FETCH_MS, alarm, signal: this.#stop.signal }, () =>
      this.#notices.fetch(db).then(
        () => this.hasCompany && FETCH_MS,
        () => null,
      ),
    );
  }

  async #register(id: string): Promise<void> {
    const facts = { hostName: hostname(), session: this.#session, isPooled: this.#isPooled, brokers: this.#brokers };
    await this.#heartbeats.register({ id, ...facts, unreached: [...this.#unreached] });
    this.tell(MEMBERS_CHANGED, '');
  }

  async #beat(): Promise<void> {
    try {
      await this.#renew();
      await this.#look();
      this.#isFailing = false;
    } catch (error) {
      // Only the first failure in a row is logged.
      if (this.#isFailing) return;
      this.#isFailing = true;
      throw error;
    }
  }

  async #renew(): Promise<void> {
    if (!(await this.#heartbeats.renew(this.#self, [...this.#unreached]))) {
      const was = this.#self;
      this.#self = randomId(ID_LENGTH);
      this.#logger.warn({ was, gateway: this.#self }, 'given up by the other gateways; joining again');
      await this.#register(this.#self);
    }
    if (this.#isLate()) this.#mayGiveUpFrom = performance.now() + this.leaseTimeMs;
    this.#renewedAt = performance.now();
  }

  #isLate(): boolean {
    return performance.now() - this.#renewedAt > this.leaseTimeMs / 2;
  }

  async #look(): Promise<void> {
    let members = await this.#heartbeats.all();
    const mayGiveUp = performance.now() >= this.#mayGiveUpFrom && !this.#isLate();
    if (mayGiveUp && members.some(({ isOverdue }) => isOverdue)) {
      await this.#giveUpOverdue();
      members = await this.#heartbeats.all();
    }
    this.#notices.usesTable = members.some(({ isPooled }) => isPooled);
    const known = members.map(({ id, unreached }) => JSON.stringify([id, unreached]));
    const hasChanged = known.join() !== this.#known.join();
    this.#known = known;
    for (const listener of this.#beatListeners) listener(hasChanged);
  }

  async #giveUpOverdue(): Promise<void> {
    await this.#heartbeats
      .disconnectOverdue(this.#session)
      .catch((err: unknown) => this.#logger.warn({ err }, "could not end a silent gateway's connections"));
    for (const { id, hostName } of await this.#heartbeats.removeOverdue()) {
      this.#logger.warn({ gateway: id, hostName }, 'gave up a silent gateway');
      this.tell(MEMBERS_CHANGED, '');
    }
  }
}
