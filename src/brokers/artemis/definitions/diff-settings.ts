import { isDeepStrictEqual } from 'node:util';
import { matchesAddress } from '../../../model/address-pattern.ts';
import type { SettingValues } from '../../../model/address-settings.ts';
import type { Grant } from '../../../model/grant.ts';
import type { Resource, Routing } from '../../../model/resource.ts';
import { ignoredKeys, settingsToJson } from '../address-settings.ts';
import { neighbourAddresses, probeAddress } from '../effective.ts';
import { withoutQuirks } from '../grant-quirks.ts';
import { grantsPayload } from '../payloads.ts';
import { validateRouting } from '../routing/validate.ts';
import { type Change, type Comparison, conflict, differingKeys, RESERVED, UNCHANGED, type Verdict } from './change.ts';
import type { Backup } from './document.ts';
import { isReserved, type NodeState } from './state.ts';

/** Artemis 2.40 shows these defaults, and later versions leave them out. */
const IMPLIED: SettingValues = {
  managementBrowsePageSize: 200,
  slowConsumerThresholdMeasurementUnit: 'MESSAGES_PER_SECOND',
};

function known(values: SettingValues, { facts }: NodeState): SettingValues {
  const ignored = ignoredKeys(values, facts.Version);
  return Object.fromEntries(Object.entries(values).filter(([key]) => !ignored.includes(key)));
}

function shown(address: string, state: NodeState): SettingValues {
  return known({ ...IMPLIED, ...state.settings.get(address) }, state);
}

/** Why no entry can have this match, and these grants; null if one can. */
export function whyNoEntry(name: string, isExact: boolean, grants: readonly Grant[] = []): string | null {
  if (isExact && /[*#]/.test(name)) return 'An entry for this address would be a pattern, and cover others too.';
  return validateRouting({ kind: 'SECURITY_SETTING', name, spec: { grants } } as Routing)[0]?.message ?? null;
}

/** Tapline's own entry that one for `match` would replace, or overrule in these keys. */
function ownedVerdict(kind: Resource['kind'], match: string, keys: string[], { owned }: Comparison): Verdict | null {
  const entry = owned.find(
    (each) =>
      each.kind === kind &&
      matchesAddress(each.name, probeAddress(match)) &&
      (each.kind !== 'ADDRESS_SETTING' || each.name === match || keys.some((key) => key in each.spec.values)),
  );
  const detail = `Tapline's own setting ${JSON.stringify(entry?.name)} decides here. Install it to change it.`;
  return entry ? { action: 'SKIP', detail } : null;
}

function valuesVerdict(name: string, isExact: boolean, values: SettingValues, keys: string[], at: Comparison): Verdict {
  if (keys.length === 0) return UNCHANGED;
  const owned = ownedVerdict('ADDRESS_SETTING', name, keys, at);
  if (owned) return owned;
  const detail = `It differs in ${keys.join(', ')}.`;
  const obstacle = whyNoEntry(name, isExact);
  if (obstacle) return conflict(`${detail} ${obstacle}`);
  return {
    action: 'OVERWRITE',
    detail,
    write: (node) => node.write('addAddressSettings', name, settingsToJson(values)),
  };
}

function grantsVerdict(name: string, isExact: boolean, grants: Grant[], at: Comparison): Verdict {
  const owned = ownedVerdict('SECURITY_SETTING', name, [], at);
  if (owned) return owned;
  const obstacle = whyNoEntry(name, isExact, grants);
  if (obstacle) return conflict(`The grants differ. ${obstacle}`);
  const payload = grantsPayload(grants);
  return { action: 'OVERWRITE', detail: null, write: (node) => node.write('addSecuritySettings', name, ...payload) };
}

function matchValues({ name, values }: Backup['addressSettings'][number], at: Comparison): Verdict {
  if (isReserved(name)) return RESERVED;
  const wanted = known(values, at.state);
  return valuesVerdict(name, false, wanted, differingKeys(wanted, shown(probeAddress(name), at.state)), at);
}

function matchGrants({ name, grants }: Backup['securitySettings'][number], at: Comparison): Verdict {
  if (isReserved(name)) return RESERVED;
  const found = withoutQuirks(at.state.grants.get(probeAddress(name)) ?? [], grants);
  return isDeepStrictEqual(found, grants) ? UNCHANGED : grantsVerdict(name, false, grants, at);
}

function surplusKeys(name: string, values: SettingValues, state: NodeState): string[] {
  return Object.keys(shown(name, state)).filter((key) => !(key in values || key in IMPLIED));
}

/** Where to look, to tell an address's own surplus values from those that it inherits. */
export function neighboursToRead(backup: Backup, state: NodeState): string[] {
  return backup.addresses
    .filter(({ name, settings }) => surplusKeys(name, backup.effectiveSettings[settings] ?? {}, state).length > 0)
    .flatMap(({ name }) => neighbourAddresses(name));
}

/** `coming` is what the matches that are about to be written will lay over the address. */
function addressValues(name: string, values: SettingValues, coming: SettingValues, at: Comparison): Verdict {
  const wanted = known({ ...IMPLIED, ...values }, at.state);
  const found = shown(name, at.state);
  const surplus = surplusKeys(name, values, at.state).sort();
  const inherited = surplus.filter((key) =>
    neighbourAddresses(name).some((neighbour) => at.state.settings.get(neighbour)?.[key] === found[key]),
  );
  const keys = new Set([
    ...differingKeys(wanted, found),
    ...differingKeys(wanted, { ...found, ...coming }),
    ...surplus.filter((key) => !inherited.includes(key)),
  ]);
  const verdict = valuesVerdict(name, true, wanted, [...keys], at);
  if (inherited.length === 0) return verdict;
  const detail = `It inherits ${inherited.join(', ')}, which the backup leaves unset. No entry can unset a value.`;
  if (verdict !== UNCHANGED) return { ...verdict, detail: `${verdict.detail} ${detail}` };
  return ownedVerdict('ADDRESS_SETTING', name, inherited, at) ?? conflict(detail);
}

function addressGrants(name: string, grants: Grant[], coming: Grant[] | undefined, at: Comparison): Verdict {
  const found = at.state.grants.get(name) ?? [];
  if (!coming || isDeepStrictEqual(withoutQuirks(grants, coming), coming)) {
    if (isDeepStrictEqual(found, grants)) return UNCHANGED;
    if (isDeepStrictEqual(withoutQuirks(found, grants), grants)) {
      return conflict('Over management the broker drops VIEW and EDIT, and mixes up roles with similar names.');
    }
  }
  return grantsVerdict(name, true, grants, at);
}

/** Tapline's recorded matches, then each address. */
export function settingChanges(at: Comparison): Change[] {
  const { backup } = at;
  const values = backup.addressSettings.map((entry) => ({ ...entry, verdict: matchValues(entry, at) }));
  const rights = backup.securitySettings.map((entry) => ({ ...entry, verdict: matchGrants(entry, at) }));
  // As the broker ranks them, roughly: the longest match is the narrowest.
  const over = <Entry extends { name: string; verdict: Verdict }>(entries: Entry[], address: string): Entry[] =>
    entries
      .filter(({ name, verdict }) => verdict.write && matchesAddress(name, address))
      .sort((a, b) => a.name.length - b.name.length);
  const addresses = backup.addresses.filter(({ name }) => !isReserved(name));
  return [
    ...values.map(({ name, verdict }): Change => ({ section: 'addressSettings', name, ...verdict })),
    ...rights.map(({ name, verdict }): Change => ({ section: 'securitySettings', name, ...verdict })),
    ...addresses.map(({ name, settings }): Change => {
      const coming = Object.assign({}, ...over(values, name).map((entry) => entry.values));
      const verdict = addressValues(name, backup.effectiveSettings[settings] ?? {}, coming, at);
      return { section: 'effectiveSettings', name, ...verdict };
    }),
    ...addresses.map(({ name, grants }): Change => {
      const verdict = addressGrants(name, backup.effectiveGrants[grants] ?? [], over(rights, name).at(-1)?.grants, at);
      return { section: 'effectiveGrants', name, ...verdict };
    }),
  ];
}
