import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { createAuthenticator, warnOfRefusedTokens } from '../../src/access/authenticate.ts';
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
const authenticate = createAuthenticator(auth);

it('takes everybody for the local admin when there is no auth', () => {
  expect([undefined, 'Bearer any'].map(createAuthenticator(null))).toEqual(
    Array(2).fill({ id: 'local', role: 'admin' }),
  );
});

it('knows a token that the file gave plain or hashed', () => {
  expect(authenticate('Bearer plain-secret')).toEqual({ id: 'token:plain', role: 'viewer' });
  expect(authenticate('bearer  hashed-secret ')).toEqual({ id: 'token:hashed', role: 'operator' });
});

it.each([undefined, '', 'Bearer', 'plain-secret', 'Basic plain-secret', 'Bearer plain-secrets', `Bearer ${hash}`])(
  'refuses %j without repeating it',
  (header) => {
    expect(() => authenticate(header)).toThrow(
      expect.objectContaining({ code: 'UNAUTHENTICATED', message: expect.not.stringContaining('secret') }),
    );
  },
);

it('refuses a narrowed token, and warns of it', () => {
  const message = expect.stringContaining('cannot enforce narrowed grants');
  expect(() => authenticate('Bearer shop-secret')).toThrow(expect.objectContaining({ code: 'FORBIDDEN', message }));
  const logs = [];
  warnOfRefusedTokens(auth, createLogger('info', { write: (line) => logs.push(JSON.parse(line)) }));
  expect(logs).toMatchObject([{ level: 'warn', principal: 'token:shop', msg: message }]);
});

it('gives a role the ones below it, and names the one that is lacking', () => {
  const reader = { id: 'token:a', role: 'reader' };
  expect(ROLES.filter((role) => hasRole(reader, role))).toEqual(['viewer', 'reader']);
  expect(() => requireRole(reader, 'reader')).not.toThrow();
  expect(() => requireRole(reader, 'operator')).toThrow(
    expect.objectContaining({ code: 'FORBIDDEN', message: expect.stringContaining('needs the role operator') }),
  );
});
