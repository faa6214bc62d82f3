const TOKEN = 'tapline:token';
const PROVIDER = 'tapline:provider';
const CHANNEL = 'tapline:channel';

/** An entry of the gateway's /sign-in. */
export interface Provider {
  issuer: string;
  label: string;
  clientId: string;
  scope: string;
  parameters?: Record<string, string>;
}

/** Fires `refused` when the gateway turns the token away, or wants one, and `used` while GraphiQL is in view. */
export const sessionEvents: EventTarget = new EventTarget();

let channel: BroadcastChannel | undefined;

/** A GraphiQL tab starts with a copy of this tab's storage. So it knows the channel's name, and no other session does. */
function channelToGraphiql(): BroadcastChannel {
  if (channel) return channel;
  sessionStorage[CHANNEL] ??= `tapline:${crypto.getRandomValues(new Uint32Array(4))}`;
  channel = new BroadcastChannel(sessionStorage[CHANNEL]);
  channel.onmessage = ({ data }) => {
    if (data !== 'used') return;
    // A tab that was still loading, or asleep, has missed a renewal.
    channel?.postMessage({ token: sessionStorage.getItem(TOKEN) });
    sessionEvents.dispatchEvent(new Event('used'));
  };
  return channel;
}

if (hasToken()) channelToGraphiql();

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
  channelToGraphiql().postMessage({ token });
}

export function providerInUse(): Provider | null {
  return JSON.parse(sessionStorage.getItem(PROVIDER) ?? 'null');
}

export function setProvider(provider: Provider): void {
  sessionStorage.setItem(PROVIDER, JSON.stringify(provider));
}

/** Forgets the tokens, those of the OIDC library and of GraphiQL too. */
export function forgetSession(): void {
  channel?.postMessage({ token: null });
  channel?.close();
  channel = undefined;
  sessionStorage.clear();
}
