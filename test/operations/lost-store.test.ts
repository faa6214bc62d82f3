import { expect, test } from 'vitest';
import { configFor, gatewayForTest, startTestGateway } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';

const SETUPS = {
  async Artemis() {
    const broker = await sharedArtemis('2.57.0');
    return { configure: () => configFor(broker), source: { artemis: { address: await newQueue(broker) } } };
  },
  async RabbitMQ() {
    const broker = await sharedRabbitMq();
    const source = { rabbitmq: { vhost: await rabbitByHand(broker).newVhost(), exchange: 'amq.topic' } };
    return { configure: () => rabbitConfigFor(broker), source };
  },
};

test.for(Object.keys(SETUPS))("on %s a dead installation's tap is found, and cleared under its id", async (vendor) => {
  const { configure, source } = await SETUPS[vendor]();
  const dead = await gatewayForTest(await configure());
  const { brokerObjects } = await dead.tap(await dead.installTap('', { source }));
  const own = brokerObjects.filter(({ kind }) => kind === 'QUEUE').map(({ name }) => ({ name }));
  const installationId = own[0].name.split('.')[1];
  await dead.stop();

  const config = await configure();
  const stranger = await gatewayForTest(config);
  const queues = `... on ${vendor}Broker { queues(filter: { nameStartsWith: "tapline.${installationId}." }) { nodes { name } } }`;
  const left = async () => (await stranger.data(`{ broker(name: "main") { ${queues} } }`)).broker.queues.nodes;
  await expect.poll(left).toEqual(own);
  await expect(startTestGateway({ ...config, store: { ...config.store, installationId } })).rejects.toThrow(
    /store\.installationId is .* but this store belongs to/,
  );

  const rescue = await configure();
  await gatewayForTest({ ...rescue, store: { ...rescue.store, installationId } });
  await expect.poll(left).toEqual([]);
});
