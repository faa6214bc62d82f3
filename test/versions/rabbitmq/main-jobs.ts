import { expect, onTestFinished, test } from 'vitest';
import type { RabbitMqServer } from '../../../src/sandbox/rabbitmq.ts';
import { restoresOf, SECRET_KEY } from '../../backup/rabbitmq-support.ts';
import { operations } from '../../operate/support.ts';
import { queueApi, succeeded } from '../../queues/api.ts';
import { productionOn, queuesOf } from '../../rabbitmq/tap-support.ts';
import { gatewayForTest } from '../../support/gateway.ts';
import { rabbitConfigFor, rabbitEntry } from '../../support/rabbitmq.ts';
import { READY, routingOf } from '../../support/routing.ts';
import { uniqueName } from '../../support/servers.ts';
import { numbers } from '../../support/traffic.ts';

export function mainJobTests(broker: () => RabbitMqServer) {
  async function setUp() {
    const production = await productionOn(broker());
    const gateway = await gatewayForTest(await rabbitConfigFor(broker(), { secretKey: SECRET_KEY }));
    return { ...production, gateway };
  }

  test('a tap, a policy, a retry of dead letters, and a backup that brings a queue back', async () => {
    const { gateway, hand, vhost, channel, declare, publish, source, depth, tapObjects } = await setUp();
    await declare('orders', 'topic', ['eu.#']);
    await declare('dead', 'fanout', ['']);
    const policy = { vhost, name: 'dlx', pattern: '^orders$', definition: { 'dead-letter-exchange': 'dead' } };
    expect(await routingOf(gateway).installPolicy(policy)).toMatchObject(READY);
    const tap = await gateway.installTap('', source('orders'));
    const watch = await gateway.watch(tap);
    await publish('orders', 'eu.paris', numbers(1, 5));
    await expect.poll(watch.texts).toEqual(numbers(1, 5));

    for (let left = 5; left > 0; left--) channel.reject(await channel.get('orders'), false);
    await expect.poll(() => depth('dead')).toBe(5);
    const queues = queueApi(gateway, { broker: 'main', vhost });
    expect((await queues.summary('dead')).groups).toMatchObject([{ count: 5, queue: 'orders', reason: 'rejected' }]);
    expect(await queues.carryOut('RETRY', 'dead')).toMatchObject(succeeded(5));
    expect([await depth('orders'), await depth('dead')]).toEqual([5, 0]);
    expect((await gateway.removeTap(tap)).pending).toEqual([]);
    expect([await watch.settledGaps(), await tapObjects()]).toEqual([[], []]);

    const backups = restoresOf(gateway);
    const { id } = await backups.backUp({ vhost });
    await hand.delete(['queues', vhost, 'orders']);
    expect(await backups.restore({ backup: id, vhost })).toMatchObject({ state: 'SUCCEEDED' });
    await publish('orders', 'eu.rome', ['again']);
    expect(await depth('orders')).toBe(1);
  });

  test("the policies that undercut a tap's bounds show in the plan, at install and in the status", async () => {
    const { hand, vhost, declare, publish, source, tapper, depth } = await setUp();
    const { user } = await tapper('management');
    const gateway = await gatewayForTest(await rabbitConfigFor(broker(), { brokers: [rabbitEntry(broker(), user)] }));
    await declare('orders', 'fanout', ['']);
    const input = gateway.tapInput('', { ...source('orders'), buffer: { maxMessages: 100 } });
    const undercuts = ({ hazards }) =>
      hazards.filter(({ code }) => code === 'POLICY_UNDERCUTS_BUFFER').map(({ message }) => message.split('. ')[0]);
    const planned = async () => undercuts(await routingOf(gateway).plan('installTap', input));
    const put = (list, name, definition, more = {}) =>
      hand.put([list, vhost, name], { pattern: '.*', 'apply-to': 'queues', definition, ...more });

    await put('policies', 'others', { expires: 1000 }, { pattern: '^(?!tapline\\.)x', priority: 9 });
    await put('policies', 'outranked', { 'max-length': 1 });
    await put('policies', 'roomy', { 'max-length': 100, 'max-length-bytes': 2 ** 40 }, { priority: 1 });
    expect(await planned()).toEqual([]);

    await put('policies', 'tidy', { expires: 1_800_000, 'message-ttl': 60_000 }, { priority: 2 });
    await put('operator-policies', 'cap', { 'max-length': 3, 'max-length-bytes': 5000 });
    const expected = [
      `The policy "tidy" applies to the tap's queue, which then keeps a copy for PT1M, not P1D (message-ttl), and is deleted with its copies after PT30M without a gateway, not P7D (expires)`,
      `The operator policy "cap" applies to the tap's queue, which then holds 3 copies, not 100 (max-length), and holds 5000 bytes, not 67108864 (max-length-bytes)`,
    ];
    expect(await planned()).toEqual(expected);
    expect(undercuts(await gateway.tryInstallTap('', input))).toEqual(expected);

    await put('policies', 'tidy', { expires: 1_800_000 }, { priority: 2, pattern: '\\Atapline' });
    const shown = async () => undercuts(await routingOf(gateway).statusOf(input.name));
    await expect.poll(shown).toContainEqual(expect.stringMatching(/"tidy" may apply .* PT30M/));
    const [queue] = queuesOf(await gateway.tap(input.name));
    await gateway.stop();
    await publish('orders', '', numbers(1, 10));
    expect(await depth(queue)).toBe(3);
  });

  test('a restore of over 10 MB arrives whole and exact, and a refused part stops it', async () => {
    const { gateway, hand } = await setUp();
    const [vhost, user] = [uniqueName('large'), uniqueName('user')];
    onTestFinished(() => hand.delete(['vhosts', vhost]));
    const names = numbers(1, 30);
    const note = `é${'x'.repeat(115_000)}`;
    const padded = { arguments: { id: 'EXACT', note }, vhost };
    const parameter = (component, name, value) => ({ vhost, component, name, value });
    const file = JSON.stringify({
      parameters: [parameter('vhost-limits', 'limits', { 'max-queues': 30 })],
      bindings: names.map((name) => ({ source: name, destination: name, destination_type: 'queue', ...padded })),
      queues: names.map((name) => ({ name, ...padded })),
      exchanges: names.map((name) => ({ name, type: 'headers', ...padded })),
      permissions: [{ vhost, user, configure: '', write: '', read: '.*' }],
      users: [{ name: user, password: uniqueName('password'), tags: [] }],
      vhosts: [{ name: vhost }],
    }).replaceAll('"EXACT"', '9007199254740993');
    expect(Buffer.byteLength(file)).toBeGreaterThan(10_000_000);
    expect((await hand.raw('POST', ['definitions'], file).catch(() => ({ status: 400 }))).status).toBe(400);

    const backups = restoresOf(gateway);
    const { state, outcomes } = await backups.restore({ backup: await backups.upload(file) });
    expect([state, Object.keys(outcomes), outcomes.RESTORED.length]).toEqual(['SUCCEEDED', ['RESTORED'], 94]);
    const { text } = await hand.raw('GET', ['definitions', vhost]);
    expect([text.match(/9007199254740993/g).length, text.split(note).length - 1]).toEqual([90, 90]);
    const writes = (await operations(gateway).audit()).filter(({ description }) => /^import/.test(description));
    expect(writes.filter(({ outcome }) => outcome === 'ACCEPTED').length).toBeGreaterThan(2);

    const small = await hand.newVhost();
    onTestFinished(() => hand.delete(['vhosts', small]));
    const failing = {
      policies: [{ name: 'bad', pattern: '(', definition: { 'max-length': 1 } }],
      exchanges: numbers(1, 36).map((name) => ({ name, type: 'headers', arguments: { note } })),
      bindings: numbers(2, 36).map((source) => ({ source, destination: '1', destination_type: 'exchange' })),
    };
    const failed = await backups.restore({ backup: await backups.upload(failing), vhost: small });
    expect(failed.outcomes.RESTORED).toHaveLength(failing.exchanges.length);
    expect(failed.outcomes.FAILED).toHaveLength(1 + failing.bindings.length);
  });
}
