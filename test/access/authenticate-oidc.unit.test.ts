import fc from 'fast-check';
import { generateKeyPair, UnsecuredJWT } from 'jose';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Authenticator } from '../../src/access/authenticate.ts';
import { principalOf } from '../../src/access/oidc.ts';
import { createLogger } from '../../src/cli/logging.ts';
import { parseConfig } from '../../src/config/load.ts';
import { ROLES } from '../../src/model/principal.ts';
import { inSeconds, startIdentityProvider } from './identity-provider.ts';

const GRANTS = [
  { value: 'staff', role: 'viewer' },
  { value: 'billing', role: 'operator', addresses: ['billing.#'] },
  { claim: 'realm_access.roles', value: 'root', role: 'admin' },
  { claim: 'https://example.com/app.roles', value: 'support', role: 'reader' },
  { claim: 'scope', value: 'tapline:read', role: 'reader' },
];
const staff = { groups: ['staff'] };

async function start({ alg = 'ES256', isDiscovered = true } = {}) {
  const provider = await startIdentityProvider(alg);
  onTestFinished(provider.close);
  const entry = provider.entry(GRANTS, isDiscovered ? {} : { jwksUrl: `${provider.issuer}/keys` });
  const logs = [];
  const logger = createLogger('info', { write: (line) => logs.push(JSON.parse(line)) });
  const authenticator = new Authenticator(parseConfig({ brokers: [], auth: { oidc: [entry] } }).auth, logger);
  const present = async (token) => (await authenticator.authenticate(`Bearer ${await token}`)).principal;
  return { ...provider, logs, present };
}

function skip(milliseconds) {
  vi.setSystemTime(Date.now() + milliseconds);
  onTestFinished(() => void vi.useRealTimers());
}

describe('a JWT', () => {
  it.each(['RS256', 'PS256', 'ES256', 'EdDSA'])('signed with %s names its issuer and subject', async (alg) => {
    const { issuer, sign, present } = await start({ alg });
    expect(await present(sign({ ...staff, aud: ['other', 'tapline'] }))).toEqual({
      claims: expect.objectContaining(staff),
      claimKeys: [expect.any(String)],
      id: `oidc:${issuer}#u1`,
      role: 'viewer',
    });
  });

  it.each([
    [{ groups: 'staff' }, { role: 'viewer' }],
    [{ realm_access: { roles: ['root'] } }, { role: 'admin' }],
    [{ 'https://example.com/app': { roles: ['support'] } }, { role: 'reader' }],
    [{ scope: 'openid tapline:read' }, { role: 'reader' }],
    [{ groups: ['staff', 'billing'] }, { role: 'operator', narrowing: { addresses: ['billing.#'] } }],
  ])('with %j gets %j', async (claims, grant) => {
    const { sign, present } = await start();
    expect(await present(sign(claims))).toEqual({
      id: expect.any(String),
      claims: expect.objectContaining(claims),
      claimKeys: expect.any(Array),
      ...grant,
    });
  });

  it.each([{}, { groups: ['root'] }, { groups: 'former staff' }, { groups: [['staff']] }, { realm_access: null }])(
    'with %j gets no role',
    async (claims) => {
      const { sign, present } = await start();
      await expect(present(sign(claims))).rejects.toMatchObject({ code: 'FORBIDDEN' });
    },
  );

  it.each([
    ['another issuer', ({ sign }) => sign({ ...staff, iss: 'other' }), 'auth.oidc'],
    ['another audience', ({ sign }) => sign({ ...staff, aud: 'other' }), 'audience tapline'],
    ['no audience', ({ sign }) => sign({ ...staff, aud: undefined }), 'audience tapline'],
    ['no expiry', ({ sign }) => sign({ ...staff, exp: undefined }), '"exp"'],
    ['an expiry just past', ({ sign }) => sign({ ...staff, exp: inSeconds(-1) }), 'expired'],
    ['an expiry long past', ({ sign }) => sign({ ...staff, exp: inSeconds(-3600) }), 'expired'],
    ['a start in the future', ({ sign }) => sign({ ...staff, nbf: inSeconds(1800) }), 'not valid yet'],
    ['no subject', ({ sign }) => sign({ ...staff, sub: undefined }), '"sub"'],
    ['a line break in its subject', ({ sign }) => sign({ ...staff, sub: 'a\nb' }), '"sub"'],
    ['a shared secret', ({ sign }) => sign(staff, { alg: 'HS256' }, new Uint8Array(32)), 'RSA, ECDSA or EdDSA'],
    ['no signature', ({ issuer }) => new UnsecuredJWT({ ...staff, iss: issuer }).encode(), 'RSA, ECDSA or EdDSA'],
    ['an unknown key', ({ sign }) => sign(staff, { kid: 'other' }), 'not signed by'],
    ['a wrong key', async ({ sign }) => sign(staff, {}, (await generateKeyPair('ES256')).privateKey), 'not signed by'],
  ])('is refused with %s', async (_, make, words) => {
    const provider = await start();
    await expect(provider.present(make(provider))).rejects.toMatchObject({
      code: 'UNAUTHENTICATED',
      message: expect.stringContaining(words),
    });
  });

  it('gets one of the grants that match, whole, and none with a higher role matches', () => {
    const value = fc.constantFrom('a', 'b', 'c');
    const narrowing = fc.record({ brokers: fc.array(value), addresses: fc.array(value) }, { requiredKeys: [] });
    const grant = fc.record({ claim: fc.constant('groups'), value, role: fc.constantFrom(...ROLES), narrowing });
    fc.assert(
      fc.property(fc.array(grant, { minLength: 1 }), fc.array(value), (grants, others) => {
        const groups = [grants.at(-1).value, ...others];
        const { role, narrowing } = principalOf({ sub: 's', exp: inSeconds(3600), groups }, { issuer: 'i', grants });
        const matching = grants.filter((each) => groups.includes(each.value));
        expect(matching.find((each) => each.role === role).narrowing).toBe(narrowing);
        expect(ROLES.findLast((each) => matching.some((match) => match.role === each))).toBe(role);
      }),
      { seed: 1 },
    );
  });
});

describe.each([true, false])("an issuer's keys (discovered: %s)", (isDiscovered) => {
  it('are kept through an outage, and fetched again for a new key', async () => {
    const { sign, present, state, rotate } = await start({ isDiscovered });
    await present(sign(staff));
    state.isDown = true;
    expect((await present(sign(staff))).role).toBe('viewer');
    state.isDown = false;
    await rotate();
    skip(10_000);
    expect((await present(sign(staff))).role).toBe('viewer');
  });

  it('that cannot be fetched give ISSUER_UNREACHABLE, are not asked for at once again, and come back', async () => {
    const { sign, present, state, logs } = await start({ isDiscovered });
    skip(0);
    state.isDown = true;
    for (const _ of [1, 2]) await expect(present(sign(staff))).rejects.toMatchObject({ code: 'ISSUER_UNREACHABLE' });
    expect(state.requests).toBe(1);
    expect(logs).toMatchObject([{ level: 'warn', err: { message: expect.stringContaining('502') } }]);
    state.isDown = false;
    skip(10_000);
    expect((await present(sign(staff))).role).toBe('viewer');
  });
});

it.each([{ issuer: 'other' }, { jwks_uri: 'data:application/json,{"keys":[]}' }])(
  'a discovery document with %j is not trusted',
  async (discovery) => {
    const { sign, present, state } = await start();
    state.discovery = discovery;
    await expect(present(sign(staff))).rejects.toMatchObject({ code: 'ISSUER_UNREACHABLE' });
  },
);

describe('auth.oidc', () => {
  const entry = { issuer: 'https://id.example.com/', audience: 'tapline', grants: [GRANTS[0]] };
  const read = (...oidc) => parseConfig({ brokers: [], auth: { tokens: null, oidc } }).auth;

  it('needs no static token, and keeps the spelling of an issuer', () => {
    expect(read(entry)).toEqual({
      tokens: [],
      oidc: [{ ...entry, jwksUrl: null, grants: [{ claim: 'groups', ...GRANTS[0] }] }],
    });
  });

  it.each([
    [[{ ...entry, issuer: 'http://id.example.com' }], 'oidc[0].issuer: expected an https://'],
    [[{ ...entry, jwksUrl: 'http://id.example.com/keys' }], 'oidc[0].jwksUrl: expected an https://'],
    [[{ ...entry, audience: undefined }], 'oidc[0].audience: missing'],
    [[{ ...entry, grants: [] }], 'oidc[0].grants: expected a list with at least one'],
    [[{ ...entry, grants: [{ ...GRANTS[0], brokers: ['x'] }] }], 'grants[0].brokers[0]: expected the name of one'],
    [[entry, entry], 'oidc[1].issuer: expected an issuer of its own'],
    [[], 'auth.tokens: expected a list with at least one entry, or an issuer'],
  ])('refuses %j', (oidc, problem) => {
    expect(() => read(...oidc)).toThrow(problem);
  });
});
