import pLimit, { type LimitFunction } from 'p-limit';
import { Alarm } from '../../model/waiting.ts';
import type { LockRecords } from '../../store/gateways/locks.ts';
import type { Membership } from '../../store/gateways/membership.ts';

const LOCK_RELEASED = 'lock';
const POLL_MS = 250;

interface Queue {
  local: LimitFunction;
  alarm: Alarm;
  /** The id under which this gateway has the lock, while it has. */
  gateway?: string | undefined;
}

/** Work on one broker's records and objects is serialised, within this gateway and among all. */
export class BrokerLocks {
  readonly #records: LockRecords;
  readonly #peers: Membership;
  readonly #signal: AbortSignal;
  readonly #queues = new Map<string, Queue>();

  constructor(records: LockRecords, peers: Membership, signal: AbortSignal) {
    this.#records = records;
    this.#peers = peers;
    this.#signal = signal;
    peers.hear(LOCK_RELEASED, (broker) => this.#queues.get(broker)?.alarm.ring());
  }

  /** Work that outlasts its gateway's lease keeps the old id, so that its writes are refused. */
  gatewayOn(broker: string): string {
    return this.#queues.get(broker)?.gateway ?? this.#peers.self;
  }

  take<Result>(broker: string, work: () => Promise<Result>): Promise<Result> {
    const queue = this.#queues.get(broker) ?? { local: pLimit(1), alarm: new Alarm() };
    this.#queues.set(broker, queue);
    // No record can name a broker with NUL, and the store would refuse to look.
    if (!this.#peers.isShared || broker.includes('\0')) return queue.local(work);
    return queue.local(async () => {
      try {
        queue.gateway = await this.#await(broker, queue);
        return await work();
      } finally {
        queue.gateway = undefined;
        await this.#leave(broker, queue);
      }
    });
  }

  async #await(broker: string, { alarm }: Queue): Promise<string> {
    for (;;) {
      this.#signal.throwIfAborted();
      const gateway = this.#peers.self;
      if (await this.#records.ask(broker, gateway)) return gateway;
      await alarm.wait(POLL_MS, this.#signal);
    }
  }

  /** A place that was left in the queue would hold up every other gateway, so this is tried until it works. */
  async #leave(broker: string, queue: Queue): Promise<void> {
    if (this.#signal.aborted) return;
    try {
      await this.#records.leave(broker, this.#peers.self);
      if (this.#peers.hasCompany) this.#peers.tell(LOCK_RELEASED, broker);
    } catch {
      setTimeout(() => void queue.local(() => this.#leave(broker, queue)), POLL_MS).unref();
    }
  }
}
