import { type Hazard, hazard } from '../model/hazard.ts';
import type { Broker } from '../port/broker.ts';
import type { Contents } from '../port/definitions.ts';
import type { Backup } from '../store/backups.ts';
import type { Parts } from './parts.ts';
import { exportFrom, nameOf, targetOf } from './target.ts';

interface Taking extends Pick<Backup, 'source' | 'vhost' | 'createdBy'> {
  broker: Broker;
  /** Throws to keep the export out of the store. `last` is the last good backup. */
  check(hazards: Hazard[], last: Backup | null): void;
}

/** A nightly job must not quietly replace a good backup with one of a broker that has lost its definitions. */
function sizeHazards(place: string, { ownObjects, summary }: Contents, last: Backup | null): Hazard[] {
  if (ownObjects === 0) {
    const message = `The export of ${place} holds nothing that an unused one would lack: ${summary}.`;
    return [hazard('HARMFUL', 'EMPTY_BACKUP', message)];
  }
  if (!last || ownObjects * 2 >= last.contents.ownObjects) return [];
  const message = `The export of ${place} is far smaller than its last backup. It has ${summary}; the backup of ${last.createdAt.toISOString()} has ${last.contents.summary}.`;
  return [hazard('HARMFUL', 'SHRUNKEN_BACKUP', message)];
}

export async function takeBackup(
  parts: Parts,
  { broker, check, ...provenance }: Taking,
): Promise<{ backup: Backup; hazards: Hazard[] }> {
  const { sealed, store, limit } = parts;
  sealed.requireSeal();
  const [target, last] = await Promise.all([
    targetOf(parts, broker, provenance.vhost),
    store.backups.lastGood(broker.name, provenance.vhost),
  ]);
  return limit(async () => {
    const { bytes, ...described } = await exportFrom(parts, target);
    const hazards = sizeHazards(nameOf(target), described.contents, last);
    check(hazards, last);
    return { backup: await sealed.put(bytes, described, { ...provenance, broker: broker.name }), hazards };
  });
}
