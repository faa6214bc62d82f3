import { randomBytes } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { openStore } from '../../src/store/store.ts';
import { Retention } from '../../src/stream/retention.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { silentLogger } from '../support/engines.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { storedTap, textMessage } from '../support/logs.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

const SEARCH = `query ($name: String!, $filter: MessageFilter) {
  tap(name: $name) { messages(first: 500, filter: $filter) { nodes { body { text } } } }
}`;

/** Two gateways migrate the store, capture, search, trim and hand a tap over. */
export async function expectGatewaysToWorkOn(url: string) {
  const broker = await sharedArtemis('2.40.0');
  const config = await configFor(broker, { store: { url } });
  const gateways = await Promise.all([gatewayForTest(config), gatewayForTest(config)]);
  const address = await newQueue(broker);
  const name = await gateways[0].installTap(address, { retention: { maxMessages: 400 } });
  const watches = await Promise.all(gateways.map((gateway) => gateway.watch(name)));
  const found = async (filter = null) =>
    (await gateways[1].data(SEARCH, { name, filter })).tap.messages.nodes.map(({ body }) => body.text);

  // Too large for one statement, so it goes by COPY.
  const large = randomBytes(60_000).toString('hex');
  await sendAmqp(broker, address, [{ body: large, durable: true, correlation_id: 'large' }]);
  await sendNumbers(broker, address, 1, 300);
  for (const watch of watches) await expect.poll(watch.texts).toEqual([large, ...numbers(1, 300)]);
  expect(await found({ correlationId: 'large' })).toEqual([large]);
  expect(await found({ bodyContains: '299' })).toEqual([large, '299']);

  await gateways[0].stop();
  await sendNumbers(broker, address, 301, 600);
  await expect.poll(watches[1].texts).toEqual([large, ...numbers(1, 600)]);
  await expect.poll(() => found()).toEqual(numbers(201, 600));
  expect(await watches[1].settledGaps()).toEqual([]);
  await Promise.all(watches.map((watch) => watch.close()));
  await gateways[1].stop();
}

export async function storeForTest(url: string) {
  const store = await openStore({ url }, silentLogger);
  onTestFinished(store.close);
  return store;
}

/** That takes a vacuum and a rewrite. */
export async function expectSpaceToGoBackOn(url: string) {
  const store = await storeForTest(url);
  const retention = new Retention(store);
  const [deleted, kept] = [await storedTap(store), await storedTap(store)];
  const noise = () => ({ ...textMessage(''), body: randomBytes(40_000) });
  await deleted.append(Array.from({ length: 400 }, noise));
  await kept.append([noise()]);
  await retention.runOnce(new Date());
  await store.resources.forget(deleted.tap);
  await retention.runOnce(new Date());
  expect((await store.figures()).sizeBytes).toBeLessThan(2e6);
  expect(await store.reader.after(kept.claim.log, 0, { entries: 10, bytes: 1e6 })).toHaveLength(1);
}
