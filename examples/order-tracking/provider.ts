import { generateKeyPairSync, randomBytes } from 'node:crypto';
import type { RequestListener } from 'node:http';
import Provider from 'oidc-provider';

/** An OIDC provider for trying things out. Whatever name signs in, with any password, is that customer's account. */
export function identityProvider(issuer: string, appOrigin: string): RequestListener {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const hour = 3600;
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'order-tracking', token_endpoint_auth_method: 'none', redirect_uris: [`${appOrigin}/`] }],
    clientBasedCORS: (_context, origin) => origin === appOrigin,
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: [randomBytes(32).toString('hex')] },
    ttl: { AccessToken: hour, IdToken: hour, Interaction: hour, Grant: hour, Session: hour },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: (_context, token) => ({ groups: ['customer'], account: 'accountId' in token && token.accountId }),
    features: {
      resourceIndicators: {
        defaultResource: () => 'urn:tapline',
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: 'orders', audience: 'tapline', accessTokenFormat: 'jwt' }),
      },
    },
  });
  // Its sign-in pages would fetch a font from the internet.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === 'string') context.body = context.body.replace(/@import url\(.*?\);/, '');
  });
  return provider.callback();
}
