import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../model/failure.ts';
import { checkText } from '../../model/input.ts';
import type { Principal } from '../../model/principal.ts';
import { randomId } from '../../model/random-id.ts';
import { noun, type Resource } from '../../model/resource.ts';
import { type Guards, type InstallInput, reasonFrom } from './input.ts';

export const RESOURCE_ID_LENGTH = 10;

/** The record that an install would write, and the one that it would replace. */
export interface Draft<Kept extends Resource = Resource> {
  next: Kept;
  existing: Kept | null;
  /** What has the name on the broker is to become ours. */
  isAdopting?: boolean;
}

export function checkGeneration(kind: Resource['kind'], existing: Resource | null, { ifGeneration }: Guards): void {
  const actual = existing?.generation ?? 0;
  if (ifGeneration === null || ifGeneration === undefined || ifGeneration === actual) return;
  const state = existing ? `is at generation ${actual}` : 'does not exist';
  throw new Failure(
    'CONFLICT',
    `The ${noun(kind)} ${state}, but ifGeneration is ${ifGeneration}. Read it again, then retry.`,
    {
      field: 'ifGeneration',
    },
  );
}

export function draftOf<Kept extends Resource>(
  wanted: Pick<Kept, 'kind' | 'name' | 'spec'>,
  input: InstallInput,
  existing: Kept | null,
  actor: Principal,
): Draft<Kept> {
  const given = { acceptedHazards: [...new Set(input.acceptHazards ?? [])], reason: reasonFrom(input) };
  checkText('set', input.set);
  checkGeneration(wanted.kind, existing, input);
  if (existing?.intent === 'present' && isDeepStrictEqual(existing.spec, wanted.spec)) {
    const reason = typeof input.reason === 'string' ? given.reason : existing.reason;
    return { next: { ...existing, ...given, reason }, existing };
  }
  const now = new Date();
  // A new intent starts afresh, but what is on each node is still what was last seen there.
  const { maskMatches, highestNumber } = existing?.status ?? {};
  const nodes = (existing?.status.nodes ?? []).map(({ isDrained: _, drift: __, ...node }) => ({
    ...node,
    state: 'PENDING',
  }));
  const next = {
    ...wanted,
    ...given,
    id: existing?.id ?? randomId(RESOURCE_ID_LENGTH),
    broker: input.broker,
    generation: (existing?.generation ?? 0) + 1,
    intent: 'present',
    status: {
      state: 'PENDING',
      detail: null,
      hazards: [],
      nodes,
      ...(maskMatches && { maskMatches }),
      ...(highestNumber && { highestNumber }),
    },
    createdAt: existing?.createdAt ?? now,
    installedBy: actor.id,
    installedAt: now,
    adoptedAt: existing?.adoptedAt ?? null,
    set: (existing?.intent === 'present' ? existing.set : input.set) ?? null,
    ...(existing?.forks && { forks: existing.forks }),
  };
  return { next: next as Resource as Kept, existing };
}
