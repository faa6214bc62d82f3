import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import Provider from 'oidc-provider';
import { temporaryDirectory } from '../support/directories.ts';

/** With every character that has to be escaped on its way. */
export const CLIENT_SECRET = 'se:cr+et %41&x=/';

const scopes = (...names: string[]) => names.map((name) => `rabbitmq.${name}`).join(' ');
export const TAG_SCOPE = scopes('tag:monitoring');
export const QUEUE_SCOPES = scopes('configure:*/tapline.*', 'write:*/tapline.*', 'read:*/tapline.*');
/** Those of the guide. */
export const TAP_SCOPES = `${TAG_SCOPE} ${QUEUE_SCOPES} ${scopes('read:*/orders/*')}`;
export const ADMIN_SCOPES = scopes('tag:administrator', 'configure:*/*', 'write:*/*/*', 'read:*/*/*');

/** A real provider. The resource `urn:NAME` gives a JWT for the audience NAME, and none gives an opaque token. */
export async function startOAuthProvider(secondsByClient: Record<string, number>) {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keyFile = join(await temporaryDirectory(), 'provider.pem');
  await writeFile(keyFile, publicKey.export({ type: 'spki', format: 'pem' }));
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const state = { isDown: false, issued: [] as string[], padding: 0 };
  const provider = new Provider(issuer, {
    clients: Object.keys(secondsByClient).map((client_id) => ({
      ...{ client_id, client_secret: CLIENT_SECRET },
      ...{ grant_types: ['client_credentials'], redirect_uris: [], response_types: [] },
    })),
    jwks: { keys: [{ ...privateKey.export({ format: 'jwk' }), kid: 'one' }] },
    cookies: { keys: ['unused'] },
    ttl: { ClientCredentials: (_context, _token, client) => secondsByClient[client.clientId] },
    extraTokenClaims: () => ({ padding: 'x'.repeat(state.padding) }),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_context, resource) => ({
          audience: resource.replace('urn:', ''),
          scope: `${TAP_SCOPES} ${ADMIN_SCOPES}`,
          accessTokenFormat: 'jwt',
        }),
      },
    },
  });
  provider.on('grant.success', ({ oidc }) => state.issued.push(oidc.client.clientId));
  const answer = provider.callback();
  server.on('request', (request, response) => (state.isDown ? request.socket.destroy() : answer(request, response)));

  return {
    state,
    /** What makes a RabbitMQ node trust it. */
    brokerLines: ['auth_oauth2.resource_server_id = rabbitmq', `auth_oauth2.signing_keys.one = ${keyFile}`],
    /** A broker's `oauth`. */
    entry: (clientId: string, overrides = {}) => ({
      ...{ tokenUrl: `${issuer}/token`, clientId, clientSecret: CLIENT_SECRET },
      ...{ resource: 'urn:rabbitmq', scope: TAP_SCOPES, ...overrides },
    }),
    async token(clientId: string, scope: string): Promise<string> {
      const client = { client_id: clientId, client_secret: CLIENT_SECRET };
      const body = new URLSearchParams({
        grant_type: 'client_credentials',
        resource: 'urn:rabbitmq',
        scope,
        ...client,
      });
      return (await (await fetch(`${issuer}/token`, { method: 'POST', body })).json()).access_token;
    },
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
