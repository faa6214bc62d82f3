import { formatDuration } from '../../../model/duration.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { remember } from '../../../model/memo.ts';
import type { Management } from '../management.ts';
import { matchingPolicies, type PolicyRow } from '../routing/policy-matching.ts';

/** One of each sort applies to a queue, and of their limits and the queue's own, the lowest. */
export type Policies = Record<'policy' | 'operator policy', PolicyRow[]>;
export type PoliciesIn = (vhost: string) => Promise<Policies>;

/** By a policy's key, what its value does. The queue's own argument is the key after `x-`. */
const LIMITS: Record<string, (theirs: number, ours: number) => string> = {
  'max-length': (theirs, ours) => `holds ${theirs} copies, not ${ours}`,
  'max-length-bytes': (theirs, ours) => `holds ${theirs} bytes, not ${ours}`,
  'message-ttl': (theirs, ours) => `keeps a copy for ${formatDuration(theirs)}, not ${formatDuration(ours)}`,
  expires: (theirs, ours) =>
    `is deleted with its copies after ${formatDuration(theirs)} without a gateway, not ${formatDuration(ours)}`,
};

/** Reads each vhost once. */
export function policiesReader(management: Management): PoliciesIn {
  return remember(async (vhost: string) => {
    const [ordinary, operator] = await Promise.all(
      ['policies', 'operator-policies'].map((list) => management.get<PolicyRow[]>([list, vhost])),
    );
    return { policy: ordinary ?? [], 'operator policy': operator ?? [] };
  });
}

/** It is worked out from the patterns, since a plan has no queue yet, and the broker's own answer lags. */
export function undercutHazards(policies: Policies, queue: string, settings: Record<string, unknown>): Hazard[] {
  const effectsOf = ({ definition }: PolicyRow): string[] =>
    Object.entries(LIMITS).flatMap(([key, describe]) => {
      const [theirs, ours] = [definition[key], Number(settings[`x-${key}`])];
      return typeof theirs === 'number' && theirs < ours ? `${describe(theirs, ours)} (${key})` : [];
    });
  return Object.entries(policies).flatMap(([sort, all]) => {
    const rows = all.filter((row) => row['apply-to'] !== 'exchanges');
    if (!rows.some((row) => effectsOf(row).length > 0)) return [];
    const [matching] = matchingPolicies(rows, [{ name: queue, queueType: 'classic' }]) ?? [];
    // Among equals the broker's choice is not defined.
    const candidates = matching?.filter(({ priority }) => priority === matching[0]?.priority) ?? rows;
    const verb = matching && candidates.length === 1 ? 'applies' : 'may apply';
    return candidates
      .filter((row) => effectsOf(row).length > 0)
      .map((row) => {
        const message = `The ${sort} ${JSON.stringify(row.name)} ${verb} to the tap's queue, which then ${effectsOf(row).join(', and ')}. What that loses is a gap. To keep the tap's bounds, have the pattern leave out names that start with \`tapline.\`.`;
        return hazard('NOTICE', 'POLICY_UNDERCUTS_BUFFER', message);
      });
  });
}
