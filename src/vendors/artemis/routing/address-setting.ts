import { type Hazard, hazard, invalidField } from '../../../model/hazard.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings, neighbourAddresses, probeAddress } from '../settings/effective.ts';
import { ignoredKeys, settingsToJson } from '../settings/jolokia.ts';
import type { OwnedAddressSetting } from './model.ts';

/** Only the keys that we set are compared: the others come from entries that are not ours. */
export async function observeAddressSetting(node: ArtemisNode, { name, spec }: OwnedAddressSetting): Promise<Observed> {
  const effective = await effectiveSettings(node, probeAddress(name));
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
  const addresses = [probeAddress(name), ...neighbourAddresses(name)];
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

export async function preflightAddressSetting(
  node: ArtemisNode,
  resource: OwnedAddressSetting,
  isReplacement: boolean,
): Promise<Hazard[]> {
  const [{ facts }, replaced] = await Promise.all([
    node.query(() => ({})),
    isReplacement ? [] : replacedEntry(node, resource),
  ]);
  const ignored = ignoredKeys(resource.spec.values, facts.Version).map((key) =>
    invalidField(
      'IGNORED_SETTING',
      `values.${key}`,
      `Artemis ${facts.Version} would take ${key} and ignore it. Leave it out.`,
    ),
  );
  return [...ignored, replaced].flat();
}
