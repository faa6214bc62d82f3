import { describe, expect, onTestFinished, test } from 'vitest';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { expectLoads, gatewaysOf, writerOf } from '../replicas/support.ts';
import { configFor, spawnGateway } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

// The default lease, and no pass but those that the gateways call for.
const SETTINGS = { reconcileInterval: '5m' };
const BATCH = 50;
const MAX_BATCHES = 600;

async function artemis(version) {
  const broker = await sharedArtemis(version);
  const address = await newQueue(broker);
  const send = (first, last) => sendNumbers(broker, address, first, last);
  return { config: await configFor(broker, SETTINGS), address, options: {}, send };
}

async function rabbitMq() {
  const broker = await sharedRabbitMq();
  const production = await productionOn(broker);
  await production.declare('orders', 'topic', ['#']);
  const send = (first, last) => production.publish('orders', 'new', numbers(first, last));
  return { config: await rabbitConfigFor(broker, SETTINGS), address: '', options: production.source('orders'), send };
}

/** Resolves, once stopped, with how many were sent. */
function startTraffic(send) {
  let isOn = true;
  const sent = (async () => {
    let count = 0;
    for (; isOn && count < BATCH * MAX_BATCHES; count += BATCH) {
      await send(count + 1, count + BATCH);
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
    return count;
  })();
  const stop = () => {
    isOn = false;
    return sent;
  };
  onTestFinished(stop);
  return stop;
}

describe.each([
  ...ARTEMIS_VERSIONS.map((version) => ({ name: `Artemis ${version}`, prepare: () => artemis(version) })),
  { name: 'RabbitMQ', prepare: rabbitMq },
])('$name', ({ name: broker, prepare }) => {
  test('a tap outlives a frozen, a killed and a stopped writer, with no gap', async () => {
    const { config, address, options, send } = await prepare();
    const first = await spawnGateway(config);
    const name = await first.installTap(address, options);
    const second = await spawnGateway(config);
    const stopTraffic = startTraffic(send);

    async function expectTakeover(fault: string, successor, strike: () => unknown) {
      const watch = await successor.watch(name, { start: 'NOW' });
      await expect.poll(() => watch.texts().length).toBeGreaterThan(0);
      watch.close();
      const [before, logged, struckAt] = [await writerOf(successor, name), successor.log.length, Date.now()];
      await strike();
      const capturing = () => successor.log.slice(logged).find(({ msg }) => msg === 'capturing');
      await expect.poll(capturing, { timeout: 60_000 }).toBeDefined();
      console.info(`${broker}, ${fault}: capturing after ${Date.parse(capturing().time) - struckAt} ms`);
      expect(await gatewaysOf(successor)).toMatchObject([{ taps: 1 }]);
      expect(await writerOf(successor, name)).not.toBe(before);
    }

    const frozenId = await writerOf(first, name);
    await expectTakeover('frozen', second, first.freeze);
    first.thaw();
    await expectLoads(second, [0, 1]);
    expect((await gatewaysOf(first)).map(({ id }) => id)).not.toContain(frozenId);

    await expectTakeover('killed', first, () => second.signal('SIGKILL'));
    const third = await spawnGateway(config);
    await expectTakeover('stopped', third, () => first.signal('SIGTERM'));

    const sent = await stopTraffic();
    const watch = await third.watch(name);
    await third.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(watch.gaps()).toEqual([]);
    // RabbitMQ gives a copy no id, so one that was stored but not acknowledged comes again.
    const texts = broker === 'RabbitMQ' ? [...new Set(watch.texts())] : watch.texts();
    expect(texts).toEqual(numbers(1, sent));
  });
});
