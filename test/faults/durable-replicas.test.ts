import { expect, onTestFinished, test } from 'vitest';
import { CONTRACT } from '../support/contract.ts';
import { configFor, spawnGateway } from '../support/gateway.ts';
import { subscribeWs } from '../support/graphql.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

const VIEW = `query ($tap: String!, $name: String!) {
  durableSubscription(tap: $tap, name: $name) { attached throttled unacknowledged }
}`;
const INSTALL = `mutation ($input: InstallDurableSubscriptionInput!) {
  installDurableSubscription(input: $input) { __typename }
}`;

test('a durable reader moves from a frozen gateway to another, and is let go when that is killed', async () => {
  const broker = await sharedArtemis('2.57.0');
  const config = await configFor(broker, { leaseTime: '3s' });
  const [a, b] = [await spawnGateway(config), await spawnGateway(config)];
  const address = await newQueue(broker);
  const which = { tap: await a.installTap(address), name: 'feed' };
  const viewOn = (gateway) => async () => (await gateway.data(VIEW, which)).durableSubscription;
  function attach(gateway) {
    const stream = subscribeWs(gateway.url, CONTRACT.Durable, which);
    onTestFinished(stream.close);
    const messages = () => stream.results.flatMap(({ data }) => data.durableMessages.messages);
    return { stream, messages, texts: () => messages().map(({ body }) => body.text) };
  }
  const acknowledgeOn = (gateway, { cursor }) =>
    gateway.data(CONTRACT.Acknowledge, { input: { ...which, through: cursor } });

  await b.data(INSTALL, { input: { ...which, start: 'OLDEST', maxUnacknowledged: 4 } });
  await sendNumbers(broker, address, 1, 12);
  const older = attach(a);
  await expect.poll(older.texts).toEqual(numbers(1, 4));
  expect(await viewOn(b)()).toEqual({ attached: true, throttled: true, unacknowledged: 4 });
  await acknowledgeOn(b, older.messages()[3]);
  await expect.poll(older.texts).toEqual(numbers(1, 8));

  void a.signal('SIGSTOP');
  await expect.poll(viewOn(b)).toMatchObject({ attached: false });
  const newer = attach(b);
  await expect.poll(newer.texts).toEqual(numbers(5, 8));
  await acknowledgeOn(b, newer.messages()[3]);
  await expect.poll(newer.texts).toEqual(numbers(5, 12));

  void a.signal('SIGCONT');
  await expect.poll(() => older.stream.errors).toMatchObject([{ extensions: { code: 'SUPERSEDED' } }]);
  expect(older.texts()).toEqual(numbers(1, 8));
  await expect.poll(viewOn(a)).toMatchObject({ attached: true, unacknowledged: 4 });

  await b.signal('SIGKILL');
  await expect.poll(viewOn(a)).toMatchObject({ attached: false });
  await expect.poll(attach(a).texts).toEqual(numbers(9, 12));
  await a.removeTap(which.tap);
});
