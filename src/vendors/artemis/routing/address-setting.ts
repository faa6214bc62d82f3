import { type Hazard, hazard, invalidField } from '../../../model/hazard.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings, neighbourAddresses, probeAddress } from '../settings/effective.ts';
import { settingsToJson, unwritableKeys } from '../settings/jolokia.ts';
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

/** Without JSON, the broker takes a value for each of its keys. */
function* pinningHazards(resource: OwnedAddressSetting, previous: OwnedAddressSetting | null): Generator<Hazard> {
  const rule = 'On this version of Artemis, a setting made over management cannot inherit.';
  const kept = `Each key that you leave out keeps its present value under ${JSON.stringify(resource.name)}, whatever wider matches say.`;
  yield hazard('NOTICE', 'OLD_VERSION', `${rule} ${kept}`);
  const dropped = Object.keys(previous?.spec.values ?? {}).filter((key) => !(key in resource.spec.values));
  const remedy = `So ${dropped.join(', ')} would stay as set. Give each a value, or remove the setting first.`;
  if (dropped.length > 0) yield hazard('BLOCKING', 'OLD_VERSION', `${rule} ${remedy}`);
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
  return [...ignored, replaced, ...(facts.takesSettingsJson ? [] : pinningHazards(resource, previous))].flat();
}
