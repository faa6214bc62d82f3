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

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
