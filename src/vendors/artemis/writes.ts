import { execAs, parseExact, TEXT } from './jolokia/protocol.ts';
import type { ArtemisNode } from './node.ts';
import { effectiveSettings, probeAddress } from './settings/effective.ts';
import { settingsFromBroker } from './settings/jolokia.ts';
import { positionalArguments } from './settings/positional.ts';

// The writes whose form depends on the broker's version. Each takes the payload of the newest form.

export async function addAddressSettings(node: ArtemisNode, match: string, json: string): Promise<void> {
  if (node.dialect.takesSettingsJson) return node.write('addAddressSettings', match, json);
  const given = settingsFromBroker(parseExact(json) as Record<string, unknown>);
  const inForce = await effectiveSettings(node, probeAddress(match, node.dialect.wildcards));
  const [types, values] = positionalArguments(given, inForce);
  return node.writeTo(({ broker }) => execAs(broker, 'addAddressSettings', [TEXT, ...types], [match, ...values]));
}

export function addSecuritySettings(node: ArtemisNode, match: string, roles: readonly string[]): Promise<void> {
  return node.write('addSecuritySettings', match, ...(node.dialect.takesViewAndEdit ? roles : roles.slice(0, -2)));
}

export function createDivert(node: ArtemisNode, json: string): Promise<void> {
  if (node.dialect.takesDivertJson) return node.write('createDivert', json);
  const { 'transformer-configuration': transformer, 'routing-type': routingType, ...divert } = JSON.parse(json);
  const values = [
    ...['name', 'routing-name', 'address', 'forwarding-address', 'exclusive'].map((key) => divert[key]),
    ...[
      divert['filter-string'] ?? null,
      transformer?.['class-name'] ?? null,
      transformer?.properties ?? {},
      routingType,
    ],
  ];
  // The form that takes the properties as JSON leaves each value in its quotes.
  const types = [TEXT, TEXT, TEXT, TEXT, 'boolean', TEXT, TEXT, 'java.util.Map', TEXT];
  return node.writeTo(({ broker }) => execAs(broker, 'createDivert', types, values));
}
