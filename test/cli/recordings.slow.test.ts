import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import rhea from 'rhea';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { tapline } from '../comparison/support.ts';
import { queueApi } from '../queues/api.ts';
import { deadLetters, idsOf, onArtemis, onRabbitMq, order, orders } from '../queues/brokers.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { brokerEntry, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { execOnQueue } from '../support/traffic.ts';

let artemis: ReturnType<typeof onArtemis>;
let rabbit: Awaited<ReturnType<typeof onRabbitMq>>;
let gateway: TestGateway;
beforeAll(async () => {
  [artemis, rabbit] = [onArtemis(await sharedArtemis('2.57.0')), await onRabbitMq(await sharedRabbitMq(), 'classic')];
  const brokers = [brokerEntry(artemis.broker), rabbitEntry(rabbit.broker, { name: 'rabbit' })];
  gateway = await startTestGateway(await artemis.config({ brokers }));
});
afterAll(async () => {
  await gateway?.stop();
  await rabbit?.close();
});

const run = (...args) => tapline([...args, '--url', gateway.url]);
const newFile = async () => join(await temporaryDirectory(), 'messages.jsonl');
const linesIn = async (file) => (await readFile(file, 'utf8')).trim().split('\n');
const line = (text, more = {}) =>
  JSON.stringify({ type: 'message', messageId: text, body: { kind: 'TEXT', text }, ...more });

test('what a tap has stored replays as it was sent, and a JMS message with no body stays one', async () => {
  const [source, to, file] = [await artemis.newQueue(), await artemis.newQueue(), await newFile()];
  const tap = await gateway.installTap(source);
  const messages = [
    {},
    { text: null },
    { text: 'é\u2028', groupId: 'g' },
    { map: { a: { long: '9007199254740993' } } },
    { object: 'o' },
  ];
  await sendJava(artemis.broker, [{ client: 'core-jms', address: source, messages }]);
  await sendAmqp(artemis.broker, source, [
    {
      message_id: Buffer.alloc(16, 1),
      correlation_id: 7,
      content_encoding: 'gzip',
      body: rhea.message.data_section(gzipSync('{}')),
    },
  ]);
  const watch = await gateway.watch(tap);
  await expect.poll(() => watch.messages().length).toBe(6);
  expect(await run('record', tap, '--out', file, '--until-now')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Recorded 6 '),
  });
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(await run('replay', file, '--broker', 'main', '--to', to)).toMatchObject({ status: 0 });

  const api = queueApi(gateway, artemis.place);
  const asSent = async (queue) =>
    (await api.read(queue))
      .map(({ key, headers, ...rest }) =>
        JSON.stringify({ ...rest, headers: headers.filter(({ name }) => !/^tapline_/.test(name)) }),
      )
      .sort();
  expect(await asSent(to)).toEqual(await asSent(source));
  // Only a message without a body section is untyped to the broker.
  const shown = await execOnQueue(artemis.broker, to, 'browse()');
  expect(shown.map(({ type }) => type === 0)).toEqual([true, false, false, false, false, false]);

  expect(await run('record', tap, '--out', file, '--for', '300ms')).toMatchObject({ status: 0 });
  expect(await readFile(file, 'utf8')).toBe('');
});

test('an export of one broker replays to the other kind, and --save replaces no file', async () => {
  const [{ dlq }, to, file] = [
    await deadLetters(rabbit, [...orders(599), order(600, { body: `{"n":600}${' '.repeat(1_200_000)}` })]),
    await artemis.newQueue(),
    await newFile(),
  ];
  const discard = ['queue', 'discard', dlq, '--broker', 'rabbit', '--vhost', rabbit.vhost, '--save', file];
  expect(await run(...discard, '--all')).toMatchObject({ status: 2, stderr: expect.stringContaining('Add --yes') });
  expect(await run(...discard, '--yes')).toMatchObject({ status: 2, stderr: expect.stringContaining('--all') });
  expect(await run(...discard, '--where', 'body.n >', '--yes')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--where cannot'),
  });
  const { stdout } = await run(...discard, '--where', 'body.n > 50', '--yes', '--json');
  expect(JSON.parse(stdout).job).toMatchObject({ state: 'SUCCEEDED', done: 550 });
  expect(await run(...discard, '--all', '--yes')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('it exists'),
  });
  expect([await rabbit.depth(dlq), JSON.parse((await linesIn(file))[0]).routingKey]).toEqual([50, 'eu.order']);

  expect(await run('replay', file, '--broker', 'main', '--to', to, '--rate', '5000')).toMatchObject({ status: 0 });
  expect(idsOf(await artemis.drain(to))).toEqual(idsOf(orders(600).slice(50)));
});

test('a bad line is named before anything is sent, and a file reads alike however it was saved', async () => {
  const [to, file] = [await rabbit.newQueue(), await newFile()];
  const replay = (...more) =>
    run('replay', file, '--broker', 'rabbit', '--vhost', rabbit.vhost, '--to', '', '--routing-key', to, ...more);
  const faults = {
    'not JSON': '{"type":',
    'is cut': line('x', { body: { kind: 'TEXT', text: 'x', truncated: true } }),
    'is masked': line('x', { masked: true }),
    'is withheld': line('x', { body: { kind: 'BYTES', withheld: 'DROPPED' } }),
    'has no `groupId`': line('x', { groupId: 'g' }),
  };
  for (const [cause, bad] of Object.entries(faults)) {
    await writeFile(file, [line('a'), '', bad, line('b'), ''].join('\n'));
    expect(await replay()).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(`line 3: .*${cause}.*Nothing was sent.\n$`),
    });
  }
  await writeFile(file, line('a'));
  expect(await replay('--pace', 'original')).toMatchObject({ status: 1, stderr: expect.stringContaining('no pace') });
  expect(await rabbit.depth(to)).toBe(0);

  const text = `\uFEFF${line('é')}\r\n{"type":"gap"}\r\n\r\n${line('b\u2028')}`;
  for (const encoding of ['utf8', 'utf16le']) {
    await writeFile(file, text, encoding);
    expect(await replay()).toMatchObject({ status: 0, stdout: expect.stringContaining('2 messages, and 1 gap') });
  }
  expect((await rabbit.drain(to)).map(({ body }) => String(body))).toEqual(['é', 'b\u2028', 'é', 'b\u2028']);
});

test('a replay keeps the original pace, or a multiple of it', async () => {
  const [to, file] = [await artemis.newQueue(), await newFile()];
  await writeFile(
    file,
    [line('a', { capturedAt: '2030-01-01T00:00:00Z' }), line('b', { capturedAt: '2030-01-01T00:00:10Z' })].join('\n'),
  );
  const watch = await gateway.watch(await gateway.installTap(to));
  expect(await run('replay', file, '--broker', 'main', '--to', to, '--pace', '5x')).toMatchObject({ status: 0 });
  await expect.poll(() => watch.texts()).toEqual(['a', 'b']);
  const { auditEvents } = await gateway.data(
    '{ auditEvents(first: 1000, filter: { action: MUTATION }) { nodes { at description } } }',
  );
  const times = auditEvents.nodes.filter(
    ({ description }) => /^sendMessages/.test(description) && description.includes(to),
  );
  expect(Math.abs(Date.parse(times[0].at) - Date.parse(times[1].at))).toBeGreaterThan(1000);
});
