import { beforeAll, expect, test } from 'vitest';
import { operations } from '../operate/support.ts';
import { readQueue } from '../support/clients/management.ts';
import { configFor, gatewayForTest, spawnGateway } from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { captured, deafAfter, underWay } from './support.ts';

let broker: ArtemisEndpoints;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
});

test.each(['SIGTERM', 'SIGKILL'])(
  'after %s between two batches, another gateway sends just the rest',
  async (signal) => {
    const config = await configFor(broker, { leaseTime: '2s' });
    const first = await spawnGateway(config);
    const { input, arrived } = await captured(broker, first, 2);
    const started = await underWay(first, { ...input, perSecond: 0.2 });
    await first.signal(signal);

    const second = await gatewayForTest(config);
    const ended = await operations(second).ended(started);
    expect(ended).toMatchObject({ state: 'SUCCEEDED', sent: 2, possibleDuplicates: 0, cursor: ended.through });
    expect(await arrived(second)).toEqual(['1', '2']);
    expect(JSON.stringify(await operations(second).audit())).toContain('send up to 1 message ');
  },
);

test('after a kill within a batch, that batch alone is sent twice, and is counted', async () => {
  const config = await configFor(broker, { leaseTime: '2s' });
  const first = await spawnGateway({ ...config, brokers: await deafAfter(broker, 'tapline_replay_of') });
  const { input, target, arrived } = await captured(broker, first, 12);
  const started = await operations(first).run('replayMessages', { ...input, perSecond: 50 });
  await expect.poll(() => readQueue(broker, target, target, 'MessageCount')).toBe(5);
  await first.signal('SIGKILL');

  const second = await gatewayForTest(config);
  expect(await operations(second).ended(started)).toMatchObject({
    state: 'SUCCEEDED',
    sent: 12,
    possibleDuplicates: 5,
  });
  expect(await arrived(second)).toEqual([...numbers(1, 5), ...numbers(1, 12)]);
});

test('a frozen gateway that wakes leaves its replay to the one that took it over', async () => {
  const config = await configFor(broker, { leaseTime: '2s' });
  const first = await spawnGateway(config);
  const { input, arrived } = await captured(broker, first, 12);
  const second = await gatewayForTest(config);
  const api = operations(second);
  const started = await underWay(first, { ...input, perSecond: 2 });
  first.freeze();
  const { sent } = await api.replay(started.replay.id);
  await expect.poll(async () => (await api.replay(started.replay.id)).sent).toBeGreaterThan(sent + 1);
  first.thaw();

  const { state, possibleDuplicates } = await api.ended(started);
  await expect.poll(() => first.log.map(({ msg }) => msg)).toContain('replay paused');
  const texts = await arrived(second);
  expect([state, [...new Set(texts)]]).toEqual(['SUCCEEDED', numbers(1, 12)]);
  expect(texts.length - 12).toBeLessThanOrEqual(possibleDuplicates);
  expect(possibleDuplicates).toBeLessThanOrEqual(1);
});
