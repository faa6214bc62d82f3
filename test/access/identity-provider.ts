import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

/** An OIDC issuer on loopback: a discovery document, a key set, and tokens signed with its newest key. */
export async function startIdentityProvider(alg = 'ES256') {
  const keys = [];
  const state = { isDown: false, requests: 0, discovery: {} };
  const server = createServer(({ url }, response) => {
    state.requests++;
    const body = {
      '/realm/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys`, ...state.discovery },
      '/realm/keys': { keys: keys.map(({ jwk }) => jwk) },
    }[url];
    response.writeHead(state.isDown || !body ? 502 : 200, { connection: 'close' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}/realm`;

  async function rotate() {
    const { publicKey, privateKey } = await generateKeyPair(alg);
    keys.unshift({ privateKey, jwk: { ...(await exportJWK(publicKey)), kid: `key-${keys.length}` } });
  }
  await rotate();

  return {
    issuer,
    state,
    rotate,
    /** Its entry in `auth.oidc`. */
    entry: (grants, rest = {}) => ({ issuer, audience: 'tapline', grants, ...rest }),
    sign: (claims = {}, header = {}, key = keys[0].privateKey) =>
      new SignJWT({ iss: issuer, aud: 'tapline', sub: 'u1', exp: inSeconds(3600), ...claims })
        .setProtectedHeader({ alg, kid: keys[0].jwk.kid, ...header })
        .sign(key),
    close: () => new Promise((resolve) => server.close(resolve)),
  };
}

/**
 * The real oidc-provider on loopback. It calls itself `issuer`, which is never looked up, or else by its own address.
 * `token` gets an access token by client credentials, with `claims` laid over the provider's own.
 */
export async function startRealProvider(issuer?: string) {
  const { default: Provider } = await import('oidc-provider');
  const server = createServer();
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const client = {
    client_secret: 'secret',
    grant_types: ['client_credentials'],
    redirect_uris: [],
    response_types: [],
  };
  let shape = {};
  const provider = new Provider(issuer ?? url, {
    clients: ['tapline', 'other'].map((name) => ({ client_id: name, ...client })),
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['unused'] },
    ttl: { ClientCredentials: 3600 },
    formats: {
      customizers: {
        // The provider insists on an audience, so the claims change only as it serialises them for signing.
        jwt: (_context, _token, { payload }) =>
          void Object.assign(payload, { toJSON: () => ({ ...payload, ...shape }) }),
      },
    },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        defaultResource: () => 'urn:tapline',
        getResourceServerInfo: () => ({ scope: 'tapline/read', audience: 'tapline', accessTokenFormat: 'jwt' }),
      },
    },
  });
  server.on('request', provider.callback());

  return {
    url,
    async token(claims = {}, clientId = 'tapline') {
      shape = claims;
      const response = await fetch(`${url}/token`, {
        method: 'POST',
        headers: { authorization: `Basic ${btoa(`${clientId}:secret`)}` },
        body: new URLSearchParams({ grant_type: 'client_credentials', scope: 'tapline/read' }),
      });
      return (await response.json()).access_token;
    },
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

/** The real oidc-provider with its own sign-in pages. Any name signs in, as one of `staff`. It insists on PKCE. */
export async function providerForDashboard(issuer: string, origin: string, tokenSeconds: number) {
  const { default: Provider } = await import('oidc-provider');
  const grants = ['authorization_code', 'refresh_token'];
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: 'dashboard',
        token_endpoint_auth_method: 'none',
        redirect_uris: [`${origin}/`],
        grant_types: grants,
      },
    ],
    clientBasedCORS: (_context, asking) => asking === origin,
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['unused'] },
    ttl: {
      AccessToken: tokenSeconds,
      ...Object.fromEntries(['IdToken', 'RefreshToken', 'Interaction', 'Grant', 'Session'].map((kind) => [kind, 3600])),
    },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: () => ({ groups: ['staff'] }),
    features: {
      resourceIndicators: {
        defaultResource: () => 'urn:tapline',
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: '', audience: 'tapline', accessTokenFormat: 'jwt' }),
      },
    },
  });
  // Its pages would fetch a font from the internet.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === 'string') context.body = context.body.replace(/@import url\(.*?\);/, '');
  });
  return provider.callback();
}

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
