import type { Divert } from './routing/divert-model.ts';
import { ALL_PERMISSIONS, type Grant } from './settings/grant.ts';
import { rolesWith } from './settings/grant-quirks.ts';

/** Always the whole configuration: after an update that lacks `address`, Artemis 2.40 no longer starts. */
export function divertPayload(divert: Divert): string[] {
  const { transformer } = divert;
  const json = JSON.stringify({
    name: divert.name,
    'routing-name': divert.routingName ?? divert.name,
    address: divert.address,
    'forwarding-address': divert.forwardingAddress,
    exclusive: divert.exclusive,
    'routing-type': divert.routingType,
    'filter-string': divert.filter ?? undefined,
    'transformer-configuration': transformer
      ? { 'class-name': transformer.className, properties: transformer.properties }
      : undefined,
  });
  return [json];
}

/** The twelve role lists of `addSecuritySettings`; its JSON form needs 2.50. */
export function grantsPayload(grants: readonly Grant[]): string[] {
  return ALL_PERMISSIONS.map((permission) => rolesWith(grants, permission).join(','));
}
