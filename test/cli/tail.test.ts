import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import rhea from 'rhea';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { deadAddress, MAIN, tapline } from '../comparison/support.ts';
import { proxyTo } from '../durable/proxy.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { clientOf, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';

const auth = { tokens: ['reader', 'admin'].map((role) => ({ name: role, token: `${role}-secret`, role })) };
const STANDING = `query ($tap: String!) {
  durableSubscription(tap: $tap, name: "mine", principal: "token:reader") { backlog unacknowledged throttled }
}`;
const DURABLY = ['--durable', 'mine', '--from', 'oldest'];

let broker: ArtemisEndpoints;
let server: TestGateway;
let gateway: ReturnType<typeof clientOf>;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  server = await startTestGateway(await configFor(broker, { auth, capture: { maxBodyBytes: 16_384 } }));
  gateway = clientOf(server.url, 'admin-secret');
});
afterAll(() => server.stop());

const environment = (more = {}) => ({ TAPLINE_URL: gateway.url, TAPLINE_TOKEN: 'reader-secret', ...more });
const tail = (args, env?) => tapline(['tail', ...args], { env: environment(env) });
const parsed = ({ stdout }) => stdout.split('\n').slice(0, -1).map(JSON.parse);
const ids = (entries) => entries.map(({ correlationId }) => correlationId);

async function newTap(options = {}) {
  const address = uniqueName('tail');
  const tap = await gateway.installTap(address, options);
  onTestFinished(async () => void (await gateway.removeTap(tap, { deleteMessages: true })));
  const storage = async () => (await gateway.data(`{ tap(name: "${tap}") { storage { captured } } }`)).tap.storage;
  let sent = 0;
  /** Resolves once they are stored. */
  async function send(messages) {
    await sendAmqp(broker, address, messages, { routing: 'multicast' });
    sent += messages.length;
    await expect.poll(storage, { interval: 10 }).toEqual({ captured: String(sent) });
  }
  const sendMore = (count, body = 'x') =>
    send(numbers(sent + 1, sent + count).map((id) => ({ correlation_id: id, body })));
  const standing = async () => (await gateway.data(STANDING, { tap })).durableSubscription;
  return { tap, send, sendMore, standing };
}

/** A `tail --json` that has connected. Its output is left in the pipe until `read`. */
async function running(args, env?) {
  const child = spawn(process.execPath, [MAIN, 'tail', '--json', ...args], { env: environment(env) });
  onTestFinished(() => void child.kill('SIGKILL'));
  const run = { child, entries: [], stderr: '', ended: once(child, 'close').then(([status]) => status) };
  child.stderr.on('data', (chunk) => {
    run.stderr += chunk;
  });
  await expect.poll(() => run.stderr, { interval: 10 }).toContain('Reading the tap');
  const read = () => createInterface({ input: child.stdout }).on('line', (line) => run.entries.push(JSON.parse(line)));
  return Object.assign(run, { read });
}

it('prints messages in both formats without their control characters, and filters them', async () => {
  const { tap, send } = await newTap();
  const text = 'one\x1b[2J\x9b\x7f\u202e\nGAP two';
  await send([
    { correlation_id: 'a\x07', application_properties: { 'k\x1b': 'v\x9b' }, body: text },
    { correlation_id: 'b', message_id: 'm', body: rhea.message.data_section(Buffer.from([0xff, 0])) },
    { correlation_id: 'c', application_properties: { region: 'E=U', n: 1 }, body: '{"order":{"id":4471}}' },
    { correlation_id: 'd', body: 'x'.repeat(20_000) },
    { correlation_id: 'e', body: { size: 'needle' } },
    { correlation_id: 'f', body: 'last' },
  ]);
  const oldest = (...args) => tail([tap, '--from', 'oldest', ...args]);
  const first = (...args) => oldest('--json', '-n', '1', ...args);
  const [readable, json, ...filtered] = await Promise.all([
    oldest('--count', '5'),
    oldest('--count', '5', '--json'),
    first('--contains', 'last'),
    first('--header', 'region=E=U', '--header', 'n=1', '--json-path', 'order.id=4471'),
    first('--correlation-id', 'b', '--message-id', 'm'),
  ]);

  expect([readable.status, json.status]).toEqual([0, 0]);
  expect(readable.stdout + json.stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  for (const lines of [
    '  correlationId: a\\u0007\n  header k\\u001b: "v\\u009b"\n  | one\\u001b[2J\\u009b\\u007f\\u202e\n  | GAP two\n',
    '  base64 /wA=\n',
    'TEXT, 20000 bytes, cut',
    '  | {"size":"needle"}\n',
  ]) {
    expect(readable.stdout).toContain(lines);
  }
  expect(parsed(json)).toMatchObject([
    { type: 'message', correlationId: 'a\x07', headers: [{ name: 'k\x1b', value: 'v\x9b' }], body: { text } },
    { body: { kind: 'BYTES', base64: '/wA=' } },
    { correlationId: 'c' },
    { body: { truncated: true, sizeBytes: '20000' } },
    { body: { kind: 'MAP', base64: expect.any(String), json: { size: 'needle' } } },
  ]);
  expect(filtered.map((run) => ids(parsed(run)))).toEqual([['f'], ['c'], ['b']]);
  // One is not text, and one is cut.
  expect(filtered[0].stderr).toContain('Skipped 2 messages');
  expect(ids(parsed(await tail([tap, '--json', '-n', '1', '--after', parsed(json)[1].cursor])))).toEqual(['c']);
});

it('says what is wrong with a call', async () => {
  const { tap } = await newTap();
  const cases = [
    [[tap], { TAPLINE_URL: `http://${await deadAddress()}` }, 1, 'Cannot reach the gateway'],
    [[tap], { TAPLINE_TOKEN: 'wrong' }, 1, 'refused the token'],
    [['nothing'], {}, 1, '"nothing"'],
    [[tap, '--after', 'x'], {}, 1, 'not a cursor'],
    [[tap, '--after', 'x', '--durable', 'mine'], {}, 2, 'cannot be used with'],
    [[tap, '--count', '0'], {}, 2, 'whole number'],
    [[tap, '--header', 'region'], {}, 2, 'equals sign'],
  ];
  expect(await Promise.all(cases.map(([args, env]) => tail(args, env)))).toEqual(
    cases.map(([, , status, words]) => ({ status, stdout: '', stderr: expect.stringContaining(words) })),
  );
});

it.each([[[]], [DURABLY]])('reconnects without hole or repeat, and ends with the tap, given %j', async (flags) => {
  const { tap, sendMore } = await newTap();
  const proxy = await proxyTo(gateway.url);
  const run = await running([tap, ...flags], { TAPLINE_URL: proxy.url });
  run.read();
  // The first cut comes before any message. The later ones lose a batch, or the acknowledgement of a printed one.
  for (const [round, side] of ['gateway', 'client', 'gateway'].entries()) {
    void proxy.swallow(side).catch(() => undefined);
    await sendMore(10);
    if (side === 'client') await expect.poll(() => run.entries.length).toBeGreaterThan(10 * round);
    proxy.cut();
    await expect.poll(() => run.stderr.match(/Reconnected/g)?.length).toBe(round + 1);
    await expect.poll(() => run.entries.length).toBe(10 * (round + 1));
  }
  await gateway.removeTap(tap);
  expect(await run.ended).toBe(0);
  expect(ids(run.entries)).toEqual(numbers(1, 30));
  expect(run.stderr).toContain('was removed');
});

it('acknowledges up to its count, yields to a newer reader, and ends on Ctrl-C', async () => {
  const { tap, sendMore, standing } = await newTap();
  await sendMore(10);
  expect(ids(parsed(await tail([tap, ...DURABLY, '--json', '--count', '3'])))).toEqual(numbers(1, 3));
  expect(await standing()).toMatchObject({ backlog: '7' });

  const older = await running([tap, ...DURABLY]);
  older.read();
  await expect.poll(standing).toMatchObject({ backlog: '0' });
  const newer = await running([tap, ...DURABLY]);
  newer.read();
  expect(await older.ended).toBe(1);
  expect(older.stderr).toContain('A newer reader took over "mine"');
  expect(ids(older.entries)).toEqual(numbers(4, 10));

  await sendMore(2);
  await expect.poll(() => ids(newer.entries)).toEqual(['11', '12']);
  newer.child.kill('SIGINT');
  expect(await newer.ended).toBe(0);
  expect(await standing()).toMatchObject({ backlog: '0' });
});

it('holds the gateway back while its pipe is full, and acknowledges nothing that a closed pipe refused', async () => {
  const { tap, sendMore, standing } = await newTap();
  const [slow, closed] = await Promise.all([running([tap, '-n', '2000']), running([tap, ...DURABLY])]);
  // 40 MB on the wire, which is far more than the buffers on the way take.
  await sendMore(2000, 'x'.repeat(15_000));
  slow.read();
  expect(await slow.ended).toBe(0);
  expect(ids(slow.entries)).toEqual(numbers(1, 2000));

  // The other had all that time to read ahead.
  expect((await standing()).unacknowledged).toBeLessThan(1000);
  closed.child.stdout.destroy();
  expect(await closed.ended).toBe(0);
  expect(Number((await standing()).backlog)).toBeGreaterThan(1950);
});

it('shows a gap whatever the filter', async () => {
  const { tap, sendMore } = await newTap({ retention: { maxMessages: 2 } });
  await sendMore(1);
  const [{ cursor }] = parsed(await tail([tap, '--json', '--from', 'oldest', '-n', '1']));
  await sendMore(5);
  await expect
    .poll(async () => {
      const watched = await gateway.watch(tap);
      await watched.close();
      return watched.messages().length;
    })
    .toBe(2);
  const args = [tap, '--after', cursor, '--correlation-id', '6', '-n', '1'];
  const [readable, json] = await Promise.all([tail(args), tail([...args, '--json'])]);
  expect(readable.stdout).toMatch(/^GAP RETENTION: missed at most 3,/);
  expect(parsed(json)).toMatchObject([{ type: 'gap', reason: 'RETENTION', missed: '3' }, { correlationId: '6' }]);
});

it('outlasts a restart of the gateway, and ends with 0 when the tap is deleted', async () => {
  const config = await configFor(broker);
  const first = await gatewayForTest(config);
  const address = uniqueName('tail');
  const tap = await first.installTap(address);
  const proxy = await proxyTo(first.url);
  const run = await running([tap, '--durable', 'mine'], { TAPLINE_URL: proxy.url, TAPLINE_TOKEN: '' });
  run.read();
  await first.stop();
  await sendAmqp(broker, address, [{ correlation_id: 'meanwhile', body: 'x' }], { routing: 'multicast' });
  const second = await gatewayForTest(config);
  proxy.retarget(second.url);
  await expect.poll(() => ids(run.entries)).toEqual(['meanwhile']);
  await second.removeTap(tap, { deleteMessages: true });
  expect(await run.ended).toBe(0);
});
