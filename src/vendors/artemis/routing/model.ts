import type { Declaration, Resource } from '../../../model/resource.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import type { Grant } from '../settings/grant.ts';
import type { DivertDefinition } from './divert-model.ts';

export type OwnedDivert = Declaration<'DIVERT', DivertDefinition>;
/** A setting's name is its match. */
export type OwnedAddressSetting = Declaration<'ADDRESS_SETTING', { values: SettingValues }>;
export type OwnedSecuritySetting = Declaration<'SECURITY_SETTING', { grants: Grant[] }>;

/** What broker.xml could hold just as well. */
export type Routing = OwnedDivert | OwnedAddressSetting | OwnedSecuritySetting;

export function isRouting(resource: Resource): resource is Routing {
  return resource.kind === 'DIVERT' || resource.kind === 'ADDRESS_SETTING' || resource.kind === 'SECURITY_SETTING';
}

/** The settings that send a match's messages to another address. */
export const ROUTES = ['deadLetterAddress', 'expiryAddress'] as const;
