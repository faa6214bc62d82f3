import { isDeepStrictEqual } from 'node:util';
import type { SettingValues } from '../settings/address-settings.ts';
import { probeAddress } from '../settings/effective.ts';
import type { Grant } from '../settings/grant.ts';
import { withoutQuirks } from '../settings/grant-quirks.ts';
import { unwritableKeys } from '../settings/jolokia.ts';
import { differingKeys } from './change.ts';
import type { NodeState } from './state.ts';

// Whether a node has a setting as a backup or a record wants it.

/** Artemis 2.40 shows these defaults, and later versions leave them out. */
export const IMPLIED: SettingValues = {
  managementBrowsePageSize: 200,
  slowConsumerThresholdMeasurementUnit: 'MESSAGES_PER_SECOND',
};

/** Without the keys that the node's version ignores. */
export function known(values: SettingValues, { facts }: NodeState): SettingValues {
  const ignored = unwritableKeys(values, facts);
  return Object.fromEntries(Object.entries(values).filter(([key]) => !ignored.includes(key)));
}

export function shown(address: string, state: NodeState): SettingValues {
  return known({ ...IMPLIED, ...state.settings.get(address) }, state);
}

/** The keys that have another value under the match. */
export function unmetKeys(match: string, values: SettingValues, state: NodeState): string[] {
  return differingKeys(known(values, state), shown(probeAddress(match, state.facts.wildcards), state));
}

/** As far as management can show it. */
export function showsAs(found: readonly Grant[], wanted: readonly Grant[]): boolean {
  return isDeepStrictEqual(withoutQuirks(found, wanted), wanted);
}

export function hasGrants(match: string, grants: readonly Grant[], state: NodeState): boolean {
  return showsAs(state.grants.get(probeAddress(match, state.facts.wildcards)) ?? [], grants);
}
