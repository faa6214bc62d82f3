import { createHash } from 'node:crypto';
import { Failure } from '../model/failure.ts';
import { type Hazard, hazard } from '../model/hazard.ts';
import { invalid, type Maybe } from '../model/input.ts';
import type { Broker } from '../port/broker.ts';
import { type PlannedObject, type PreparedRestore, RESTORE_ACTIONS } from '../port/definitions.ts';
import { vendorOf } from '../port/registry.ts';
import type { Backup } from '../store/backups.ts';
import type { Restore } from '../store/restores.ts';
import { countBy, spellCounts } from './counts.ts';
import { decodeStored, redacted } from './file.ts';
import type { Parts } from './parts.ts';
import { checkVhost, nameOf, type Target, targetOf } from './target.ts';

export interface PlanInput {
  backup: string;
  broker: string;
  vhost?: Maybe<string>;
  prune?: Maybe<boolean>;
  force?: Maybe<boolean>;
}

export interface RestorePlan extends Pick<Restore, 'broker' | 'vhost' | 'mode' | 'force' | 'digest'> {
  backup: Backup;
  summary: string;
  hazards: Hazard[];
  objects: PlannedObject[];
  counts: Record<PlannedObject['action'], number>;
}

export interface Preparation {
  plan: RestorePlan;
  target: Target;
  prepared: PreparedRestore;
}

const MEANINGS = {
  MERGE: 'This is a merge: nothing that is absent from the backup is removed.',
  PRUNE: 'This prunes: the objects marked DELETE, which are absent from the backup, are deleted.',
} as const;

/**
 * The vhost to write to. Only one that Tapline itself backed up is a default: whoever gives a file and no vhost may
 * believe that it is a whole broker's, and the name inside it is no choice of theirs.
 */
export function targetVhost(
  { kind, vhost: takenFrom, contents }: Backup,
  broker: Broker,
  asked: string | null,
): string | null {
  if (kind !== broker.kind) {
    const problem = `This is a backup of ${vendorOf(kind).name}, and broker ${JSON.stringify(broker.name)} is ${vendorOf(broker.kind).name}.`;
    throw new Failure('INVALID_INPUT', problem, { field: 'broker' });
  }
  if (!contents.isVhost) {
    if (asked === null) return null;
    throw invalid('vhost', 'must be left out: this is a backup of a whole broker, not of one vhost');
  }
  const vhost = asked ?? takenFrom;
  if (vhost !== null) return vhost;
  const named = contents.vhost === null ? '' : ` (${JSON.stringify(contents.vhost)})`;
  throw invalid('vhost', `must name the target: this is a backup of one vhost${named}, not of a whole broker`);
}

/** Order is left out, since a broker may list the same objects in another; so are extras, which come and go untouched. */
function digestOf({ backup, broker, vhost, mode, force, objects, hazards }: Omit<RestorePlan, 'digest'>): string {
  const lines = [
    ...objects
      .filter(({ action }) => action !== 'EXTRA')
      .map(({ section, name, action, detail }) => JSON.stringify([section, name, action, detail])),
    ...hazards.map(({ code, severity, message }) => JSON.stringify([code, severity, message])),
  ];
  const head = JSON.stringify([backup.sha256, broker, vhost, mode, force]);
  return createHash('sha256').update(head).update(lines.sort().join('\n')).digest('hex');
}

function emptyPruning({ contents }: Backup, deletions: number): Hazard[] {
  if (contents.ownObjects > 0 || deletions === 0) return [];
  const message = `The backup is as good as empty (${contents.summary}), so pruning deletes all that it can.`;
  return [hazard('HARMFUL', 'EMPTY_BACKUP', message)];
}

/** Reads the broker and compares. It writes nothing. */
export async function prepareRestore(parts: Parts, input: PlanInput): Promise<Preparation> {
  const { fleet, sealed } = parts;
  const [prune, force] = [input.prune ?? false, input.force ?? false];
  if (force && !prune) throw invalid('force', 'applies only with `prune`, since a merge deletes nothing');
  const broker = fleet.require(input.broker);
  const backup = await sealed.require(input.backup, 'backup');
  const vhost = targetVhost(backup, broker, checkVhost(input.vhost));
  const [bytes, target] = await Promise.all([sealed.open(backup), targetOf(parts, broker, vhost)]);
  const prepared = await target.facet
    .prepare(target.nodes, { bytes, text: decodeStored(bytes), vhost, prune, force, owned: target.owned })
    .catch((error: unknown) => Promise.reject(redacted(error)));

  const { objects } = prepared;
  const mode: Restore['mode'] = prune ? 'PRUNE' : 'MERGE';
  const counts = countBy(
    RESTORE_ACTIONS,
    objects.map(({ action }) => action),
  );
  const hazards = [...prepared.hazards, ...emptyPruning(backup, counts.DELETE)];
  const summary = `Onto ${nameOf(target)}: ${spellCounts(counts)}. ${MEANINGS[mode]}`;
  const plan = { backup, broker: broker.name, vhost, mode, force, summary, hazards, objects, counts };
  return { plan: { ...plan, digest: digestOf(plan) }, target, prepared };
}
