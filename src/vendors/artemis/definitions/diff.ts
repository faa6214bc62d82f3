import type { ArtemisNode } from '../node.ts';
import { sourceOf, targetsOf } from '../places.ts';
import { probeAddress } from '../settings/effective.ts';
import type { Change, Comparison } from './change.ts';
import { extraChanges } from './diff-extras.ts';
import { neighboursToRead, settingChanges } from './diff-settings.ts';
import { topologyChanges } from './diff-topology.ts';
import { type NodeState, readEffective, readState } from './state.ts';

/** Reads all that `diff` needs of one node, beyond what is `known`. */
export async function compare(
  node: ArtemisNode,
  request: Omit<Comparison, 'state'>,
  known?: NodeState,
): Promise<Comparison> {
  const { backup } = request;
  const state = known ?? (await readState(node));
  await readEffective(node, state, [
    ...backup.addresses.map(({ name }) => name),
    ...[...backup.addressSettings, ...backup.securitySettings].map(({ name }) =>
      probeAddress(name, state.facts.wildcards),
    ),
    ...request.owned.flatMap(({ kind, name }) =>
      kind.endsWith('_SETTING') ? probeAddress(name, state.facts.wildcards) : [],
    ),
    ...backup.diverts.flatMap((divert) => [sourceOf(divert), ...targetsOf(divert)]),
  ]);
  await readEffective(node, state, neighboursToRead(backup, state));
  return { ...request, state };
}

/** Pure. It is the plan before a restore, and the check after it. */
export function diff(comparison: Comparison): Change[] {
  return [...settingChanges(comparison), ...topologyChanges(comparison), ...extraChanges(comparison)];
}
