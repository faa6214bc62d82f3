import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '../../model/logger.ts';
import { repeat } from '../../model/part.ts';
import type { Peers } from '../../model/peers.ts';
import type { Resource, Status } from '../../model/resource.ts';
import { Alarm } from '../../model/waiting.ts';
import type { ResourceRecords } from '../../store/resources/resources.ts';

export interface StatusChange {
  resource: Resource;
  /** It was removed or released, and its record is gone. */
  isForgotten: boolean;
}

/** A forgotten record's last status is in no table, so it travels with the notice. */
type LastStatus = Pick<Status, 'state' | 'detail'>;

interface Known {
  resource: Resource;
  /** False for what was there at the start. */
  isShown: boolean;
  /** The last poll did not find it, and its notice may still be on the way. */
  isMissing?: boolean;
}

const TOPIC = 'status';
const POLL_MS = 1000;
const LONGEST_DETAIL = 1000;

export function tellPeers(peers: Peers, { resource: { id, status }, isForgotten }: StatusChange): void {
  const last: LastStatus = { state: status.state, detail: status.detail?.slice(0, LONGEST_DETAIL) ?? null };
  peers.tell(TOPIC, JSON.stringify(isForgotten ? [id, last] : [id]));
}

/** As the store would give it back. */
function storedForm({ generation, status }: Resource): unknown {
  return JSON.parse(JSON.stringify([generation, status]));
}

/** Finds the changes of status that other gateways make, by comparing the store with what was last seen of it. */
export class StatusMirror {
  /** Resolves after the first look; what changes later is found. */
  readonly started: Promise<void>;

  readonly #records: ResourceRecords;
  readonly #peers: Peers;
  readonly #show: (change: StatusChange) => void;
  readonly #stop = new AbortController();
  readonly #alarm = new Alarm();
  readonly #known = new Map<string, Known>();
  readonly #heard = new Map<string, LastStatus | undefined>();
  /** Changed here since the present look began, which therefore may have an older status. */
  readonly #overtaken = new Set<string>();
  #hasLooked = false;
  /** This gateway's id, if it has been the only one since before the last full look. */
  #aloneAs: string | null = null;

  constructor(records: ResourceRecords, peers: Peers, logger: Logger, show: (change: StatusChange) => void) {
    this.#records = records;
    this.#peers = peers;
    this.#show = show;
    const stopHearing = peers.hear(TOPIC, (text) => {
      const [id, last] = JSON.parse(text) as [string, LastStatus?];
      this.#heard.set(id, last);
      this.#alarm.ring();
    });
    this.started = this.#poll();
    void this.started.then(() => this.#run(logger)).finally(stopHearing);
  }

  /** A change that this gateway made, and has shown. */
  note({ resource, isForgotten }: StatusChange): void {
    this.#overtaken.add(resource.id);
    if (isForgotten) this.#known.delete(resource.id);
    else this.#known.set(resource.id, { resource, isShown: true });
  }

  stop(): void {
    this.#stop.abort();
  }

  #run(logger: Logger): Promise<void> {
    let due = performance.now() + POLL_MS;
    const loop = { name: 'following statuses', intervalMs: POLL_MS, alarm: this.#alarm, signal: this.#stop.signal };
    return repeat({ ...loop, logger }, async () => {
      // If this fails, the poll makes up for it.
      if (this.#heard.size > 0) await this.#followNotices().catch(() => undefined);
      if (performance.now() >= due) {
        await this.#poll();
        due = performance.now() + POLL_MS;
      }
      return due - performance.now();
    });
  }

  async #followNotices(): Promise<void> {
    const heard = new Map(this.#heard);
    this.#heard.clear();
    this.#aloneAs = null;
    for (const [id, last] of heard) if (last) this.#forget(id, last);
    this.#overtaken.clear();
    for (const resource of await this.#records.withIds([...heard.keys()])) this.#compare(resource, true);
  }

  async #poll(): Promise<void> {
    this.#overtaken.clear();
    try {
      const { self } = this.#peers;
      const isAlone = (await this.#peers.living()).every((id) => id === self);
      // An outage changes what the records show, and nobody announces it.
      const isOutage = this.#records.outage() !== null;
      if (isAlone && this.#aloneAs === self && !isOutage) return;
      const isSettled = await this.#lookAtAll();
      this.#aloneAs = isAlone && isSettled && !isOutage ? self : null;
    } catch {
      // The store is away, which others report; anything may happen meanwhile.
      this.#aloneAs = null;
    }
  }

  /** False if it leaves something for the next look. */
  async #lookAtAll(): Promise<boolean> {
    const stored = new Map((await this.#records.all()).map((resource) => [resource.id, resource]));
    for (const [id, resource] of stored) {
      if (this.#hasLooked) this.#compare(resource, false);
      else if (!this.#overtaken.has(id) && !this.#known.has(id)) this.#known.set(id, { resource, isShown: false });
    }
    this.#hasLooked = true;
    const missing = [...this.#known].filter(([id]) => !stored.has(id) && !this.#overtaken.has(id));
    for (const [id, known] of missing) {
      if (known.isMissing) this.#forget(id, this.#heard.get(id));
      known.isMissing = true;
    }
    return missing.length === 0;
  }

  #compare(resource: Resource, isAnnounced: boolean): void {
    if (this.#overtaken.has(resource.id)) return;
    const known = this.#known.get(resource.id);
    const isSame = known && isDeepStrictEqual(storedForm(known.resource), storedForm(resource));
    if (isSame && (known.isShown || !isAnnounced)) return;
    this.#known.set(resource.id, { resource, isShown: true });
    this.#show({ resource, isForgotten: false });
  }

  #forget(id: string, last: LastStatus | undefined): void {
    const resource = this.#known.get(id)?.resource;
    if (!resource) return;
    this.#known.delete(id);
    const isNews = last && last.state !== resource.status.state;
    const status = isNews ? { ...last, hazards: [], nodes: [] } : resource.status;
    this.#show({ resource: { ...resource, status }, isForgotten: true });
  }
}
