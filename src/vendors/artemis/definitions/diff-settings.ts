import { isDeepStrictEqual } from 'node:util';
import { matchesAddress } from '../../../access/address-pattern.ts';
import type { Resource } from '../../../model/resource.ts';
import { hasWildcard, type Wildcards } from '../../../model/wildcards.ts';
import { grantsPayload } from '../payloads.ts';
import type { OwnedAddressSetting, Routing } from '../routing/model.ts';
import { validateRouting } from '../routing/validate.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import { neighbourAddresses } from '../settings/effective.ts';
import type { Grant } from '../settings/grant.ts';
import { settingsToJson } from '../settings/jolokia.ts';
import { addAddressSettings, addSecuritySettings } from '../writes.ts';
import { hasGrants, IMPLIED, known, shown, showsAs, unmetKeys } from './as-wanted.ts';
import { type Change, type Comparison, conflict, type Decision, differingKeys, RESERVED, UNCHANGED } from './change.ts';
import type { Document } from './document.ts';
import { recordOf, recordsOver } from './owned.ts';
import { isReserved, type NodeState } from './state.ts';

/** Why no entry can have this match, and these grants; null if one can. */
export function whyNoEntry(
  name: string,
  isExact: boolean,
  wildcards: Wildcards,
  grants: readonly Grant[] = [],
): string | null {
  if (isExact && hasWildcard(name, wildcards))
    return 'An entry for this address would be a pattern, and cover others too.';
  return (
    validateRouting({ kind: 'SECURITY_SETTING', name, spec: { grants } } as Routing, wildcards)[0]?.message ?? null
  );
}

function decidedBy({ name }: Resource): Decision {
  return {
    action: 'SKIP',
    detail: `Tapline's own setting ${JSON.stringify(name)} decides here. Install it to change it.`,
  };
}

function valuesDecision(
  name: string,
  isExact: boolean,
  values: SettingValues,
  keys: string[],
  at: Comparison,
): Decision {
  if (keys.length === 0) return UNCHANGED;
  const own = recordOf('ADDRESS_SETTING', name, at);
  if (own && (own.intent !== 'present' || differingKeys(own.spec.values, values).length > 0)) return decidedBy(own);
  const detail = `It differs in ${keys.join(', ')}.`;
  const obstacle = whyNoEntry(name, isExact, at.state.facts.wildcards);
  if (obstacle) return conflict(`${detail} ${obstacle}`);
  return {
    action: 'OVERWRITE',
    detail,
    write: (node) => addAddressSettings(node, name, settingsToJson(values)),
  };
}

/** The narrowest of Tapline's own settings that gives the key a value under the match. */
function decidersOf(match: string, at: Comparison): (key: string) => OwnedAddressSetting | undefined {
  const records = recordsOver('ADDRESS_SETTING', match, at);
  return (key) => records.findLast(({ spec }) => key in spec.values);
}

function grantsDecision(name: string, isExact: boolean, grants: Grant[], at: Comparison): Decision {
  const record = recordsOver('SECURITY_SETTING', name, at).at(-1);
  const agrees = record?.intent === 'present' && showsAs(grants, record.spec.grants);
  if (record && !agrees) return decidedBy(record);
  const obstacle = whyNoEntry(name, isExact, at.state.facts.wildcards, grants);
  if (obstacle) return conflict(`The grants differ. ${obstacle}`);
  const payload = grantsPayload(grants);
  return { action: 'OVERWRITE', detail: null, write: (node) => addSecuritySettings(node, name, payload) };
}

function matchValues({ name, values }: Document['addressSettings'][number], at: Comparison): Decision {
  if (isReserved(name)) return RESERVED;
  const keys = unmetKeys(name, values, at.state);
  const overruled = keys.map(decidersOf(name, at)).find((record) => record && record.name !== name);
  return overruled ? decidedBy(overruled) : valuesDecision(name, false, known(values, at.state), keys, at);
}

function matchGrants({ name, grants }: Document['securitySettings'][number], at: Comparison): Decision {
  if (isReserved(name)) return RESERVED;
  return hasGrants(name, grants, at.state) ? UNCHANGED : grantsDecision(name, false, grants, at);
}

function surplusKeys(name: string, values: SettingValues, state: NodeState): string[] {
  return Object.keys(shown(name, state)).filter((key) => !(key in values || key in IMPLIED));
}

/** Where to look, to tell an address's own surplus values from those that it inherits. */
export function neighboursToRead(backup: Document, state: NodeState): string[] {
  return backup.addresses
    .filter(({ name, settings }) => surplusKeys(name, backup.effectiveSettings[settings] ?? {}, state).length > 0)
    .flatMap(({ name }) => neighbourAddresses(name, state.facts.wildcards));
}

/** `coming` is what the matches that are about to be written will lay over the address. */
function addressValues(name: string, values: SettingValues, coming: SettingValues, at: Comparison): Decision {
  const wanted = known({ ...IMPLIED, ...values }, at.state);
  const found = shown(name, at.state);
  const surplus = surplusKeys(name, values, at.state).sort();
  const deciderOf = decidersOf(name, at);
  const isOpen = (key: string): boolean => !deciderOf(key);
  const inherited = surplus.filter(
    (key) =>
      isOpen(key) &&
      neighbourAddresses(name, at.state.facts.wildcards).some(
        (each) => at.state.settings.get(each)?.[key] === found[key],
      ),
  );
  const after = differingKeys(wanted, { ...found, ...coming });
  const keys = new Set([
    ...differingKeys(wanted, found),
    ...after,
    ...surplus.filter((key) => !inherited.includes(key)),
  ]);
  // The entry leaves to Tapline's wider settings what they decide, or it would mask their next change.
  const open = Object.fromEntries(Object.entries(wanted).filter(([key]) => isOpen(key)));
  const entry = { ...open, ...recordOf('ADDRESS_SETTING', name, at)?.spec.values };
  const decision = valuesDecision(name, true, entry, [...keys].filter(isOpen), at);
  if (inherited.length > 0) {
    const detail = `It inherits ${inherited.join(', ')}, which the backup leaves unset. No entry can unset a value.`;
    return decision === UNCHANGED ? conflict(detail) : { ...decision, detail: `${decision.detail} ${detail}` };
  }
  const decider = decision === UNCHANGED && [...after, ...surplus].map(deciderOf).find(Boolean);
  return decider ? decidedBy(decider) : decision;
}

function addressGrants(name: string, grants: Grant[], coming: Grant[] | undefined, at: Comparison): Decision {
  const found = at.state.grants.get(name) ?? [];
  if (!coming || showsAs(grants, coming)) {
    if (isDeepStrictEqual(found, grants)) return UNCHANGED;
    if (showsAs(found, grants)) {
      return conflict('Over management the broker drops VIEW and EDIT, and mixes up roles with similar names.');
    }
  }
  return grantsDecision(name, true, grants, at);
}

/** Tapline's recorded matches, then each address. */
export function settingChanges(at: Comparison): Change[] {
  const { backup } = at;
  const values = backup.addressSettings.map((entry) => ({ ...entry, decision: matchValues(entry, at) }));
  const rights = backup.securitySettings.map((entry) => ({ ...entry, decision: matchGrants(entry, at) }));
  // As the broker ranks them, roughly: the longest match is the narrowest.
  const over = <Entry extends { name: string; decision: Decision }>(entries: Entry[], address: string): Entry[] =>
    entries
      .filter(({ name, decision }) => decision.write && matchesAddress(name, address, at.state.facts.wildcards))
      .sort((a, b) => a.name.length - b.name.length);
  const addresses = backup.addresses.filter(({ name }) => !isReserved(name));
  return [
    ...values.map(({ name, decision }): Change => ({ section: 'addressSettings', name, ...decision })),
    ...rights.map(({ name, decision }): Change => ({ section: 'securitySettings', name, ...decision })),
    ...addresses.map(({ name, settings }): Change => {
      const coming = Object.assign({}, ...over(values, name).map((entry) => entry.values));
      const decision = addressValues(name, backup.effectiveSettings[settings] ?? {}, coming, at);
      return { section: 'effectiveSettings', name, ...decision };
    }),
    ...addresses.map(({ name, grants }): Change => {
      const decision = addressGrants(name, backup.effectiveGrants[grants] ?? [], over(rights, name).at(-1)?.grants, at);
      return { section: 'effectiveGrants', name, ...decision };
    }),
  ];
}
