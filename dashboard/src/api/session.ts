const KEY = 'tapline:token';

/** Fires `refused` when the gateway turns the token away, or wants one. */
export const sessionEvents: EventTarget = new EventTarget();

/** The token lasts as long as the tab, and goes only into this header. */
export function credentials(): { authorization?: string } {
  const token = sessionStorage.getItem(KEY);
  return token === null ? {} : { authorization: `Bearer ${token}` };
}

export function hasToken(): boolean {
  return sessionStorage.getItem(KEY) !== null;
}

export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, token);
}
