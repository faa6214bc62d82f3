import { createHash } from 'node:crypto';
import { chmod, mkdtemp, readdir, readFile, rm, stat, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { tapline } from '../comparison/support.ts';
import { clientOf, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';

const tokens = ['operator', 'admin'].map((role) => ({ name: role, token: `${role}-secret`, role }));
const ended = (status, stream, words) => ({ status, [stream]: expect.stringMatching(words) });
let byHand: ReturnType<typeof rabbitByHand>;
let gateway: TestGateway;
let directory: string;

const data = (query) => clientOf(gateway.url, 'admin-secret').data(query);
const uploads = async () => (await data('{ backups(source: UPLOADED) { totalCount } }')).backups.totalCount;
const run = (command, args, { role = 'admin', input = '' as string | Buffer } = {}) =>
  tapline([command, '--url', gateway.url, '--broker', 'main', ...args], {
    env: { TAPLINE_TOKEN: `${role}-secret` },
    input,
  });

async function vhostWith(...queues) {
  const vhost = await byHand.newVhost();
  onTestFinished(() => byHand.delete(['vhosts', vhost]));
  const add = (name, args = {}) => byHand.put(['queues', vhost, name], { durable: true, arguments: args });
  for (const name of queues) await add(name);
  const file = join(directory, `${vhost}.json`);
  return {
    vhost,
    file,
    add,
    queues: async () => (await byHand.get(['queues', vhost], '?disable_stats=true')).map(({ name }) => name).sort(),
    backup: (...flags) => run('backup', ['--vhost', vhost, '--out', file, ...flags]),
    restore: (...flags) => run('restore', ['--vhost', vhost, ...flags, file]),
  };
}

beforeAll(async () => {
  const broker = await sharedRabbitMq();
  byHand = rabbitByHand(broker);
  directory = await mkdtemp(join(tmpdir(), 'tapline-backups-'));
  gateway = await startTestGateway(await rabbitConfigFor(broker, { auth: { tokens }, secretKey: 'c0de'.repeat(16) }));
});

afterAll(async () => {
  await gateway?.stop();
  await rm(directory, { recursive: true });
});

it('saves a backup for its owner alone, and an empty one only if told to', async () => {
  const { file, backup } = await vhostWith();
  await writeFile(file, 'older');
  await chmod(file, 0o666);
  expect(await backup()).toMatchObject(ended(1, 'stderr', /queues=0.*--allow-small/));
  expect(await readFile(file, 'utf8')).toBe('older');

  const saved = await backup('--allow-small');
  const sha256 = createHash('sha256')
    .update(await readFile(file))
    .digest('hex');
  expect(saved).toMatchObject(ended(0, 'stdout', new RegExp(`${sha256}.*queues=0.*Omitted: .*essages`, 's')));
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect((await readdir(directory)).filter((name) => name.endsWith('.part'))).toEqual([]);
});

it('brings a deleted queue back and keeps a newer one, which only pruning deletes', async () => {
  const { vhost, add, queues, backup, restore } = await vhostWith('deleted', 'kept');
  expect(await backup()).toMatchObject(ended(0, 'stdout', 'queues=2'));
  await byHand.delete(['queues', vhost, 'deleted']);
  const newer = 'newer\x1b[2J';
  await add(newer);
  const message = { properties: {}, routing_key: newer, payload: 'x', payload_encoding: 'string' };
  await byHand.post(['exchanges', vhost, 'amq.default', 'publish'], message);

  const before = await uploads();
  const refused = await Promise.all([restore('--dry-run', '--yes'), restore(), restore('--prune', '--yes')]);
  expect(refused).toMatchObject([
    ended(0, 'stdout', /This is a merge.*To create \(1\):\n.*deleted/s),
    ended(2, 'stderr', 'Add --yes'),
    ended(1, 'stderr', /blocked.*--force/),
  ]);
  expect(refused.map(({ stdout }) => stdout).join('')).not.toMatch(/[^\P{Cc}\n]/u);
  expect([await queues(), await uploads()]).toEqual([['kept', newer], before]);

  expect(await restore('--yes')).toMatchObject(ended(0, 'stdout', /Safety backup \w+.*succeeded: restored=1/s));
  expect(await queues()).toEqual(['deleted', 'kept', newer]);
  expect(await restore('--prune', '--force', '--yes')).toMatchObject(
    ended(0, 'stdout', /This prunes.*To delete \(1\):\n.*newer.*Deleted \(1\)/s),
  );
  expect(await queues()).toEqual(['deleted', 'kept']);
});

it('prints only JSON with --json, also for a restore that is not confirmed', async () => {
  const { vhost, file, backup, restore } = await vhostWith('deleted');
  const saved = JSON.parse((await backup('--json')).stdout);
  expect(saved).toMatchObject({ file, sizeBytes: (await stat(file)).size, sha256: expect.any(String), warnings: [] });
  await byHand.delete(['queues', vhost, 'deleted']);
  const plan = { vhost, mode: 'MERGE', objects: [{ name: expect.stringContaining('deleted'), action: 'CREATE' }] };

  const unconfirmed = await restore('--json');
  expect(unconfirmed).toMatchObject(ended(2, 'stderr', /To create \(1\).*Add --yes/s));
  expect(JSON.parse(unconfirmed.stdout)).toMatchObject({ plan, restore: null });
  expect(JSON.parse((await restore('--json', '--yes')).stdout)).toMatchObject({
    plan,
    restore: { state: 'SUCCEEDED', safetyBackup: { id: expect.any(String) }, objects: [] },
  });
});

it('names a queue whose TTL differs as a conflict, and exits with 1', async () => {
  const { vhost, add, backup, restore } = await vhostWith();
  await add('timed', { 'x-message-ttl': 1000 });
  await backup();
  await byHand.delete(['queues', vhost, 'timed']);
  await add('timed', { 'x-message-ttl': 2000 });
  expect(await Promise.all([restore('--dry-run'), restore('--yes')])).toMatchObject([
    ended(1, 'stdout', /In conflict.*\n.*timed.*x-message-ttl/),
    ended(1, 'stdout', /In conflict \(1\):\n.*timed.*x-message-ttl/),
  ]);
});

it('reads files as editors save them, names the line of broken JSON, and shows no secret', async () => {
  const { vhost } = await vhostWith();
  const value = { uri: 'amqp://ann:uri-secret@127.0.0.1' };
  const parameters = [{ component: 'federation-upstream', name: 'up', value }];
  const text = JSON.stringify({ queues: [{ name: 'café', durable: true }], parameters }, null, 2);
  const broken = text.replace('"uri":', '"uri"');
  const inputs = [`\ufeff${text.replaceAll('\n', '\r\n')}`, Buffer.from(`\ufeff${text}`, 'utf16le'), broken];
  const results = await Promise.all(
    inputs.map((input) => run('restore', ['--vhost', vhost, '--dry-run', '-'], { input })),
  );
  const line = broken.split('\n').findIndex((each) => each.includes('"uri"')) + 1;
  expect(results).toMatchObject([
    ended(0, 'stdout', 'café'),
    ended(0, 'stdout', 'café'),
    ended(1, 'stderr', new RegExp(`line ${line}\\b`, 'i')),
  ]);
  expect(JSON.stringify(results)).not.toContain('secret');
});

it('names what is wrong with the call', async () => {
  const large = join(directory, 'large.json');
  await writeFile(large, '');
  await truncate(large, 64 * 1024 * 1024 + 1);
  const input = '{"queues":[{"name":"q"}]}';
  expect(
    await Promise.all([
      run('restore', [large]),
      run('restore', ['--force', large]),
      run('restore', ['--dry-run', '-'], { input }),
      run('restore', ['--dry-run', '-'], { input, role: 'operator' }),
      run('backup', ['--out', join(directory, 'absent', 'b.json')]),
    ]),
  ).toMatchObject([
    ended(1, 'stderr', '64 MiB'),
    ended(2, 'stderr', '--force needs --prune'),
    ended(2, 'stderr', '--vhost must name the target'),
    ended(1, 'stderr', 'role admin'),
    ended(2, 'stderr', 'Cannot write'),
  ]);
});

it('shows the drift of a policy, and uninstalls it and an exchange binding', async () => {
  const { vhost } = await vhostWith();
  const place = `broker: "main", vhost: "${vhost}"`;
  await data(`mutation {
    installPolicy(input: { ${place}, name: "ours", pattern: "^none$", definition: { expires: 9000 } }) { __typename }
    installExchangeBinding(input: { ${place}, source: "amq.direct", destination: "amq.fanout", routingKey: "k" }) { __typename }
  }`);
  await byHand.put(['policies', vhost, 'ours'], { pattern: '^none$', definition: { expires: 1000 } });
  const drifts = async () => JSON.stringify(await data('{ ownedResources { nodes { status { drift { actual } } } } }'));
  await expect.poll(drifts).toContain('1000');
  expect(await run('drift', [])).toMatchObject(ended(1, 'stdout', /READY exchange binding.*policy.*expires.*1000/s));
  const removals = (result) => ['EXCHANGE_BINDING', 'POLICY'].map((kind) => ({ kind, action: 'REMOVE', result }));
  const listed = await run('uninstall', ['--dry-run', '--json']);
  expect(JSON.parse(listed.stdout)).toMatchObject({ removals: removals(null), left: null, orphans: [] });
  const done = await run('uninstall', ['--yes', '--json']);
  expect(done).toMatchObject(ended(0, 'stderr', 'Done.'));
  expect(JSON.parse(done.stdout)).toMatchObject({ removals: removals({ failure: null }), left: [], orphans: [] });
  expect([await byHand.get(['policies', vhost]), await byHand.get(['bindings', vhost])]).toEqual([[], []]);
});
