import { createPrivateKey } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { createAuthority } from '../support/certificates.ts';

const NODE = { name: 'a', management: 'https://127.0.0.1', amqp: 'amqps://127.0.0.1' };
const USER = { username: 'u', password: 'p' };
const OAUTH = { tokenUrl: 'https://login.example/token', clientId: 'tapline', clientSecret: 's' };

const brokerWith = (keys: object) =>
  parseConfig({ brokers: [{ name: 'main', kind: 'rabbitmq', nodes: [NODE], ...keys }] }).brokers[0];

it('only an Artemis node has an origin, and none unless it is given', () => {
  const nodes = [
    { ...NODE, origin: 'http://one.example/' },
    { ...NODE, name: 'b', origin: undefined },
  ];
  expect(brokerWith({ ...USER, kind: 'artemis', nodes }).nodes).toStrictEqual([
    { ...NODE, origin: 'http://one.example' },
    { ...NODE, name: 'b' },
  ]);
  expect(() => brokerWith({ ...USER, nodes })).toThrow('nodes[0].origin: only a broker of kind artemis');
});

describe('oauth', () => {
  it('takes scopes on several lines', () => {
    expect(brokerWith({ oauth: { ...OAUTH, scope: ' a.read:*/*\n b\n' } }).oauth).toEqual({
      ...OAUTH,
      scope: 'a.read:*/* b',
    });
  });

  it.each([
    [{}, /username: missing; expected a user name.*\n.*password: missing; expected a password/],
    [{ ...USER, oauth: OAUTH }, 'password: expected either password or oauth, not both'],
    [{ ...USER, kind: 'artemis', oauth: OAUTH }, 'oauth: only a broker of kind rabbitmq'],
    [{ oauth: { ...OAUTH, clientSecret: '' } }, 'oauth.clientSecret: empty'],
    [{ oauth: { ...OAUTH, tokenUrl: 'http://login.example/token' } }, 'oauth.tokenUrl: expected an https:// URL'],
    [{ oauth: { ...OAUTH, scopes: ['a'] } }, 'Did you mean scope?'],
  ])('is refused in %j', (keys, problem) => {
    expect(() => brokerWith(keys)).toThrow(problem);
  });
});

describe('a client certificate', () => {
  type Pair = { certFile: string; keyFile: string };
  let plain: Pair;
  let locked: Pair;
  beforeAll(async () => {
    const ca = await createAuthority('ca');
    [plain, locked] = [await ca.issue('plain'), await ca.issue('locked', 'sesame')];
  });
  const tlsOf = (tls) => brokerWith({ ...USER, tls }).tls;

  it('is read alike from one file with its key, with a byte order mark and CRLF', async () => {
    const both = `${plain.keyFile}.both`;
    const texts = await Promise.all([plain.certFile, plain.keyFile].map((file) => readFile(file, 'utf8')));
    for (const order of [texts, texts.toReversed()]) {
      await writeFile(both, `\uFEFF${order.join('').replaceAll('\n', '\r\n')}`);
      expect(tlsOf({ certFile: both, keyFile: both })).toEqual({ cert: texts[0], key: texts[1] });
    }
  });

  it('has its key opened, in either form of encryption', async () => {
    const { key } = tlsOf({ ...locked, passphrase: 'sesame' });
    const keyFile = `${locked.keyFile}.old`;
    await writeFile(
      keyFile,
      createPrivateKey(key).export({ type: 'sec1', format: 'pem', cipher: 'aes128', passphrase: 'p' }),
    );
    expect(tlsOf({ ...locked, keyFile, passphrase: 'p' }).key).toBe(key);
    expect(() => tlsOf({ ...locked, keyFile })).toThrow('tls.passphrase: missing');
  });

  it('is refused with the cause', async () => {
    const refusals = [
      [{ certFile: plain.certFile }, 'tls.keyFile: missing'],
      [{ keyFile: plain.keyFile }, 'tls.certFile: missing'],
      [{ ...plain, certFile: locked.certFile }, /tls.keyFile: the key in .* is not that of the first certificate/],
      [{ ...plain, keyFile: plain.certFile }, /tls.keyFile: .* has no PEM private key/],
      [{ ...plain, certFile: plain.keyFile }, 'tls.certFile: expected the path of a file of PEM certificates'],
      [{ ...plain, keyFile: 'none.key' }, /a problem:\n.*tls.keyFile: .*none.key: there is no such file/],
      [{ ...plain, keyFile: (await readFile(plain.keyFile, 'utf8')).replaceAll('\n', ' ') }, /path of a file\.$/],
      [locked, /tls.passphrase: missing; the key in .* is encrypted/],
      [{ ...locked, passphrase: 'barley' }, /tls.passphrase: it does not open the key in \S+$/],
    ];
    for (const [tls, problem] of refusals) expect(() => tlsOf(tls)).toThrow(problem);
  });

  it('stands in for the password on Artemis alone', () => {
    expect(brokerWith({ kind: 'artemis', username: 'u', tls: plain })).toMatchObject({ password: '' });
    expect(() => brokerWith({ username: 'u', tls: plain })).toThrow('password: missing');
  });
});
