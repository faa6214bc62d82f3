import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { starterConfig } from '../../src/config/template.ts';
import { vendorOf } from '../../src/port/registry.ts';
import { tapline } from '../comparison/support.ts';
import { temporaryDirectory } from '../support/directories.ts';

const ENVIRONMENT = {
  ARTEMIS_PASSWORD: 'from-the-environment',
  RABBITMQ_PASSWORD: 'from-the-environment',
  TAPLINE_TOKEN: 'a-token',
  TAPLINE_SECRET_KEY: 'c0de'.repeat(16),
  DATABASE_URL: 'postgres://db.example.com/tapline',
};

async function load(text: string) {
  const directory = await temporaryDirectory();
  await writeFile(join(directory, 'ca.pem'), rootCertificates[0]);
  await writeFile(join(directory, 'tapline.yaml'), text);
  return loadConfig(join(directory, 'tapline.yaml'), ENVIRONMENT);
}

it.each([
  ['artemis', 14],
  ['rabbitmq', 12],
] as const)('the file for %s loads as it is, with each section switched on, and with all', async (kind, count) => {
  const text = starterConfig({ kind, username: 'tapline', ...vendorOf(kind).config.stock });
  const switchedOn = (part: string) => part.replace(/^( *)# /gm, '$1');
  expect(await load(text)).toMatchObject({
    auth: null,
    brokers: [{ kind, password: 'from-the-environment', nodes: [vendorOf(kind).config.stock] }],
  });

  const sections = text.match(/(?:^ *# .*\n)+/gm);
  expect(sections).toHaveLength(count);
  for (const section of sections) await load(text.replace(section, () => switchedOn(section)));
  expect(await load(switchedOn(text))).toMatchObject({
    auth: { tokens: [{ name: 'ops' }] },
    store: { url: ENVIRONMENT.DATABASE_URL },
    brokers: [{ tls: { ca: expect.stringContaining('CERTIFICATE') }, nodes: [{}, { name: 'second' }] }],
  });
});

it.each(['null', '007', 'a #b', `\${HOME}`, `$\${x}`, 'DOMAIN\\"é"', '*'])(
  'keeps the user name %s',
  async (username) => {
    const config = await load(starterConfig({ kind: 'artemis', username, ...vendorOf('artemis').config.stock }));
    expect(config.brokers[0].username).toBe(username);
  },
);

it('writes a file without the password, names the next step, and replaces one only when forced', async () => {
  const out = join(await temporaryDirectory(), 'my tapline.yaml');
  const init = (...flags) => tapline(['init', '--out', out, ...flags], { env: ENVIRONMENT });
  expect(await init()).toEqual({
    status: 0,
    stdout: expect.stringMatching(/export ARTEMIS_PASSWORD=.*tapline doctor --config '.*my tapline.yaml'/s),
    stderr: '',
  });
  const first = await readFile(out, 'utf8');
  expect(first).not.toContain('from-the-environment');
  const [, schema] = /^# yaml-language-server: \$schema=(\S+)\n/.exec(first);
  expect(JSON.parse(await readFile(new URL(schema), 'utf8')).properties).toHaveProperty('brokers');

  const [refused, printed] = await Promise.all([init('--kind', 'rabbitmq'), tapline(['init', '--out', '-'])]);
  expect(refused).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining('--force') });
  expect([printed.stdout, await readFile(out, 'utf8')]).toEqual([first, first]);

  const forced = await init('--kind', 'rabbitmq', '--amqp', 'amqps://[::1]:5671', '--force', '--json');
  expect(JSON.parse(forced.stdout)).toMatchObject({ file: out, passwordVariable: 'RABBITMQ_PASSWORD' });
  expect((await loadConfig(out, ENVIRONMENT)).brokers).toMatchObject([
    { kind: 'rabbitmq', nodes: [{ amqp: 'amqps://[::1]:5671' }] },
  ]);
});

it('writes nothing for a wrong call', async () => {
  const directory = await temporaryDirectory();
  const results = await Promise.all([
    tapline(['init', '--out', join(directory, 'a.yaml'), '--amqp', 'amqp://me:url-secret@host']),
    tapline(['init', '--out', join(directory, 'absent', 'a.yaml')]),
    tapline(['init', '--out', '-', '--json']),
  ]);
  expect(results).toEqual(
    ['--amqp: expected a URL without credentials', 'Cannot write', 'both need standard output'].map((words) => ({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    })),
  );
  expect(results[0].stderr).not.toContain('url-secret');
  expect(await readdir(directory)).toEqual([]);
});
