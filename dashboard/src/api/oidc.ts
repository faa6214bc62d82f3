import { type User, UserManager, WebStorageStateStore } from 'oidc-client-ts';
import { type Provider, providerInUse, setProvider, setToken } from './session.ts';

/** A token is renewed this long before it expires, or halfway if it lives less than twice that. */
const RENEW_BEFORE_S = 60;
let renewal: Promise<boolean> | undefined;
let lifetimeS = Number.POSITIVE_INFINITY;

function managerOf({ issuer, clientId, scope, parameters }: Provider): UserManager {
  const store = new WebStorageStateStore({ store: sessionStorage });
  return new UserManager({
    authority: issuer,
    client_id: clientId,
    scope,
    extraQueryParams: parameters,
    redirect_uri: location.origin + location.pathname,
    stateStore: store,
    userStore: store,
    // Without a refresh token the library would use a frame, which the page's policy forbids.
    automaticSilentRenew: false,
    requestTimeoutInSeconds: 15,
  });
}

function keep(user: User): void {
  lifetimeS = user.expires_in ?? lifetimeS;
  setToken(user.access_token);
}

/** Leaves for the provider, with the authorization code flow and PKCE. */
export async function startSignIn(provider: Provider): Promise<void> {
  setProvider(provider);
  await managerOf(provider).signinRedirect({ state: location.hash });
}

/** Takes the provider's answer out of the address, and goes back to the page on which the sign-in began. */
export async function finishSignIn(provider: Provider): Promise<void> {
  const answer = location.href;
  history.replaceState(null, '', location.pathname);
  const goBack = (hash: unknown): void => history.replaceState(null, '', location.pathname + (hash ?? ''));
  const user = await managerOf(provider)
    .signinRedirectCallback(answer)
    .catch((error) => {
      goBack(error.state);
      throw error;
    });
  keep(user);
  goBack(user.state);
}

/** Resolves with whether there is a new token. A refresh token may work only once, so callers share an attempt. */
export function renew(when: 'now' | 'ifDue'): Promise<boolean> {
  renewal ??= attempt(when).finally(() => {
    renewal = undefined;
  });
  return renewal;
}

async function attempt(when: 'now' | 'ifDue'): Promise<boolean> {
  const provider = providerInUse();
  if (!provider) return false;
  const manager = managerOf(provider);
  const user = await manager.getUser();
  const isDue = (user?.expires_in ?? Number.POSITIVE_INFINITY) < Math.min(RENEW_BEFORE_S, lifetimeS / 2);
  if (!user?.refresh_token || (when === 'ifDue' && !isDue)) return false;
  const renewed = await manager.signinSilent().catch(() => null);
  // Its owner may have signed out meanwhile.
  if (!providerInUse()) return manager.removeUser().then(() => false);
  if (renewed) keep(renewed);
  return renewed !== null;
}
