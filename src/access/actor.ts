import type { Principal } from '../model/principal.ts';
import type { AuthSettings } from '../model/settings.ts';
import type { Rights } from '../store/tables/jobs.ts';
import { scopeOf } from './grant.ts';
import { claimKey, underBestGrant } from './oidc.ts';
import { hasRole } from './roles.ts';

// Work that outlasts a request belongs to a principal, not to a token's text. So a rotated secret or an expired JWT
// leaves it running, and the configuration alone decides.

function principalNow(id: string, { claimKeys }: Rights, auth: AuthSettings | null): Principal | undefined {
  if (!auth) return id === 'local' ? { id, role: 'admin' } : undefined;
  const token = auth.tokens.find(({ name }) => id === `token:${name}`);
  const matched = auth.oidc.flatMap((issuer) =>
    issuer.grants.filter((grant) => claimKeys?.includes(claimKey(issuer, grant))),
  );
  return underBestGrant(id, token ? [token] : matched);
}

/** Why these settings do not give the principal these rights, in a sentence; null if they do. */
export function refusalOf(id: string, rights: Rights, auth: AuthSettings | null): string | null {
  const principal = principalNow(id, rights, auth);
  if (!principal) return `The access of ${id} was withdrawn from the gateway's configuration.`;
  if (!hasRole(principal, rights.role))
    return `It needs the role ${rights.role}, and ${id} was made ${principal.role ?? 'a reader of views'}.`;
  const scope = scopeOf(principal);
  return rights.places.every((place) => scope.covers(place)) ? null : `The grant of ${id} was narrowed to exclude it.`;
}
