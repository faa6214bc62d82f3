import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { startRabbitMq } from '../../src/sandbox/rabbitmq.ts';
import type { Server } from '../../src/sandbox/server.ts';
import { queueApi, where } from '../queues/api.ts';
import { deadLetters, idsOf, type Lab, onArtemis, onRabbitMq, orders } from '../queues/brokers.ts';
import { gatewayForTest, spawnGateway } from '../support/gateway.ts';

const SENT = orders(9000);
const CHOSEN = SENT.filter((_, at) => (at + 1) % 3);

describe.each(['Artemis', 'quorum'])('a job on %s', (kind) => {
  let broker: Server;
  let lab: Lab;
  beforeAll(async () => {
    broker = await (kind === 'Artemis'
      ? startArtemis({ version: '2.57.0', runtime: 'native' })
      : startRabbitMq({ runtime: 'native' }));
    lab = kind === 'Artemis' ? onArtemis(broker) : await onRabbitMq(broker, 'quorum');
  });
  afterAll(() => broker?.destroy());

  /** Resolves once some messages have arrived, and the job is in the middle of the rest. */
  async function underWay(gateway, action, more = {}) {
    const [{ dlq, queue }, api] = [await deadLetters(lab, SENT), queueApi(gateway, lab.place)];
    const planned = await api.plan(action, dlq, { ...where("body.cause != 'timeout'"), ...more });
    const job = await api.start(planned, { perSecond: 3000 });
    await expect.poll(() => lab.depth(more.to ?? queue), { interval: 5 }).toBeGreaterThan(500);
    return { dlq, target: more.to ?? queue, job };
  }

  async function expectAllThere(gateway, { dlq, target, job }) {
    const ended = await queueApi(gateway, lab.place).ended(job);
    expect(ended).toMatchObject({ state: 'SUCCEEDED', done: CHOSEN.length });
    const [arrived, stayed] = [idsOf(await lab.drain(target)), idsOf(await lab.drain(dlq))];
    expect(new Set(arrived)).toEqual(new Set(idsOf(CHOSEN)));
    expect(new Set([...arrived, ...stayed])).toEqual(new Set(idsOf(SENT)));
    expect(arrived.length + stayed.length - SENT.length).toBeLessThanOrEqual(ended.possibleDuplicates);
  }

  test('loses nothing to kill -9 of its gateway, and another goes on', async () => {
    const config = await lab.config({ leaseTime: '2s' });
    const first = await spawnGateway(config);
    const work = await underWay(first, 'RETRY');
    await first.signal('SIGKILL');
    expect(await lab.depth(work.target)).toBeLessThan(CHOSEN.length);
    await expectAllThere(await gatewayForTest(config), work);
  });

  test('loses nothing to kill -9 of its broker, and goes on when that is back', async () => {
    const gateway = await gatewayForTest(await lab.config());
    const work = await underWay(gateway, 'MOVE', { to: await lab.newQueue() });
    await broker.kill();
    expect(await queueApi(gateway, lab.place).job(work.job.id)).toMatchObject({ state: 'RUNNING' });
    await broker.start();
    await lab.reconnect?.();
    await expectAllThere(gateway, work);
  });

  test('loses nothing to a target that a producer fills meanwhile', async () => {
    const api = queueApi(await gatewayForTest(await lab.config()), lab.place);
    const { dlq } = await deadLetters(lab, orders(2000));
    const to = await (kind === 'Artemis'
      ? lab.bounded(900)
      : lab.newQueue({ 'x-max-length': 900, 'x-overflow': 'reject-publish' }));
    const job = await api.start(await api.plan('MOVE', dlq, { all: true, to }), { perSecond: 500 });
    await expect.poll(() => lab.depth(to), { interval: 5 }).toBeGreaterThan(100);
    await lab.send(to, Array(1000).fill({ id: 'other', body: 'x' })).catch(() => {});
    const ended = await api.ended(job);
    expect(ended).toMatchObject({ state: 'FAILED', detail: expect.stringContaining('is full') });
    const all = idsOf([...(await lab.drain(to)), ...(await lab.drain(dlq))]).filter((id) => id !== 'other');
    expect(new Set(all)).toEqual(new Set(idsOf(orders(2000))));
    expect(all.length - 2000).toBeLessThanOrEqual(ended.possibleDuplicates);
  });
});
