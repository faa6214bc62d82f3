import { checkName, checkText, invalid, type Maybe } from '../../../model/input.ts';
import type { InstallRequest, RoutingInput } from '../../../reconcile/changes/input.ts';
import { settingValuesFrom } from '../settings/address-settings.ts';
import { type Grant, normalGrants } from '../settings/grant.ts';
import type { DivertRoutingType, Transformer } from './divert-model.ts';
import type { OwnedAddressSetting, OwnedDivert, OwnedSecuritySetting } from './model.ts';

interface TransformerInput {
  className: string;
  properties?: Maybe<readonly { name: string; value: string }[]>;
}

export interface InstallDivertInput extends RoutingInput {
  name: string;
  address: string;
  forwardingAddress: string;
  filter?: Maybe<string>;
  exclusive?: Maybe<boolean>;
  routingType?: Maybe<DivertRoutingType>;
  routingName?: Maybe<string>;
  transformer?: Maybe<TransformerInput>;
  adopt?: Maybe<boolean>;
}

export interface InstallAddressSettingInput extends RoutingInput {
  match: string;
  values: Readonly<Record<string, unknown>>;
}

export interface InstallSecuritySettingInput extends RoutingInput {
  match: string;
  grants: readonly Grant[];
}

const MAX_ROLES = 1000;
const MAX_TRANSFORMER_LENGTH = 16_384;

function transformerFrom({ className, properties }: TransformerInput): Transformer {
  const entries = (properties ?? []).map(({ name, value }) => [name, value]);
  const text = [className, ...entries.flat()].join(' ');
  checkText('transformer', text);
  if (text.length > MAX_TRANSFORMER_LENGTH)
    throw invalid('transformer', `must have at most ${MAX_TRANSFORMER_LENGTH} characters in all`);
  if (new Set(entries.map(([name]) => name)).size < entries.length)
    throw invalid('transformer.properties', 'must not repeat a name');
  return { className, properties: Object.fromEntries(entries) };
}

export function divertRequest(input: InstallDivertInput): InstallRequest<OwnedDivert> {
  const { name, address, forwardingAddress, routingName } = input;
  checkName('name', name);
  if (typeof routingName === 'string') checkName('routingName', routingName);
  const spec: OwnedDivert['spec'] = {
    address,
    forwardingAddress,
    filter: input.filter?.trim() || null,
    exclusive: input.exclusive ?? false,
    routingType: input.routingType ?? 'STRIP',
    routingName: routingName ?? null,
    transformer: input.transformer ? transformerFrom(input.transformer) : null,
    onDrift: input.onDrift ?? 'REPORT',
  };
  return { wanted: { kind: 'DIVERT', name, spec }, input, isAdopting: input.adopt ?? false };
}

export function addressSettingRequest(input: InstallAddressSettingInput): InstallRequest<OwnedAddressSetting> {
  checkName('match', input.match);
  const spec = { values: settingValuesFrom(input.values), onDrift: input.onDrift ?? 'REPORT' };
  return { wanted: { kind: 'ADDRESS_SETTING', name: input.match, spec }, input };
}

export function securitySettingRequest(input: InstallSecuritySettingInput): InstallRequest<OwnedSecuritySetting> {
  checkName('match', input.match);
  if (input.grants.length > MAX_ROLES) throw invalid('grants', `must have at most ${MAX_ROLES} entries`);
  const grants = normalGrants(input.grants);
  if (grants.length === 0) throw invalid('grants', 'must give at least one role a permission');
  const spec = { grants, onDrift: input.onDrift ?? 'REPORT' };
  return { wanted: { kind: 'SECURITY_SETTING', name: input.match, spec }, input };
}
