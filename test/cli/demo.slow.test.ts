import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fetchRabbitMq } from '../../src/sandbox/rabbitmq/native.ts';
import { WAREHOUSE_VERSION } from '../../src/sandbox/warehouse.ts';
import { EXAMPLES } from '../../src/server/http/examples.ts';
import { tapline } from '../comparison/support.ts';
import { clientOf } from '../support/gateway.ts';

const DEMO = [process.execPath, 'dist/cli/main.js', 'demo'];
/** The first start may have to download the broker. */
const START = { timeout: 240_000 };

/** Each run has a temp directory of its own, whose path is in the arguments of every process that the demo starts. */
function startDemo([program, ...args], env = {}) {
  const temp = mkdtempSync(join(tmpdir(), 'tapline-demo-test-'));
  const child = spawn(program, args, { env: { ...process.env, TMPDIR: temp, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  const exited = once(child, 'close').then(([status]) => status);
  onTestFinished(async () => {
    child.kill();
    await exited;
    rmSync(temp, { recursive: true });
  });
  const processes = () =>
    execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(temp));
  return {
    child,
    output,
    exited,
    hasBroker: () => processes().some((line) => line.includes('-Dartemis.instance=')),
    leftovers: () => [...processes(), ...readdirSync(temp).filter((name) => name.startsWith('tapline-'))],
  };
}

/** Resolves with the port once it is taken, by this test or by somebody else. */
async function occupy(port) {
  const server = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening').catch((error) => expect(error.code).toBe('EADDRINUSE'));
  return server.address()?.port ?? port;
}

test('the demo shows both brokers, a divert and dead letters, runs every example tab, and leaves nothing after Ctrl-C', {
  timeout: 300_000,
}, async () => {
  // The demo does not wait for a slow download, so it is made here.
  await Promise.all([occupy(4000), fetchRabbitMq(WAREHOUSE_VERSION, {})]);
  const demo = startDemo(DEMO);
  await expect.poll(() => /Ctrl-C/.test(demo.output.stdout) || demo.child.exitCode !== null, START).toBe(true);
  expect(demo.output).toEqual({ stdout: expect.stringContaining('Port 4000 is in use'), stderr: '' });
  const [dashboard, graphiql] = demo.output.stdout.match(/(?<=^ +)http:\S+$/gm);
  expect(graphiql).toBe(`${dashboard}graphql`);
  const gateway = clientOf(graphiql);

  const counts = async () => {
    const { broker } = await gateway.data(
      '{ broker(name: "main") { ... on ArtemisBroker { queues { nodes { name messageCount messagesAdded } } } } }',
    );
    return Object.fromEntries(broker.queues.nodes.map((queue) => [queue.name, queue]));
  };
  await expect.poll(async () => Number((await counts()).DLQ.messageCount)).toBeGreaterThanOrEqual(25);
  await expect.poll(async () => Number((await counts()).EXPRESS.messagesAdded)).toBeGreaterThan(0);
  const shipments = await gateway.watch('shipments');
  await expect.poll(() => shipments.messages().length).toBeGreaterThan(0);
  expect(JSON.parse(shipments.messages()[0].body.text).parcel).toMatch(/^PCL-/);

  const orders = await gateway.watch('orders');
  await expect.poll(() => orders.messages().length).toBeGreaterThan(2);
  for (const { body, correlationId, headers } of orders.messages()) {
    expect(JSON.parse(body.text).orderId).toBe(correlationId);
    expect(headers.map(({ name }) => name)).toContain('region');
  }
  expect(await orders.settledGaps()).toEqual([]);

  // A recent order each time: one whose copy waited, as the first ones' do, is captured after its later hops.
  const trace = () => tapline(['trace', orders.messages().at(-3).correlationId, '--json', '--url', graphiql]);
  await expect
    .poll(async () => JSON.parse((await trace()).stdout).hops.map(({ tap }) => tap))
    .toEqual(['orders', 'invoices', 'picking']);

  const curl = spawn('sh', ['-c', `exec ${/curl .*/.exec(demo.output.stdout)[0]} -s --noproxy '*'`]);
  onTestFinished(() => void curl.kill());
  let printed = '';
  curl.stdout.on('data', (text) => (printed += text));
  await expect.poll(() => printed).toContain('"orderId":"ORD-');

  const answers = {};
  for (const { name, query } of EXAMPLES) {
    if (/^subscription/m.test(query)) {
      const tab = await gateway.watch('orders', { query, over: 'sse' });
      await expect.poll(() => tab.messages().length).toBeGreaterThan(0);
      answers[name] = tab.messages()[0];
      await tab.close();
    } else {
      answers[name] = await gateway.data(query);
    }
  }
  expect(Object.keys(answers)).toEqual([
    'LiveMessages',
    'Brokers',
    'Taps',
    'History',
    'Routing',
    'PlanTap',
    'InstallTap',
    'DeadLetters',
    'RemoveTap',
  ]);
  expect(answers).toMatchObject({
    LiveMessages: { address: 'ORDERS', body: { text: expect.stringContaining('ORD-') } },
    Brokers: { brokers: ['main', 'rabbit'].map((name) => ({ name, health: { state: 'UP' } })) },
    Taps: {
      taps: {
        nodes: ['invoices', 'orders', 'picking', 'shipments'].map((name) => ({ name, status: { state: 'READY' } })),
      },
    },
    History: { tap: { messages: { nodes: expect.arrayContaining([expect.anything()]), gaps: [] } } },
    Routing: {
      broker: {
        diverts: {
          nodes: [
            { forwardingAddress: 'EXPRESS', ownership: { kind: 'DIVERT', name: 'express-orders' } },
            ...Array(9).fill({ ownership: { kind: 'TAP' } }),
          ],
        },
      },
    },
    PlanTap: { plan: { steps: [] } },
    InstallTap: { installTap: { tap: { status: { state: 'READY' } } } },
    DeadLetters: {
      browseQueue: { nodes: Array(5).fill({ origin: { queue: 'PAYMENTS' } }) },
      plan: { messages: { targets: [{ name: 'PAYMENTS' }] }, hazards: [] },
    },
    RemoveTap: { removeTap: { removed: expect.objectContaining({ length: 10 }), pending: [] } },
  });
  expect(demo.output.stderr).toBe('');

  // Stopped with a tap at work and a client listening.
  await gateway.installTap('ORDERS', { name: 'orders' });
  await gateway.watch('orders');
  expect(demo.hasBroker()).toBe(true);
  demo.child.kill('SIGINT');
  expect(await demo.exited).toBe(0);
  expect(demo.leftovers()).toEqual([]);
});

test.each([
  ['SIGINT', []],
  ['SIGTERM', ['--no-rabbitmq']],
  ['SIGHUP', ['--no-rabbitmq']],
])('%s while the broker is starting leaves nothing, given %j', async (signal, flags) => {
  const demo = startDemo([...DEMO, ...flags]);
  await expect.poll(demo.hasBroker, START).toBe(true);
  demo.child.kill(signal);
  expect(await demo.exited).toBe(0);
  expect(demo.leftovers()).toEqual([]);
  expect(demo.output).toEqual({ stdout: expect.stringContaining('Stopped.'), stderr: '' });
  if (flags.length > 0) expect(demo.output.stdout).not.toContain('RabbitMQ');
});

test('a signal that reaches only npm ends the demo too', async () => {
  const demo = startDemo(['npm', 'run', 'demo', '--ignore-scripts', '--', '--no-rabbitmq'], {
    npm_config_update_notifier: 'false',
  });
  await expect.poll(demo.hasBroker, START).toBe(true);
  demo.child.kill('SIGTERM');
  await expect.poll(() => demo.output.stdout).toContain('Stopped.');
  expect(demo.leftovers()).toEqual([]);
});

test('a port that was asked for and is taken is refused before anything starts', async () => {
  const port = await occupy(0);
  const demo = startDemo([...DEMO, '--port', `${port}`]);
  expect(await demo.exited).toBe(1);
  expect(demo.output).toEqual({
    stdout: '',
    stderr: `Port ${port} is in use. Choose another, or leave --port out to get a free one.\n`,
  });
});
