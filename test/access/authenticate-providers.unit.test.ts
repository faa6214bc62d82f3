import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Authenticator } from '../../src/access/authenticate.ts';
import { createLogger } from '../../src/cli/logging.ts';
import { parseConfig } from '../../src/config/load.ts';
import { startRealProvider } from './identity-provider.ts';

type Provider = Awaited<ReturnType<typeof startRealProvider>>;

const TENANT = '11111111-2222-3333-4444-555555555555';
const V1 = `https://sts.windows.net/${TENANT}/`;
const V2 = `https://login.microsoftonline.com/${TENANT}/v2.0`;
const GRANTS = [
  { value: 'staff', role: 'operator' },
  { claim: 'cognito:groups', value: 'platform', role: 'admin' },
  { claim: 'roles', value: 'Tapline.View', role: 'viewer' },
];

// The provider warns that it is not set up for production.
beforeAll(() => {
  const warn = vi.spyOn(console, 'warn').mockReturnValue();
  return () => warn.mockRestore();
});

/** The keys always come from loopback, whatever the issuer is called. */
async function present(token: string, { url }: Provider, issuer = url, grants = GRANTS) {
  const entry = { issuer, audience: 'tapline', grants, ...(issuer !== url && { jwksUrl: `${url}/jwks` }) };
  const { auth } = parseConfig({ brokers: [], auth: { oidc: [entry] } });
  return (await new Authenticator(auth, createLogger('silent')).authenticate(`Bearer ${token}`)).principal;
}

function provided(issuer?: string) {
  const provider = {} as Provider;
  beforeAll(async () => void Object.assign(provider, await startRealProvider(issuer)));
  afterAll(() => provider.close());
  return provider;
}

const refusal = (code, words) => ({ code, message: expect.stringContaining(words) });

describe("a token in the shape of Cognito's", () => {
  const provider = provided();
  const access = { aud: undefined, token_use: 'access', 'cognito:groups': ['platform'] };

  it('is accepted by its client, and granted by group or by scope', async () => {
    const token = await provider.token(access);
    expect(decodeJwt(token)).toMatchObject({ client_id: 'tapline' });
    expect(decodeJwt(token)).not.toHaveProperty('aud');
    expect(await present(token, provider)).toMatchObject({ id: `oidc:${provider.url}#tapline`, role: 'admin' });
    const byScope = [{ claim: 'scope', value: 'tapline/read', role: 'reader' }];
    expect(await present(token, provider, provider.url, byScope)).toMatchObject({ role: 'reader' });
  });

  it('is accepted by its audience, if it has one', async () => {
    const token = await provider.token({ ...access, aud: 'tapline' }, 'other');
    expect(await present(token, provider)).toMatchObject({ role: 'admin' });
  });

  it.each([
    ['from another client', {}, 'other', 'from the app client tapline'],
    ['with no client', { client_id: undefined }, 'tapline', 'from the app client tapline'],
    ['with a list of clients', { client_id: ['tapline'] }, 'tapline', 'from the app client tapline'],
    ['for another audience', { aud: 'https://api.example.com' }, 'tapline', 'with the audience tapline'],
    ['with an empty audience', { aud: [] }, 'tapline', 'with the audience tapline'],
    ['with a null audience', { aud: null }, 'tapline', 'with the audience tapline'],
    ['for another use', { token_use: 'id' }, 'tapline', 'with the audience tapline'],
    ['without token_use', { token_use: undefined }, 'tapline', 'with the audience tapline'],
  ])('is refused %s', async (_, claims, client, words) => {
    const token = await provider.token({ ...access, ...claims }, client);
    await expect(present(token, provider)).rejects.toMatchObject(refusal('UNAUTHENTICATED', words));
  });
});

describe("a token in the shape of Entra's", () => {
  const provider = provided(V2);
  const overage = {
    _claim_names: { groups: 'src1' },
    _claim_sources: { src1: { endpoint: 'https://graph.invalid/' } },
  };

  it('is granted by its groups, and in an overage still by its app roles', async () => {
    expect(await present(await provider.token({ groups: ['staff'] }), provider, V2)).toMatchObject({
      role: 'operator',
    });
    const token = await provider.token({ ...overage, roles: ['Tapline.View'] });
    expect(await present(token, provider, V2)).toMatchObject({ role: 'viewer' });
  });

  it.each([overage, { hasgroups: true }, { hasgroups: 'true' }])('with %j is told of the overage', async (claims) => {
    const token = await provider.token(claims);
    await expect(present(token, provider, V2)).rejects.toMatchObject(refusal('FORBIDDEN', 'group overage'));
    await expect(present(token, provider, V2, GRANTS.slice(2))).rejects.toMatchObject(refusal('FORBIDDEN', 'no grant'));
  });

  it('that is forged learns nothing of the audience or the grants', async () => {
    const [header, , signature] = (await provider.token()).split('.');
    const [, payload] = (await provider.token({ ...overage, aud: 'other' })).split('.');
    await expect(present([header, payload, signature].join('.'), provider, V2)).rejects.toMatchObject({
      message: "The token is not signed by one of its issuer's keys.",
    });
  });
});

it.each([
  [V1, V2, 'Entra v1.0 token'],
  [V2, V1, 'Entra v2.0 token'],
  [V2, V2.replace('/v2.0', ''), 'Entra v2.0 token'],
  [V1, V1.slice(0, -1), 'trailing slash, which the token\'s "iss" claim has'],
  ['https://id.example.com', 'https://id.example.com/', 'trailing slash, which the token\'s "iss" claim lacks'],
  ['http://id.example.com/realm', 'https://id.example.com/realm', 'scheme'],
  [V1.replace('1111', '9999'), V2, 'exactly'],
  [V2, V2.replace(TENANT, 'common'), 'exactly'],
  ['https://id.example.com/a', 'https://id.example.com/b', 'exactly'],
])('a token of %s is refused where %s is expected, and neither is named', async (issuer, expected, words) => {
  const provider = await startRealProvider(issuer);
  onTestFinished(provider.close);
  const failure = await present(await provider.token({ groups: ['staff'] }), provider, expected).catch(
    (error) => error,
  );
  expect(failure).toMatchObject(refusal('UNAUTHENTICATED', words));
  expect(failure.message).not.toMatch(/:\/\/|example|2222/);
});
