import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { rabbitBroker } from '../../src/vendors/rabbitmq/broker.ts';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { spawnGateway } from '../support/gateway.ts';
import { rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { wireTo } from './suite/wire.ts';

/** Each resolves with what ends it. */
const FAULTS = {
  async 'is frozen'({ gateway, publish }) {
    gateway.freeze();
    // More than the socket takes, so that the broker is stuck writing to it.
    await publish('orders', 'eu', Array(300).fill('x'.repeat(100_000)), { persistent: false });
    return gateway.thaw;
  },
  async 'cannot reach the management API'({ management }) {
    management.silence();
    return management.mend;
  },
  async 'cannot record a write'({ config }) {
    const sql = postgres(config.store.url, { max: 1 });
    onTestFinished(() => sql.end());
    await sql`begin`;
    await sql`lock table tapline.audit_events`;
    return () => sql`rollback`;
  },
};

test.for(Object.keys(FAULTS))('a gateway that %s does not starve an alternate exchange', async (fault) => {
  const broker = await sharedRabbitMq();
  const { channel, declare, publish, depth, source, tapKeys } = await productionOn(broker);
  await declare('spare', 'fanout', ['']);
  await declare('orders', 'direct', ['eu', 'us'], { alternateExchange: 'spare' });
  const management = await wireTo(broker.managementUrl);
  const config = await rabbitConfigFor(broker, {
    brokers: [rabbitEntry({ ...broker, managementUrl: management.url })],
  });
  const gateway = await spawnGateway(config);
  const watch = await gateway.watch(await gateway.installTap('orders', source('orders')));

  const end = await FAULTS[fault]({ gateway, publish, management, config });
  await channel.unbindQueue('orders', 'orders', 'us');
  await expect.poll(() => tapKeys('orders'), { timeout: 20_000 }).toEqual([]);
  await publish('orders', 'us', numbers(1, 1000));
  expect(await depth('spare')).toBe(1000);

  await end();
  await expect.poll(() => tapKeys('orders')).toEqual(['eu']);
  await expect.poll(watch.gaps).toContainEqual(expect.objectContaining({ reason: 'TAP_ABSENT' }));
});

test('a queue next to an alternate exchange is not bound until it has a consumer', async () => {
  const broker = await sharedRabbitMq();
  const { vhost, channel, declare, tapKeys } = await productionOn(broker);
  await declare('orders', 'direct', ['eu']);
  const { queue } = await channel.assertQueue('tapline.a.b.1');
  const [settings] = parseConfig(await rabbitConfigFor(broker)).brokers;
  const { resources, close } = rabbitBroker(settings, { installationId: 'a' });
  onTestFinished(close);
  const spec = { vhost, exchange: 'orders', queue, by: 'key', value: 'eu' };
  const object = { kind: 'BINDING', spec, needsConsumer: true, payload: [queue] };

  await expect(resources.apply('one', { action: 'create', object })).rejects.toThrow(/capture has not begun/);
  expect(await tapKeys('orders')).toEqual([]);
  await channel.consume(queue, () => {});
  await resources.apply('one', { action: 'create', object });
  expect(await tapKeys('orders')).toEqual(['eu']);
});
