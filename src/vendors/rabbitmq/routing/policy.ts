import { type Hazard, hazard } from '../../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import type { Management } from '../management.ts';
import type { OwnedPolicy } from './model.ts';
import { matchingPolicies, type PolicyRow, type Subject } from './policy-matching.ts';
import type { VhostReader } from './reader.ts';

const LIMITING_KEYS = [
  'message-ttl',
  'expires',
  'max-length',
  'max-length-bytes',
  'max-age',
  'overflow',
  'delivery-limit',
];

function rowOf({ spec }: OwnedPolicy): PolicyRow {
  const { policy: name, pattern, priority, definition } = spec;
  return { name, pattern, priority, definition, 'apply-to': spec.applyTo.toLowerCase() };
}

function asObject({ name, spec: { vhost } }: OwnedPolicy, { name: policy, ...row }: PolicyRow): BrokerObject {
  const keys = Object.entries(row.definition).map(([key, value]) => [`definition.${key}`, value]);
  const spec = {
    pattern: row.pattern,
    applyTo: row['apply-to'].toUpperCase(),
    priority: row.priority,
    ...Object.fromEntries(keys),
  };
  return { kind: 'POLICY', name, stage: 0, spec, payload: [vhost, policy, JSON.stringify(row)] };
}

export async function observePolicy(read: VhostReader, resource: OwnedPolicy): Promise<Observed> {
  const found = await read.policy(resource.spec.policy);
  return {
    wanted: [asObject(resource, rowOf(resource))],
    found: found ? [asObject(resource, found)] : [],
    hazards: found ? [] : await read.absence(),
  };
}

function inWords(subjects: readonly Subject[]): string {
  const named = subjects
    .slice(0, 5)
    .map(({ name, queueType }) => `${queueType ? 'queue' : 'exchange'} ${JSON.stringify(name)}`);
  return named.join(', ') + (subjects.length > named.length ? ` and ${subjects.length - named.length} more` : '');
}

type Held = Subject & { messages?: number };

function* rankHazards(
  ours: PolicyRow,
  subjects: readonly Held[],
  matches: readonly PolicyRow[][],
  isNew: (index: number) => boolean,
): Generator<Hazard> {
  const rivals = new Map<PolicyRow, Held[]>();
  const won: Held[] = [];
  for (const [index, subject] of subjects.entries()) {
    const matching = matches[index] ?? [];
    if (!matching.includes(ours)) continue;
    const rival = matching.find((policy) => policy !== ours && policy.name !== ours.name);
    if (!rival || rival.priority <= ours.priority) won.push(subject);
    if (!rival || subject.name.startsWith(RESERVED_PREFIX) || (rival.priority < ours.priority && !isNew(index)))
      continue;
    rivals
      .set(rival, rivals.get(rival) ?? [])
      .get(rival)
      ?.push(subject);
  }
  for (const [rival, covered] of rivals) {
    const [name, where] = [JSON.stringify(rival.name), inWords(covered)];
    if (rival.priority > ours.priority) {
      yield hazard(
        'NOTICE',
        'POLICY_OUTRANKED',
        `The policy ${name} has priority ${rival.priority}, and applies in this one's place to ${where}.`,
      );
      continue;
    }
    const lost = Object.keys(rival.definition).filter((key) => !Object.hasOwn(ours.definition, key));
    const verb = rival.priority === ours.priority ? 'has the same priority as, and may displace,' : 'displaces';
    const loss =
      lost.length > 0
        ? ` Policies do not merge, so they lose: ${lost.join(', ')}. To keep those, set them here too.`
        : '';
    yield hazard('HARMFUL', 'DISPLACES_POLICY', `This ${verb} the policy ${name} on ${where}.${loss}`);
  }
  yield* limitHazards(ours, won, '');
}

function* limitHazards(policy: PolicyRow, subjects: readonly Held[], cause: string): Generator<Hazard> {
  const limits = LIMITING_KEYS.filter((key) => Object.hasOwn(policy.definition, key)).join(', ');
  const queues = subjects.filter(({ queueType }) => queueType !== null);
  const filled = queues.filter(({ messages, name }) => messages !== 0 && !name.startsWith(RESERVED_PREFIX));
  if (!limits || queues.length === 0) return;
  yield filled.length > 0
    ? hazard(
        'HARMFUL',
        'POLICY_LIMITS_QUEUES',
        `${cause}${limits} will apply at once to the messages that ${inWords(filled)} may hold.`,
      )
    : hazard('NOTICE', 'POLICY_LIMITS_QUEUES', `${cause}${limits} will apply to ${inWords(queues)}.`);
}

/** Where the policy as it is on the broker applies now and will not, the next one takes over. */
function* successorHazards(
  ours: PolicyRow,
  subjects: readonly Held[],
  matches: readonly PolicyRow[][],
): Generator<Hazard> {
  const successors = new Map<PolicyRow, Held[]>();
  for (const [index, subject] of subjects.entries()) {
    const matching = matches[index] ?? [];
    const successor = matching.find((policy) => policy === ours || policy.name !== ours.name);
    if (matching.find((policy) => policy !== ours)?.name !== ours.name || !successor || successor === ours) continue;
    successors
      .set(successor, successors.get(successor) ?? [])
      .get(successor)
      ?.push(subject);
  }
  for (const [successor, covered] of successors)
    yield* limitHazards(successor, covered, `The policy ${JSON.stringify(successor.name)} takes over, so `);
}

/** Which policies the change would displace or bring back, on the queues and exchanges that exist now. */
export async function preflightPolicy(management: Management, resource: OwnedPolicy): Promise<Hazard[]> {
  const { vhost } = resource.spec;
  const [policies, queues, exchanges] = await Promise.all([
    management.get<PolicyRow[]>(['policies', vhost]),
    management.get<{ name: string; type?: string; messages?: number }[]>(['queues', vhost], {
      disable_stats: 'true',
      enable_queue_totals: 'true',
    }),
    management.get<{ name: string }[]>(['exchanges', vhost], { disable_stats: 'true' }),
  ]);
  if (!policies) return [];
  const subjects: Held[] = [
    ...(queues ?? []).map((queue) => ({ ...queue, queueType: queue.type ?? 'classic' })),
    ...(exchanges ?? []).filter(({ name }) => name !== '').map(({ name }) => ({ name, queueType: null })),
  ];
  const ours = rowOf(resource);
  const matches = matchingPolicies(resource.intent === 'present' ? [...policies, ours] : policies, subjects);
  if (matches) {
    // Where its earlier spec applies already, it displaces nothing anew.
    const isNew = (index: number): boolean => matches[index]?.find((policy) => policy !== ours)?.name !== ours.name;
    return [...rankHazards(ours, subjects, matches, isNew), ...successorHazards(ours, subjects, matches)];
  }
  const others = policies.filter(({ name }) => name !== ours.name).map(({ name }) => JSON.stringify(name));
  const message = `Tapline cannot evaluate a pattern in this vhost, so it cannot tell what this policy applies to, or displaces. The others are: ${others.slice(0, 20).join(', ') || 'none'}.`;
  return [hazard('HARMFUL', 'DISPLACES_POLICY', message)];
}
