import { chosenRoutingName, type Divert } from '../routing/divert-model.ts';
import type { Routing } from '../routing/model.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import { type Grant, normalGrants } from '../settings/grant.ts';
import type { FieldDifference } from './model.ts';

/** A divert, an address setting or a security setting, flat and as text, so that all three compare alike. */
export type Fields = ReadonlyMap<string, string>;

export const TRANSFORMER_PROPERTY = 'transformer.properties.';

export function divertFields(divert: Divert): Fields {
  const properties = Object.entries(divert.transformer?.properties ?? {});
  const all: [string, string | null | undefined][] = [
    ['address', divert.address],
    ['forwardingAddress', divert.forwardingAddress],
    ['filter', divert.filter?.trim() || null],
    ['exclusive', String(divert.exclusive)],
    ['routingType', divert.routingType],
    ['routingName', chosenRoutingName(divert)],
    ['transformer.className', divert.transformer?.className],
    ...properties.map(([key, value]): [string, string] => [TRANSFORMER_PROPERTY + key, value]),
  ];
  return new Map(all.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

export function settingFields(values: SettingValues): Fields {
  return new Map(Object.entries(values).map(([key, value]) => [key, String(value)]));
}

/** One field for each role. */
export function grantFields(grants: readonly Grant[]): Fields {
  return new Map(normalGrants(grants).map(({ role, permissions }) => [role, permissions.join(', ')]));
}

export function recordedFields(resource: Routing): Fields {
  if (resource.kind === 'DIVERT') return divertFields({ ...resource.spec, name: resource.name });
  return resource.kind === 'ADDRESS_SETTING' ? settingFields(resource.spec.values) : grantFields(resource.spec.grants);
}

export function keysOf(...all: (Fields | undefined)[]): string[] {
  return [...new Set(all.flatMap((fields) => [...(fields?.keys() ?? [])]))];
}

export function differingKeys(one: Fields, other: Fields): string[] {
  return keysOf(one, other).filter((key) => one.get(key) !== other.get(key));
}

export interface Sides {
  file: Fields | undefined;
  running: Fields | undefined;
  recorded: Fields | undefined;
}

export function sideBySide(keys: readonly string[], { file, running, recorded }: Sides): FieldDifference[] {
  return keys.map((field) => ({
    field,
    file: file?.get(field) ?? null,
    running: running?.get(field) ?? null,
    recorded: recorded?.get(field) ?? null,
  }));
}
