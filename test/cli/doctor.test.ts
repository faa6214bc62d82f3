import { once } from 'node:events';
import { readdir, writeFile } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { diagnose } from '../../src/cli/diagnose.ts';
import { parseConfig } from '../../src/config/load.ts';
import { versionFinding } from '../../src/port/diagnosis.ts';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { freePort } from '../../src/sandbox/server.ts';
import { tapline } from '../comparison/support.ts';
import { read } from '../support/clients/management.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { checksOf, failed, nodesOf, PASSED, SKIPPED, warned, withNode } from '../support/doctor.ts';
import { brokerEntry } from '../support/gateway.ts';
import { rabbitByHand, rabbitEntry } from '../support/rabbitmq.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';

const asAmqp = (url) => `amqp://${new URL(url).host}`;

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

async function fileWith(...brokers) {
  const directory = await temporaryDirectory();
  const file = join(directory, 'tapline.json');
  await writeFile(file, JSON.stringify({ brokers }));
  return { directory, file };
}

describe.each(ARTEMIS_VERSIONS)('on Artemis %s', (version) => {
  it('passes a broker that is set up, and names the one thing that is wrong otherwise', async () => {
    const broker = await sharedArtemis(version);
    const entry = brokerEntry(broker);
    const closed = `127.0.0.1:${await freePort()}`;
    const unread = { version: SKIPPED, rights: SKIPPED, tapRole: SKIPPED };
    const unreached = { credentials: SKIPPED, origin: SKIPPED, ...unread, amqp: PASSED };

    const healthy = await checksOf(entry);
    expect(Object.values(healthy)).toMatchObject(Array(8).fill(PASSED));
    expect(healthy.version.detail).toContain(`Artemis ${version}`);
    expect(await checksOf({ ...entry, origin: 'http://elsewhere.example' })).toMatchObject({
      credentials: PASSED,
      origin: failed(/refused the Origin/, '<allow-origin>http://elsewhere.example</allow-origin>'),
      ...unread,
    });
    expect(await checksOf(withNode(entry, { management: new URL('/wrong', broker.managementUrl).href }))).toMatchObject(
      {
        reachability: failed(/HTTP 404/, '/console/jolokia'),
        ...unreached,
      },
    );
    expect(await checksOf(withNode(entry, { management: `http://${closed}/console/jolokia` }))).toMatchObject({
      reachability: failed(/ECONNREFUSED/, /Start the broker/),
      ...unreached,
    });
    expect(await checksOf(withNode(entry, { amqp: `amqp://${closed}` }))).toMatchObject({
      rights: PASSED,
      amqp: failed(/ECONNREFUSED/, /acceptor/),
    });
    expect(await checksOf({ ...entry, ...broker.users.admin })).toMatchObject({
      rights: PASSED,
      tapRole: failed(/only amq/, 'artemis-roles.properties'),
    });
  });
});

it.runIf(ARTEMIS_VERSIONS.includes('2.40.0'))(
  'tells a wrong password from a missing console role, names a denied operation, and spares the throttle',
  async () => {
    // Its own broker: the console counts failed logins, and a denial holds for every user.
    const broker = await startArtemis({ version: '2.40.0', deniedOperations: ['createDivert', 'listQueues'] });
    onTestFinished(broker.destroy);
    const entry = brokerEntry(broker);
    const addresses = await read(broker, 'AddressNames');

    const nodes = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => ({ ...entry.nodes[0], name }));
    nodes[5].management = `http://127.0.0.1:${await freePort()}/console/jolokia`;
    const [first, second, , , , closed] = await nodesOf({ ...entry, password: 'wrong', nodes });
    expect(first).toMatchObject({
      reachability: PASSED,
      credentials: failed(/AMQP refuses them too/, /^Correct `username` and `password`/),
      origin: SKIPPED,
    });
    expect(Object.values(second)).toMatchObject(
      Array(8).fill({ ...SKIPPED, detail: expect.stringMatching(/not sent/) }),
    );
    expect(closed.reachability.state).toBe('FAILED');

    expect(await checksOf(entry)).toMatchObject({
      credentials: PASSED,
      rights: failed('may not call createDivert, listQueues.', 'management.xml'),
    });
    expect((await checksOf({ ...entry, ...broker.users.app })).credentials).toMatchObject(
      failed(/AMQP lets the user in/, /^Give the user the web console's role/),
    );
    const withoutAmqp = withNode({ ...entry, ...broker.users.app }, { amqp: asAmqp(broker.managementUrl) });
    expect(await checksOf(withoutAmqp)).toMatchObject({
      credentials: failed(/the same to a wrong password and to a user without its role\.$/, /`password`, and that/),
      amqp: failed(/does not speak AMQP 1.0/, /acceptor/),
    });
    expect([await read(broker, 'AddressNames'), await read(broker, 'DivertNames')]).toEqual([addresses, []]);
  },
);

describe('on RabbitMQ', () => {
  it('names a wrong password, path or port', async () => {
    const broker = await sharedRabbitMq();
    const entry = rabbitEntry(broker);
    const unread = { rights: SKIPPED, version: SKIPPED, permissions: SKIPPED };
    expect(await checksOf({ ...entry, password: 'wrong' })).toMatchObject({
      reachability: PASSED,
      credentials: failed(/wrong password and to an unknown user/, '`password`'),
      amqp: SKIPPED,
      ...unread,
    });
    for (const management of [`${broker.managementUrl}/wrong`, `http://127.0.0.1:${await freePort()}`]) {
      expect(await checksOf(withNode(entry, { management }))).toMatchObject({
        reachability: failed(/HTTP 404|ECONNREFUSED/, 'rabbitmq_management'),
        credentials: SKIPPED,
        amqp: PASSED,
        ...unread,
      });
    }
    expect(await checksOf(withNode(entry, { amqp: asAmqp(broker.managementUrl) }))).toMatchObject({
      version: { ...PASSED, detail: expect.stringContaining(`RabbitMQ ${broker.version}`) },
      amqp: failed(/Cannot read from/, /AMQP listener/),
      permissions: SKIPPED,
    });
  });

  it('follows a user from no rights to enough, and makes nothing', async () => {
    const broker = await sharedRabbitMq();
    const byHand = rabbitByHand(broker);
    // It sorts first, so it is tried however many vhosts other tests have.
    const vhost = await byHand.newVhost(uniqueName('!doctor'));
    const user = { username: uniqueName('doctor'), password: 'secret' };
    onTestFinished(async () => {
      await Promise.all([byHand.delete(['users', user.username]), byHand.delete(['vhosts', vhost])]);
    });
    const tag = (tags) => byHand.put(['users', user.username], { password: user.password, tags });
    const permit = (configure, write, read) =>
      byHand.put(['permissions', vhost, user.username], { configure, write, read });
    const checks = () => checksOf(rabbitEntry(broker, user));
    const ours = '^tapline\\.';

    await tag('');
    expect(await checks()).toMatchObject({
      credentials: PASSED,
      rights: failed(/Not management user/, `rabbitmqctl set_user_tags ${user.username} monitoring`),
      amqp: PASSED,
      permissions: SKIPPED,
    });
    await tag('management');
    expect(await checks()).toMatchObject({
      rights: warned(/cannot see restarts/, 'management monitoring'),
      permissions: failed(/into no vhost/, 'set_permissions'),
    });
    for (const [patterns, lacking] of [
      [['', ours, ours], 'configure'],
      [[ours, '^orders$', ours], 'write'],
      [[ours, ours, ''], 'read'],
      [['', '', ''], 'configure, write, read'],
    ]) {
      await permit(...patterns);
      expect((await checks()).permissions).toMatchObject(failed(`lacks ${lacking} on`, `-p '${vhost}'`));
    }
    await Promise.all([tag('monitoring'), permit(ours, ours, ours)]);
    expect(Object.values(await checks())).toMatchObject(Array(7).fill(PASSED));
    expect(await byHand.get(['queues', vhost])).toEqual([]);

    await byHand.put(['queues', vhost, 'dlq'], { durable: true });
    expect((await checks()).queues).toMatchObject(warned(/read on "dlq".*write on "dlq"/, 'set_permissions'));
    await permit(ours, ours, '^(tapline\\.|dlq$)');
    expect((await checks()).queues).toMatchObject(warned(/lacks write on "dlq"/, 'set_permissions'));
    await permit(ours, '.*', '.*');
    expect((await checks()).queues).toMatchObject(PASSED);
  });
});

it('refuses a broker that is listed twice, and a server that is listed as two nodes', async () => {
  const entry = brokerEntry(await sharedArtemis('2.57.0'));
  const doubled = { ...entry, nodes: [entry.nodes[0], { ...entry.nodes[0], name: 'again' }] };
  const reports = await diagnose(parseConfig({ brokers: [doubled, { ...entry, name: 'twin' }] }));
  expect(reports.map(({ checks }) => checks)).toMatchObject([
    [failed(/both active/, /once/)],
    [failed(/same broker as "main"/, /Take one/)],
  ]);
});

it('gives up on ports that never answer', async () => {
  const silent = await listening(createServer((socket) => socket.on('error', () => {}).resume()));
  const nodes = [{ name: 'one', management: `http://${silent}`, amqp: `amqp://${silent}` }];
  const entry = { name: 'main', username: 'u', password: 'p', requestTimeout: '100ms', nodes };
  const late = failed(/no answer within 100 ms|ETIMEDOUT|Timeout/, /firewall/);
  expect(await Promise.all(['artemis', 'rabbitmq'].map((kind) => checksOf({ ...entry, kind })))).toMatchObject(
    Array(2).fill({ reachability: late, amqp: late }),
  );
});

it('warns of a version older than those that are tested, by number', () => {
  const states = ['3.9.29', '3.10.8', '4.0.1', '10.0.0'].map(
    (each) => versionFinding('R', each, ['3.10.8', '4.2.5']).state,
  );
  expect(states).toEqual(['WARNING', 'PASSED', 'PASSED', 'PASSED']);
});

it('exits with 0 for the file that init writes, and opens no store', async () => {
  const { managementUrl, amqpUrl, users } = await sharedArtemis('2.57.0');
  const directory = await temporaryDirectory();
  const file = join(directory, 'tapline.yaml');
  await tapline(['init', '--out', file, '--management', managementUrl, '--amqp', amqpUrl, '--username', 'gateway']);
  expect(await tapline(['doctor', '--config', file], { env: { ARTEMIS_PASSWORD: users.gateway.password } })).toEqual({
    status: 0,
    stdout: expect.stringMatching(/\n8 passed, 0 warnings, 0 failed, 0 not checked\.\n$/),
    stderr: '',
  });
  expect(await readdir(directory)).toEqual(['tapline.yaml']);
});

it("exits with 1 and prints the fix, but no secret and none of a server's control characters", async () => {
  const broker = await sharedArtemis('2.57.0');
  const answer = JSON.stringify({ status: 403, error: 'no\x1b[2J\x9b\rentry' });
  const rude = await listening(
    createHttpServer((_, response) => response.setHeader('connection', 'close').end(answer)),
  );
  const { file } = await fileWith(
    brokerEntry(broker, { password: 'wrong-secret' }),
    withNode(brokerEntry(broker, { name: 'rude' }), { management: `http://${rude}/?token=url-secret` }),
  );
  const [text, json] = await Promise.all([[], ['--json']].map((flags) => tapline(['doctor', '-c', file, ...flags])));
  expect([text, json]).toMatchObject(Array(2).fill({ status: 1, stderr: '' }));
  expect(text.stdout).toMatch(/FAILED +credentials .*\n +Fix: Correct .*\n +not checked +origin/);
  expect(text.stdout).toContain('no\\u001b[2J\\u009b\\u000dentry');
  expect(text.stdout + json.stdout).not.toMatch(
    new RegExp(`[^\\P{Cc}\\n]|secret|${broker.users.gateway.password}`, 'u'),
  );
  expect(JSON.parse(json.stdout)).toMatchObject({
    counts: { passed: 2, warnings: 0, failed: 3, notChecked: 11 },
    brokers: [{ name: 'main', kind: 'artemis' }, { name: 'rude' }],
  });
});
