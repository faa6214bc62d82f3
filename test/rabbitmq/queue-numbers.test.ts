import { expect, test } from 'vitest';
import { gatewayForTest } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { productionOn, queuesOf } from './tap-support.ts';

test("a deleted queue's name is not used again by the next gateway, or after a new install", async () => {
  const broker = await sharedRabbitMq();
  const { hand, vhost, declare, source } = await productionOn(broker);
  const config = await rabbitConfigFor(broker);
  await declare('orders', 'topic', ['a']);
  let gateway = await gatewayForTest(config);
  const name = await gateway.installTap('orders', source('orders'));
  const queues = async () => queuesOf(await gateway.tap(name));
  const [first] = await queues();
  const numbered = (number) => first.replace(/1$/, number);

  // Without its exchange the tap gets no new queue, so its status ends up listing none.
  await hand.delete(['exchanges', vhost, 'orders']);
  await hand.delete(['queues', vhost, first]);
  await expect.poll(queues).toEqual([]);
  await gateway.stop();
  await declare('orders', 'topic', ['a']);
  gateway = await gatewayForTest(config);
  await expect.poll(queues).toEqual([numbered(2)]);

  await gateway.removeTap(name);
  await expect.poll(async () => (await gateway.tap(name)).status.state).toBe('STOPPED');
  await gateway.installTap('orders', { name, ...source('orders') });
  expect(await queues()).toEqual([numbered(3)]);
});
