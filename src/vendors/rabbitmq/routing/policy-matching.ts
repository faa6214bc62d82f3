import { runInNewContext } from 'node:vm';

/** A policy as the management API spells it. */
export interface PolicyRow {
  name: string;
  pattern: string;
  'apply-to': string;
  priority: number;
  definition: Record<string, unknown>;
}

/** A queue, with its type, or an exchange. */
export interface Subject {
  name: string;
  queueType: string | null;
}

const MATCHING_LIMIT_MS = 1000;
const TYPE_TARGETS: Record<string, string> = { classic: 'classic_queues', quorum: 'quorum_queues', stream: 'streams' };

function appliesTo(policy: PolicyRow, { queueType }: Subject): boolean {
  const targets = queueType === null ? ['exchanges'] : ['queues', TYPE_TARGETS[queueType]];
  return ['all', ...targets].includes(policy['apply-to']);
}

/**
 * For each subject, the policies that match it, the highest priority first. Null if a pattern is beyond JavaScript's
 * dialect, or too slow: the broker's own `policy` field lags by seconds, so it cannot be asked.
 */
export function matchingPolicies(policies: readonly PolicyRow[], subjects: readonly Subject[]): PolicyRow[][] | null {
  const ranked = policies.toSorted((a, b) => b.priority - a.priority);
  // JavaScript would read these of PCRE's as something else, without an error.
  if (ranked.some(({ pattern }) => /\\[AZzQEhHKRpP]|\[\[:/.test(pattern))) return null;
  const match = (): PolicyRow[][] => {
    const patterns = ranked.map(({ pattern }) => new RegExp(pattern));
    return subjects.map((subject) =>
      ranked.filter((policy, index) => appliesTo(policy, subject) && patterns[index]?.test(subject.name)),
    );
  };
  try {
    // Only a script's time limit can stop a pattern that backtracks without end.
    return runInNewContext('match()', { match }, { timeout: MATCHING_LIMIT_MS }) as PolicyRow[][];
  } catch {
    return null;
  }
}
