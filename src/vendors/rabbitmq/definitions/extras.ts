import { hazard } from '../../../model/hazard.ts';
import { isImmutable } from './compare.ts';
import type { Document } from './document.ts';
import { accountOf, type Entry, hasTapName, isBuiltIn, isServerNamed, isTapObject, keyOf } from './entry.ts';
import type { Finding } from './findings.ts';
import type { Step, Steps } from './merge.ts';
import { neededBy } from './needs.ts';
import type { OwnedEntries } from './owned.ts';
import type { Target } from './target.ts';

/** What pruning must know beyond the export. Every set holds keys. */
export interface Pruning {
  force: boolean;
  /** Queues seen with no message and no consumer. */
  idle: ReadonlySet<string>;
  /** What taps, owned objects and exclusive queues rest on. */
  needed: ReadonlySet<string>;
}

const BUSY = hazard(
  'BLOCKING',
  'QUEUE_IN_USE',
  'Pruning would delete queues that have messages or consumers, or whose counts are not known yet. Empty them, or force it; a stream always has to be forced.',
);
const FORCED = hazard('NOTICE', 'QUEUE_IN_USE', 'Forced pruning deletes queues with whatever messages they hold.');

function whyProtected(entry: Entry, file: Document, target: Target, owned: OwnedEntries): string | null {
  if (owned.has(entry.key)) return 'Tapline owns it.';
  if (hasTapName(entry)) return "Its name is under Tapline's prefix.";
  if (accountOf(entry) === target.account.username) return "It is part of Tapline's own account.";
  if (isServerNamed(entry)) return 'It belongs to the client that the broker named the queue for.';
  if (entry.fields.internal === true && file.entries.every(({ fields }) => !('internal' in fields))) {
    return 'The file does not say which exchanges are internal, and rabbitmqctl leaves those out.';
  }
  // A file that is silent on users does not ask for there to be none.
  return entry.list in file.root ? null : `The file has no "${entry.list}" section.`;
}

/** What only the broker has. Built-ins and tap objects are not listed. With no `pruning`, all of it stays. */
export function planExtras(file: Document, target: Target, owned: OwnedEntries, pruning: Pruning | null): Steps {
  const inFile = new Set(file.entries.map(({ key }) => key));
  const onBroker = [...target.live.entries.values()];
  const extras = onBroker.filter((entry) => !inFile.has(entry.key) && !isBuiltIn(entry) && !isTapObject(entry));
  if (!pruning) return { steps: extras.map((entry) => ({ entry, action: 'EXTRA', detail: null })), findings: [] };

  const reasons = new Map(extras.map((entry) => [entry.key, whyProtected(entry, file, target, owned)]));
  const isOurRight = (entry: Entry): boolean => entry.vhost !== null && accountOf(entry) === target.account.username;
  // We have permissions on every vhost that we made, so they alone do not keep one.
  const staying = onBroker.filter((entry) => isTapObject(entry) || (reasons.get(entry.key) && !isOurRight(entry)));
  const restored = file.entries.filter((entry) => !isTapObject(entry) && !isServerNamed(entry));
  // The broker's version of a queue or exchange stays, whatever the file says of it.
  const unchangeable = onBroker.filter((entry) => inFile.has(entry.key) && isImmutable(entry));
  const needed = neededBy([...restored, ...staying, ...unchangeable], pruning.needed, extras);
  for (const { key } of extras) {
    if (needed.has(key) && !reasons.get(key)) reasons.set(key, 'Something that stays needs it.');
  }

  const steps = extras.map((entry): Step => {
    if (isOurRight(entry) && reasons.get(keyOf('vhosts', null, entry.vhost)) === null) {
      return { entry, action: 'DELETE', detail: 'It goes with its vhost.' };
    }
    const detail = reasons.get(entry.key) ?? null;
    return { entry, action: detail ? 'EXTRA' : 'DELETE', detail };
  });
  const findings = steps.flatMap(({ entry, action }): Finding[] => {
    if (action !== 'DELETE' || entry.list !== 'queues') return [];
    if (pruning.force) return [{ ...FORCED, entry }];
    return pruning.idle.has(entry.key) ? [] : [{ ...BUSY, entry }];
  });
  return { steps, findings };
}
