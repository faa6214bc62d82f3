import { endingOfError, SUCCEEDED } from '../access/audit.ts';
import { UNLIMITED } from '../access/grant.ts';
import type { BackupSettings } from '../model/backup.ts';
import { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import { type Part, repeat } from '../model/part.ts';
import type { Backup } from '../store/backups.ts';
import type { Parts } from './parts.ts';
import { takeBackup } from './take.ts';
import { expiredSafety, expiredScheduled, periodStart } from './timetable.ts';

// A backup is due while the store has none of the current period. So a restart misses nothing, and any gateway may take it.

const SCHEDULER = 'scheduler';
const LOOK_EVERY_MS = 60_000;
const LONGEST_RETRY_MS = 15 * 60_000;

/** An empty broker passes once somebody has accepted it as empty. */
function refuseSmall([hazard]: Hazard[], last: Backup | null): void {
  if (!hazard || last?.contents.ownObjects === 0) return;
  const advice = 'It was not stored. If the broker is right, accept that with `tapline backup --allow-small`.';
  throw new Failure('CONFIRMATION_REQUIRED', `${hazard.message} ${advice}`);
}

/** Takes one broker's scheduled backups, and removes those that have expired. */
export class Scheduler implements Part {
  readonly #parts: Parts;
  readonly #broker: string;
  readonly #settings: BackupSettings;
  /** This gateway's own, so that one which cannot reach the broker does not hold back one that can. */
  #retry = { period: 0, delayMs: 0, at: 0 };

  constructor(parts: Parts, broker: string, settings: BackupSettings) {
    this.#parts = parts;
    this.#broker = broker;
    this.#settings = settings;
  }

  run(signal: AbortSignal): Promise<void> {
    const { schedule, keep } = this.#settings;
    const intervalMs = Math.min(LOOK_EVERY_MS, keep.safetyMs, schedule?.everyMs ?? LOOK_EVERY_MS);
    const loop = { name: 'the backup schedule', intervalMs, logger: this.#parts.logger, signal };
    return repeat(loop, () => this.runOnce(signal));
  }

  /** Resolves to how long there is nothing to take. */
  async runOnce(signal: AbortSignal): Promise<number | undefined> {
    const { schedule } = this.#settings;
    await this.#expire('SAFETY', expiredSafety);
    if (!schedule) return undefined;
    const period = periodStart(schedule, Date.now());
    if (this.#retry.period !== period) this.#retry = { period, delayMs: 0, at: 0 };
    let next = period + schedule.everyMs;
    // Nothing scheduled expires while backups fail.
    if (await this.#ensure(period, signal)) await this.#expire('SCHEDULED', expiredScheduled);
    else next = Math.min(next, Math.max(this.#retry.at, Date.now() + this.#parts.intervalMs));
    return Math.max(0, next - Date.now());
  }

  /** One under another key does not count, since it cannot be opened. Nor does it expire: its key may come back. */
  #newest(source: Backup['source'], limit: number): Promise<Backup[]> {
    const { store, sealed } = this.#parts;
    return store.backups.list({ broker: this.#broker, source, keyId: sealed.keyId }, { before: undefined, limit });
  }

  async #has(period: number): Promise<boolean> {
    const [last] = await this.#newest('SCHEDULED', 1);
    return last !== undefined && last.createdAt.getTime() >= period;
  }

  /** Whether the period has its backup now. */
  async #ensure(period: number, signal: AbortSignal): Promise<boolean> {
    const { store, peers } = this.#parts;
    if (await this.#has(period)) return true;
    if (Date.now() < this.#retry.at) return false;
    // No broker's name has a line break, so this is not the lock of a broker.
    const [lock, gateway] = [`backup\n${this.#broker}`, peers.self];
    try {
      return (await store.locks.ask(lock, gateway)) && ((await this.#has(period)) || (await this.#take(signal)));
    } finally {
      await store.locks.leave(lock, gateway);
    }
  }

  async #take(signal: AbortSignal): Promise<boolean> {
    const { audit, fleet, logger, intervalMs } = this.#parts;
    const broker = this.#broker;
    const attempt = { actor: SCHEDULER, broker, node: null, description: 'take a backup' };
    const finish = await audit.begin({ ...attempt, action: 'SCHEDULED_BACKUP' });
    try {
      const provenance = { source: 'SCHEDULED', vhost: null, createdBy: SCHEDULER } as const;
      await takeBackup(this.#parts, { ...provenance, broker: fleet.require(broker), check: refuseSmall });
      await finish(SUCCEEDED);
      return true;
    } catch (err) {
      this.#retry.delayMs = Math.min(2 * this.#retry.delayMs || intervalMs, LONGEST_RETRY_MS);
      this.#retry.at = Date.now() + this.#retry.delayMs;
      if (!signal.aborted) logger.error({ err, broker }, 'a scheduled backup failed');
      await finish({ ...endingOfError(err), outcome: signal.aborted ? 'UNKNOWN' : 'FAILED' });
      return false;
    }
  }

  async #expire(source: Backup['source'], expired: typeof expiredSafety): Promise<void> {
    const { store, audit, logger } = this.#parts;
    const broker = this.#broker;
    const all = await this.#newest(source, UNLIMITED);
    for (const backup of expired(all, this.#settings, Date.now())) {
      const { id, sha256 } = backup;
      if ((await store.restores.runningWith(id)) || !(await store.backups.remove(backup))) continue;
      logger.info({ actor: SCHEDULER, backup: id, broker, source, sha256 }, 'backup expired');
      const description = `remove ${JSON.stringify({ id, source, sha256 })}`;
      await audit.note({ actor: SCHEDULER, action: 'BACKUP_EXPIRY', broker, node: null, description });
    }
  }
}
