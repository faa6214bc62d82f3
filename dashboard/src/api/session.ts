const TOKEN = 'tapline:token';
const PROVIDER = 'tapline:provider';

/** An entry of the gateway's /sign-in. */
export interface Provider {
  issuer: string;
  label: string;
  clientId: string;
  scope: string;
  parameters?: Record<string, string>;
}

/** Fires `refused` when the gateway turns the token away, or wants one. */
export const sessionEvents: EventTarget = new EventTarget();

/** The token lasts as long as the tab, and goes only into this header. */
export function credentials(): { authorization?: string } {
  const token = sessionStorage.getItem(TOKEN);
  return token === null ? {} : { authorization: `Bearer ${token}` };
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN) !== null;
}

export function setToken(token: string): void {
  sessionStorage.setItem(TOKEN, token);
}

export function providerInUse(): Provider | null {
  return JSON.parse(sessionStorage.getItem(PROVIDER) ?? 'null');
}

export function setProvider(provider: Provider): void {
  sessionStorage.setItem(PROVIDER, JSON.stringify(provider));
}

/** Forgets the tokens, those of the OIDC library too. */
export function forgetSession(): void {
  sessionStorage.clear();
}
