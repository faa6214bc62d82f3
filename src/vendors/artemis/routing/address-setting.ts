import { matchesAddress } from '../../../access/address-pattern.ts';
import { type Hazard, hazard, invalidField } from '../../../model/hazard.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import { isInternal } from '../address-names.ts';
import { pooling } from '../inventory/pooling.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings, neighbourAddresses, probeAddress } from '../settings/effective.ts';
import { settingsToJson, unwritableKeys } from '../settings/jolokia.ts';
import { POSITIONAL_KEYS } from '../settings/positional.ts';
import type { OwnedAddressSetting } from './model.ts';

/** Only the keys that we set are compared: the others come from entries that are not ours. */
export async function observeAddressSetting(node: ArtemisNode, { name, spec }: OwnedAddressSetting): Promise<Observed> {
  const effective = await effectiveSettings(node, probeAddress(name, node.dialect.wildcards));
  const payload = [settingsToJson(spec.values)];
  const wanted: BrokerObject = { kind: 'ADDRESS_SETTING', name, stage: 0, isMerged: true, spec: spec.values, payload };
  const shown = Object.keys(spec.values).map((key) => [key, effective[key] ?? null]);
  return {
    wanted: [wanted],
    found: [{ ...wanted, spec: Object.fromEntries(shown) }],
    hazards: [],
    effective: new Map(Object.entries(effective).map(([key, value]) => [key, String(value)])),
  };
}

/** Values that the match has and its neighbours lack come from an entry of its own, or at least may. */
async function replacedEntry(node: ArtemisNode, { name, spec }: OwnedAddressSetting): Promise<Hazard> {
  const { wildcards } = node.dialect;
  const addresses = [probeAddress(name, wildcards), ...neighbourAddresses(name, wildcards)];
  const [own = {}, ...neighbours] = await Promise.all(addresses.map((address) => effectiveSettings(node, address)));
  const lost = Object.entries(own)
    .filter(([key, value]) => !neighbours.some((values) => values[key] === value) && !(key in spec.values))
    .map(([key, value]) => `${key} ${JSON.stringify(value)}`);
  const rule = `A setting made over management replaces the whole entry for ${JSON.stringify(name)}, and masks broker.xml's, later edits included.`;
  if (lost.length === 0) return hazard('NOTICE', 'REPLACES_ENTRY', rule);
  return hazard(
    'HARMFUL',
    'REPLACES_ENTRY',
    `${rule} These values may be that entry's, and would then be lost: ${lost.join(', ')}. To keep them, set them too.`,
  );
}

/** The existing addresses under the match that have another value for a key which is left out, with those keys. */
async function departures(node: ArtemisNode, { name, spec }: OwnedAddressSetting): Promise<[string, string[]][]> {
  const { facts, answers } = await node.query(({ broker }) => ({ addresses: read(broker, 'AddressNames') }));
  const covered = answers.addresses
    .value<string[]>()
    .filter((each) => !isInternal(each) && matchesAddress(name, each, facts.wildcards));
  const pooled = pooling(node);
  const addresses = [probeAddress(name, facts.wildcards), ...covered];
  const [pinned, ...others] = await Promise.all(addresses.map((address) => effectiveSettings(pooled, address)));
  const leftOut = POSITIONAL_KEYS.filter((key) => !(key in spec.values));
  return covered
    .map((address, index): [string, string[]] => [
      address,
      leftOut.filter((key) => others[index]?.[key] !== pinned?.[key]),
    ])
    .filter(([, keys]) => keys.length > 0);
}

/** Without JSON, the broker takes a value for each of its keys. */
async function pinningHazards(
  node: ArtemisNode,
  resource: OwnedAddressSetting,
  previous: OwnedAddressSetting | null,
): Promise<Hazard[]> {
  const rule = 'On this version of Artemis, a setting made over management cannot inherit.';
  const kept = `Each key that you leave out gets the value that a new address under ${JSON.stringify(resource.name)} would have now, and keeps it.`;
  const departing = await departures(node, resource);
  const examples = departing.slice(0, 5).map(([address, keys]) => `${JSON.stringify(address)} (${keys.join(', ')})`);
  const harm = `${departing.length} of its addresses have other values, which they lose unless their own match ranks higher: ${examples.join('; ')}.`;
  const pinning =
    departing.length > 0
      ? hazard('HARMFUL', 'OLD_VERSION', `${rule} ${kept} ${harm}`)
      : hazard('NOTICE', 'OLD_VERSION', `${rule} ${kept}`);
  const dropped = Object.keys(previous?.spec.values ?? {}).filter((key) => !(key in resource.spec.values));
  const remedy = `So ${dropped.join(', ')} would stay as set. Give each a value, or remove the setting first.`;
  return dropped.length > 0 ? [pinning, hazard('BLOCKING', 'OLD_VERSION', `${rule} ${remedy}`)] : [pinning];
}

export async function preflightAddressSetting(
  node: ArtemisNode,
  resource: OwnedAddressSetting,
  previous: OwnedAddressSetting | null,
): Promise<Hazard[]> {
  const [{ facts }, replaced] = await Promise.all([
    node.query(() => ({})),
    previous ? [] : replacedEntry(node, resource),
  ]);
  const fault = (key: string): string =>
    facts.takesSettingsJson ? `would take ${key} and ignore it` : `cannot be given ${key} over management`;
  const ignored = unwritableKeys(resource.spec.values, facts).map((key) =>
    invalidField('IGNORED_SETTING', `values.${key}`, `Artemis ${facts.Version} ${fault(key)}. Leave it out.`),
  );
  return [
    ...ignored,
    replaced,
    ...(facts.takesSettingsJson ? [] : await pinningHazards(node, resource, previous)),
  ].flat();
}
