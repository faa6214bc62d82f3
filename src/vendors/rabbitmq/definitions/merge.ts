import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { PlannedObject } from '../../../port/definitions.ts';
import { entryHazards, queueLimitFindings } from './checks.ts';
import { differences, isImmutable, withQueueTypes } from './compare.ts';
import { displacements } from './displacement.ts';
import type { Document } from './document.ts';
import { type Entry, isBuiltIn, keyOf, needsOf } from './entry.ts';
import { exclusionOf } from './exclusions.ts';
import type { Finding } from './findings.ts';
import { type OwnedEntries, recordedAs } from './owned.ts';
import { rejected, withoutMirroring } from './policy-keys.ts';
import type { Target } from './target.ts';

export interface Step {
  /** As it is to be written; for EXTRA and DELETE, as the broker has it. */
  entry: Entry;
  action: PlannedObject['action'];
  detail: string | null;
  /** It is skipped for a fault of the file's, so the restore is not whole. */
  isLost?: true;
}

export interface Steps {
  steps: Step[];
  findings: Finding[];
}

const MIRRORING = hazard(
  'HARMFUL',
  'MIRRORING_DROPPED',
  'This version rejects `ha-` keys, so they are left out, and so is a policy with no other key. Classic queues will not be replicated.',
);
const DANGLING = hazard(
  'HARMFUL',
  'DANGLING_BINDING',
  'Bindings are left out whose source or destination is neither in the file nor on the broker, or is the default exchange.',
);

export function isWrite({ action }: Step): boolean {
  return action === 'CREATE' || action === 'OVERWRITE';
}

function compared(entry: Entry, { live }: Target): Step {
  const changes = live.differencesFrom(entry);
  if (changes === null) {
    const detail = entry.list === 'vhosts' ? "The broker also gives Tapline's user permissions on it." : null;
    return { entry, action: 'CREATE', detail };
  }
  if (changes.length === 0) return { entry, action: 'UNCHANGED', detail: null };
  if (isImmutable(entry)) return { entry, action: 'CONFLICT', detail: `${changes.join('; ')}.` };
  return { entry, action: 'OVERWRITE', detail: `Changes ${changes.join(', ')}.` };
}

/** What importing the file would do to each of its objects. */
export function planMerge(file: Document, target: Target, owned: OwnedEntries): Steps {
  const findings: Finding[] = [];
  const note = (entry: Entry, found: Hazard): void => void findings.push({ ...found, entry });
  const skip = (entry: Entry, why: Hazard): Step => {
    note(entry, why);
    return { entry, action: 'SKIP', detail: why.message };
  };

  function stepFor(given: Entry): Step {
    const entry = withQueueTypes(given);
    // Tapline's record outranks the file: what the broker does not have as recorded is written as recorded.
    const recorded = recordedAs(owned, entry);
    if (recorded && target.live.differencesFrom(recorded)?.length !== 0)
      return compared({ ...entry, fields: recorded.fields }, target);
    const exclusion = exclusionOf(entry, file, target, owned);
    if (exclusion) return skip(entry, exclusion);
    if (entry.list === 'exchanges' && isBuiltIn(entry)) {
      return { entry, action: 'SKIP', detail: 'Only the broker may make an exchange of this name.' };
    }
    const edited = withoutMirroring(entry, target);
    if (!edited) return compared(entry, target);
    if (!edited.entry) return skip(entry, MIRRORING);
    note(entry, MIRRORING);
    return compared(edited.entry, target);
  }

  const unique = new Map<string, Entry>();
  for (const entry of file.entries) {
    const earlier = unique.get(entry.key);
    if (earlier && differences(entry, earlier, null).length + differences(earlier, entry, null).length > 0) {
      note(entry, hazard('BLOCKING', 'IMPORT_WOULD_FAIL', 'The file has two versions of one object. Remove one.'));
    }
    unique.set(entry.key, entry);
  }
  const candidates = [...unique.values()].map(stepFor);
  const created = new Set(candidates.filter(isWrite).map(({ entry }) => entry.key));
  const willExist = (key: string): boolean =>
    created.has(key) || target.live.entries.has(key) || target.unlisted.has(key);

  // Those that were installed after the backup come back too, if what they rest on does. So bindings go last.
  const rank = (entry: Entry | null): number => Number(entry?.list === 'bindings');
  for (const entry of [...owned.values()].sort((a, b) => rank(a) - rank(b))) {
    if (!entry || unique.has(entry.key) || target.live.entries.has(entry.key)) continue;
    const isInScope = !file.isVhost || target.unlisted.has(keyOf('vhosts', null, entry.vhost));
    if (!isInScope || !needsOf(entry).every(willExist)) continue;
    candidates.push(compared(entry, target));
    created.add(entry.key);
  }

  const steps = candidates.map((step) => {
    if (!isWrite(step)) return step;
    const { entry } = step;
    if (!needsOf(entry).every(willExist)) {
      if (entry.list === 'bindings') return { ...skip(entry, DANGLING), isLost: true as const };
      note(entry, rejected('its vhost or user is neither in the file nor on the broker'));
    }
    for (const found of entryHazards(entry, file, target)) note(entry, found);
    return step;
  });
  const written = steps.filter(isWrite).map(({ entry }) => entry);
  return {
    steps,
    findings: [...findings, ...queueLimitFindings(written, target), ...displacements(written, target, owned)],
  };
}
