import { hazard } from '../../../model/hazard.ts';
import { matchingPolicies, type PolicyRow, type Subject } from '../routing/policy-matching.ts';
import { declaredQueueType } from './compare.ts';
import type { Entry } from './entry.ts';
import type { Finding } from './findings.ts';
import type { OwnedEntries } from './owned.ts';
import type { Target } from './target.ts';

function rowOf({ name, fields }: Entry): PolicyRow {
  const appliesTo = String(fields['apply-to'] ?? 'all');
  return {
    name,
    pattern: String(fields.pattern),
    'apply-to': appliesTo,
    priority: Number(fields.priority ?? 0),
    definition: {},
  };
}

/** Written policies that would, or may, take the place of one of Tapline's. */
export function displacements(written: readonly Entry[], { live }: Target, owned: OwnedEntries): Finding[] {
  return live.document.entries
    .filter(({ list, key }) => list === 'policies' && owned.has(key))
    .flatMap((ours) => {
      const own = rowOf(ours);
      const outranking = written.filter(
        (entry) =>
          entry.list === 'policies' &&
          !owned.has(entry.key) &&
          entry.vhost === ours.vhost &&
          rowOf(entry).priority >= own.priority,
      );
      if (outranking.length === 0) return [];
      const subjects = [...live.document.entries, ...written]
        .filter(({ list, vhost }) => vhost === ours.vhost && (list === 'queues' || list === 'exchanges'))
        .map(
          (entry): Subject => ({
            name: entry.name,
            queueType: entry.list === 'queues' ? String(declaredQueueType(entry) ?? 'classic') : null,
          }),
        );
      const message = `Policies do not merge, and these may apply in place of Tapline's policy ${JSON.stringify(ours.name)}.`;
      return outranking
        .filter((other) => matchingPolicies([own, rowOf(other)], subjects)?.some(({ length }) => length === 2) ?? true)
        .map((entry) => ({ ...hazard('HARMFUL', 'DISPLACES_POLICY', message), entry }));
    });
}
