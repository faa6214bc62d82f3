import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { Authenticator } from '../../src/access/authenticate.ts';
import { hasRole, requireRole } from '../../src/access/roles.ts';
import { createLogger } from '../../src/cli/logging.ts';
import { parseConfig } from '../../src/config/load.ts';
import { ROLES } from '../../src/model/principal.ts';

const hash = createHash('sha256').update('hashed-secret').digest('hex');
const { auth } = parseConfig({
  brokers: [],
  auth: {
    tokens: [
      { name: 'plain', token: 'plain-secret', role: 'viewer' },
      { name: 'hashed', sha256: hash, role: 'operator' },
      { name: 'shop', token: 'shop-secret', role: 'admin', vhosts: ['shop'] },
    ],
  },
});
const principalOf = async (header, settings = auth) =>
  (await new Authenticator(settings, createLogger('silent')).authenticate(header)).principal;

it.each([undefined, 'Bearer any'])('takes %j for the local admin when there is no auth', async (header) => {
  expect(await principalOf(header, null)).toEqual({ id: 'local', role: 'admin' });
});

it('knows a token that the file gave plain or hashed', async () => {
  expect(await principalOf('Bearer plain-secret')).toEqual({ id: 'token:plain', role: 'viewer' });
  expect(await principalOf('bearer  hashed-secret ')).toEqual({ id: 'token:hashed', role: 'operator' });
});

it.each([undefined, '', 'Bearer', 'plain-secret', 'Basic plain-secret', 'Bearer plain-secrets', `Bearer ${hash}`])(
  'refuses %j without repeating it',
  async (header) => {
    await expect(principalOf(header)).rejects.toMatchObject({
      code: 'UNAUTHENTICATED',
      message: expect.not.stringContaining('secret'),
    });
  },
);

it("passes a token's narrowing on", async () => {
  expect(await principalOf('Bearer shop-secret')).toEqual({
    id: 'token:shop',
    role: 'admin',
    narrowing: { vhosts: ['shop'] },
  });
});

it('neither adds nor removes auth by a reload', () => {
  expect(() => new Authenticator(auth, createLogger('silent')).reload(null)).toThrow('Removing auth needs a restart');
  expect(() => new Authenticator(null, createLogger('silent')).reload(auth)).toThrow('Adding auth needs a restart');
});

it('gives a role the ones below it, and names the one that is lacking', () => {
  const reader = { id: 'token:a', role: 'reader' };
  expect(ROLES.filter((role) => hasRole(reader, role))).toEqual(['viewer', 'reader']);
  expect(() => requireRole(reader, 'reader')).not.toThrow();
  expect(() => requireRole(reader, 'operator')).toThrow(
    expect.objectContaining({ code: 'FORBIDDEN', message: expect.stringContaining('needs the role operator') }),
  );
});
