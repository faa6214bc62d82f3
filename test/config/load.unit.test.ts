// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the configuration's own ${NAME} syntax
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { loadConfig, parseConfig } from '../../src/config/load.ts';

const EXAMPLE = readFileSync(new URL('example.yaml', import.meta.url), 'utf8');
const ENVIRONMENT = {
  TAPLINE_SECRET_KEY: '01'.repeat(32),
  OPS_TOKEN: 'ops-secret',
  BILLING_TOKEN: 'billing-secret',
  SHOP_TOKEN: 'shop-secret',
  ARTEMIS_PASSWORD: 'pässword',
  RABBITMQ_PASSWORD: 'rabbit-secret',
};
const NODES = 'nodes: [{ name: a, management: "http://a.test", amqp: "amqp://a.test" }]';

const directory = mkdtempSync(join(tmpdir(), 'tapline-config-'));
const file = join(directory, 'tapline.yaml');
afterAll(() => rmSync(directory, { recursive: true }));

function load(content, environment = ENVIRONMENT) {
  writeFileSync(file, content);
  return loadConfig(file, environment);
}

async function problemsOf(content, environment = ENVIRONMENT) {
  const error = await load(content, environment).catch((thrown) => thrown);
  expect(error.name).toBe('StartupError');
  return error.message.replaceAll(`  ${file}:`, '').split('\n').slice(1);
}

const withPassword = (password, more = '') =>
  `brokers:\n  - name: main\n    kind: artemis\n    username: tapline\n    password: ${password}\n    ${NODES}\n    ${more}\n`;
const sha256 = (text) => createHash('sha256').update(text).digest();

describe('a valid file', () => {
  it('gives its values, and defaults for the rest', async () => {
    expect(await load(EXAMPLE)).toEqual({
      listen: { host: '127.0.0.1', port: 4000, allowedHosts: ['*'], allowedOrigins: [], allowsProxies: true },
      store: { directory: join(directory, 'data') },
      views: { list: [], lines: [] },
      secretKey: Buffer.alloc(32, 1),
      reconcileIntervalMs: 10_000,
      leaseTimeMs: 6000,
      audit: { retentionMs: 90 * 86_400_000 },
      capture: { maxBodyBytes: 262_144 },
      limits: {
        maxRequestBytes: 1_048_576,
        maxResponseBytes: 67_108_864,
        maxDepth: 15,
        maxAliases: 50,
        maxTokens: 2000,
        maxCost: 10_000_000,
        maxOperationsPerSocket: 100,
        maxSubscriptionsPerPrincipal: 2000,
        maxRequestsPerMinute: 120_000,
        maxFailedLoginsPerMinute: 60,
        maxStallMs: 600_000,
      },
      log: { level: 'info' },
      auth: {
        oidc: [],
        tokens: [
          { name: 'ops', role: 'admin', sha256: sha256('ops-secret') },
          {
            name: 'billing',
            role: 'reader',
            sha256: sha256('billing-secret'),
            narrowing: { brokers: ['main'], addresses: ['billing.#'] },
          },
          {
            name: 'shop',
            role: 'reader',
            sha256: sha256('shop-secret'),
            narrowing: { brokers: ['rabbit'], vhosts: ['shop'] },
          },
        ],
      },
      brokers: [
        {
          name: 'main',
          kind: 'artemis',
          username: 'tapline',
          password: 'pässword',
          tapRole: 'tapline',
          origin: 'http://localhost',
          tls: {},
          requestTimeoutMs: 10_000,
          maxRequestsPerSecond: 100,
          backups: { schedule: null, keep: { count: 30, ageMs: 0, safetyMs: 30 * 86_400_000 } },
          nodes: [
            { name: 'primary', management: 'http://127.0.0.1:8161/console/jolokia', amqp: 'amqp://127.0.0.1:61616' },
          ],
        },
        {
          name: 'rabbit',
          kind: 'rabbitmq',
          maxRequestsPerSecond: 100,
          backups: { schedule: null, keep: { count: 30, ageMs: 0, safetyMs: 30 * 86_400_000 } },
          requestTimeoutMs: 10_000,
          tls: {},
          username: 'tapline',
          password: 'rabbit-secret',
          nodes: [{ name: 'one', management: 'http://127.0.0.1:15672', amqp: 'amqp://127.0.0.1:5672' }],
        },
      ],
    });
  });

  it('needs only brokers, and may leave a section empty', async () => {
    expect(await load('listen:\n#  port: 1\nbrokers: []')).toMatchObject({
      listen: { host: '127.0.0.1', port: 4000, allowedHosts: [] },
      store: { directory: join(directory, 'data') },
      secretKey: null,
      auth: null,
    });
  });

  it.each([
    ['with a BOM', `\uFEFF${EXAMPLE}`],
    ['with CRLF', EXAMPLE.replaceAll('\n', '\r\n')],
    ['with CR', EXAMPLE.replaceAll('\n', '\r')],
    ['as UTF-16', Buffer.from(`\uFEFF${EXAMPLE}`, 'utf16le')],
    ['as big-endian UTF-16', Buffer.from(`\uFEFF${EXAMPLE}`, 'utf16le').swap16()],
    ['with a Latin-1 comment', Buffer.from(`# Zürich\n${EXAMPLE}`, 'latin1')],
    ['with unquoted variables in flow mappings', EXAMPLE.replace(/"(\$\{\w+\})"/g, '$1')],
    ['as JSON indented with tabs', JSON.stringify(parse(EXAMPLE), null, '\t')],
    ['as JSON on one line', JSON.stringify(parse(EXAMPLE))],
  ])('reads the same %s', async (_, content) => {
    expect(await load(content)).toEqual(await load(EXAMPLE));
  });

  it.each(['0123', '1e3', '0x1F', 'true', '12345678901234567890'])(
    'keeps the spelling of the password %s',
    async (text) => {
      expect((await load(withPassword(text))).brokers[0].password).toBe(text);
    },
  );

  it('may share keys through an anchor', async () => {
    const content = `${withPassword('x').replace('- name', '- &main\n    name')}\n  - { <<: *main, name: other }`;
    expect((await load(content)).brokers).toMatchObject([{ name: 'main' }, { name: 'other', password: 'x' }]);
  });

  it('finds a CA file beside itself', async () => {
    writeFileSync(join(directory, 'ca.pem'), `\uFEFF${rootCertificates[0].replaceAll('\n', '\r\n')}`);
    const { brokers } = await load(withPassword('x', 'tls: { caFile: ca.pem }'));
    expect(brokers[0].tls.ca.replace(/\s/g, '')).toBe(rootCertificates[0].replace(/\s/g, ''));
  });

  it('takes a hash in either case', () => {
    const tokens = [{ name: 'a', sha256: 'AB'.repeat(32), role: 'admin' }];
    expect(parseConfig({ brokers: [], auth: { tokens } }).auth.tokens).toEqual([
      { name: 'a', sha256: Buffer.alloc(32, 0xab), role: 'admin' },
    ]);
  });
});

describe('a variable', () => {
  it('arrives as it is, whatever it holds', async () => {
    const pieces = fc.constantFrom('${X}', '$&', '\n', ': ', '#', '"', '}', ', ', 'null', ' ', 'é');
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: pieces, minLength: 1 }), async (X) => {
        expect((await load(withPassword('${X}'), { X })).brokers[0].password).toBe(X);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  it('works for numbers and parts of values, and $${ escapes it', async () => {
    const config = await load(`listen: { port: \${PORT} }\n${withPassword('$a$${PORT}-${PORT} # ${UNSET}')}`, {
      PORT: '81',
    });
    expect([config.listen.port, config.brokers[0].password]).toEqual([81, '$a${PORT}-81']);
  });

  it('is one problem when it is not set', async () => {
    expect(await problemsOf('brokers: []\nlisten: { port: ${toString} }')).toEqual([
      '2: listen.port: the environment variable toString is not set.',
    ]);
  });
});

describe('a wrong file', () => {
  it('has all its problems listed, with line, key and what was expected', async () => {
    const content = EXAMPLE.replace('port: 4000', 'port: high')
      .replace('reconcileInterval', 'reconcile_interval')
      .replace('role: admin', 'role: root')
      .replace('name: shop', 'name: ops')
      .replace('    password: ${ARTEMIS', '    pasword: ${ARTEMIS');
    expect(await problemsOf(content)).toEqual([
      '4: listen.port: expected a whole number from 0 to 65535.',
      '8: reconcile_interval: unknown key. Did you mean reconcileInterval?',
      '11: auth.tokens[0].role: expected one of viewer, reader, operator, admin.',
      '13: auth.tokens[2].name: expected a name of its own, but auth.tokens[0] has the same.',
      '15: brokers[0].password: missing; expected a password that is not empty.',
      '18: brokers[0].pasword: unknown key. Did you mean password?',
    ]);
  });

  it.each([
    ['name: rabbit', 'name: main', '24: brokers[1].name: expected a name of its own'],
    ['name: primary', 'name: "a\\tb"', '21: brokers[0].nodes[0].name: expected a name of up to'],
    [
      '- name: one',
      '- { name: one, management: "http://b", amqp: "amqp://b" }\n      - name: one',
      '30: brokers[1].nodes[1].name',
    ],
    [
      'token: "${SHOP_TOKEN}"',
      `sha256: ${sha256('ops-secret').toString('hex')}`,
      '13: auth.tokens[2]: expected a token of its own',
    ],
    ['token: "${SHOP_TOKEN}", ', '', '13: auth.tokens[2]: expected exactly one of'],
    ['brokers: [main]', 'brokers: [mian]', '12: auth.tokens[1].brokers[0]: expected the name of one of the brokers'],
    ['vhosts: [shop]', 'vhosts: []', '13: auth.tokens[2].vhosts: expected a list with at least one'],
    ['billing.#', 'billing*', '12: auth.tokens[1].addresses[0]: expected an address, or a pattern'],
    ['billing.#', 'billing.#eu', '12: auth.tokens[1].addresses[0]: expected an address, or a pattern'],
    ['vhosts: [shop]', 'vhosts: ', '13: auth.tokens[2].vhosts: empty; expected a list'],
    ['store:', 'store:\n  url: postgres://db', '7: store.directory: expected either'],
    ['tapRole: tapline', 'tapRole: a,b', '19: brokers[0].tapRole: expected one broker role'],
    ['kind: rabbitmq', 'kind: rabbitmq\n    tapRole: a', '26: brokers[1].tapRole: only a broker of kind artemis'],
    [
      'amqp://127.0.0.1:5672',
      'tcp://127.0.0.1:5672',
      '31: brokers[1].nodes[0].amqp: expected a URL that starts with amqp',
    ],
    ['tapRole: tapline', 'tls: { caFile: none.pem }', 'none.pem: there is no such file'],
    [
      'tapRole: tapline',
      'tls: { caFile: tapline.yaml }',
      '19: brokers[0].tls.caFile: expected the path of a file of PEM',
    ],
    ['Interval: 10s', 'Interval: 10', '8: reconcileInterval: expected a duration with a unit'],
    ['Interval: 10s', 'Interval: 30d', '8: reconcileInterval: expected a duration from'],
    ['  host: ', '  host:\u00A0', '3: this line has a no-break space'],
    ['listen:', '```yaml\nlisten:', '2: remove the Markdown fence'],
    ['listen:', '// where\nlisten:', '2: a comment starts with #'],
    ['  port: 4000', '  host: localhost', '4: this key is already set'],
    ['  port: 4000', '\tport: 4000', '4: YAML is indented with spaces'],
  ])('is refused when %j becomes %j', async (from, to, problem) => {
    expect(await problemsOf(EXAMPLE.replace(from, to))).toContainEqual(expect.stringContaining(problem));
  });

  it.each([
    ['listen: { host: 0.0.0.0 }', 'listen.host: expected a loopback address'],
    ['listen: { host: 127.example.com }', 'listen.host: expected a loopback address'],
    ['listen: { allowedHosts: ["*"] }', 'listen.allowedHosts[0]: expected a name'],
    ['listen: { allowedOrigins: ["*"] }', 'listen.allowedOrigins[0]: expected a name'],
    ['auth:', 'auth: empty; expected a mapping'],
    ['auth: { tokens: [] }', 'auth.tokens: expected a list with at least one'],
  ])('does not open the gateway to all with %j', async (line, problem) => {
    expect(await problemsOf(`${line}\nbrokers: []`)).toEqual([expect.stringContaining(`1: ${problem}`)]);
  });

  it.each([
    ...[
      '"hunter2',
      '"\\qhunter2"',
      '*hunter2',
      '!hunter2',
      '&hunter2',
      '|hunter2',
      '@hunter2',
      'a: hunter2',
      '[hunter2]',
      '{hunter2}',
      '"a" hunter2',
      'a${hunter2',
      '${X:-hunter2}',
    ].map((text) => withPassword(text)),
    ...['token: a,hunter2', 'token:hunter2', 'token: a hunter2', 'sha256: hunter2', 'tokn: hunter2'].map(
      (pair) => `auth: { tokens: [{ name: a, ${pair}, role: admin }] }`,
    ),
    withPassword('x').replace('amqp://', 'amqp://me:hunter2@'),
    withPassword('x').replace('http://', 'http://me:1#hunter2@'),
    'store: { url: "mysql://me:hunter2@db" }',
    'hunter2',
  ])('never has its secret repeated: %j', async (content) => {
    const problems = (await problemsOf(content)).join('\n');
    expect(problems).toMatch(/^\d+: /);
    expect(problems).not.toContain('hunter2');
  });

  it('is refused when a value is not UTF-8', async () => {
    expect(await problemsOf(Buffer.from(withPassword('pässword'), 'latin1'))).toEqual([
      '5: this is not UTF-8. Save the file as UTF-8.',
    ]);
  });

  it('is refused as UTF-16 without a BOM', async () => {
    expect(await problemsOf(Buffer.from(EXAMPLE, 'utf16le'))).toEqual([
      '1: this is not UTF-8. Save the file as UTF-8.',
    ]);
  });

  it('is refused when it is empty or absent', async () => {
    expect(await problemsOf('')).toEqual(['1: brokers: missing; expected a list.']);
    await expect(loadConfig(join(directory, 'none.yaml'), {})).rejects.toThrow('none.yaml: there is no such file');
  });

  it('gives nothing but a StartupError, however it is damaged', async () => {
    const damage = fc.tuple(
      fc.nat(EXAMPLE.length),
      fc.nat(20),
      fc.string({ unit: fc.constantFrom(...'{}[]:,-&*!?<$"\n a') }),
    );
    await fc.assert(
      fc.asyncProperty(damage, async ([at, length, text]) => {
        const content = EXAMPLE.slice(0, at) + text + EXAMPLE.slice(at + length);
        expect(
          await load(content).then(
            () => 'valid',
            ({ name }) => name,
          ),
        ).toMatch(/^(valid|StartupError)$/);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

it('a plain object gets the same validation', () => {
  expect(() => parseConfig({ brokers: [], listen: { prot: 1 } })).toThrow(
    'listen.prot: unknown key. Did you mean port?',
  );
  expect(parseConfig({ brokers: [], listen: { port: 0 }, auth: undefined })).toMatchObject({
    listen: { port: 0 },
    auth: null,
  });
});
