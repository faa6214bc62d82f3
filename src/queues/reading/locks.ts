import { createHash } from 'node:crypto';
import { untilSaved } from '../../model/attempts.ts';
import { Failure } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import { pause } from '../../model/waiting.ts';
import type { LockRecords } from '../../store/gateways/locks.ts';
import { quoted } from '../listing/nodes.ts';
import { type OpenQueue, sameQueueAs } from '../open.ts';

interface Parts {
  records: LockRecords;
  peers: { self: string };
  logger: Logger;
  signal: AbortSignal;
}

const RETRY_MS = 100;

export function lockOf({ broker, node, queue, handle: { vhost } }: OpenQueue): string {
  const place = JSON.stringify(sameQueueAs({ broker, node, queue, vhost }));
  return `queue ${createHash('sha256').update(place).digest('base64url')}`;
}

/** Lets one reader at a time take a queue's messages, over all gateways. A second would miss what the first holds. */
export class QueueLocks {
  readonly #parts: Parts;
  readonly #held = new Set<string>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Waits until `patience` is aborted, and then throws CONFLICT. */
  async holding<Result>(queue: OpenQueue, patience: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const { records, peers, logger, signal } = this.#parts;
    const [lock, gateway] = [lockOf(queue), peers.self];
    const wait = async (): Promise<void> => {
      const message = `A job or another look is reading queue ${quoted([queue.queue])}. Try again when it has ended.`;
      if (patience.aborted) throw new Failure('CONFLICT', message, { field: 'queue' });
      await pause(RETRY_MS, patience);
    };
    while (this.#held.has(lock)) await wait();
    this.#held.add(lock);
    try {
      while (!(await records.ask(lock, gateway))) await wait();
      return await work();
    } finally {
      const logFailure = (err: unknown): void => logger.warn({ err }, "freeing a queue's lock failed");
      void untilSaved(() => records.leave(lock, gateway), logFailure, signal).then(() => this.#held.delete(lock));
    }
  }
}
