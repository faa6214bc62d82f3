import { expect, test } from 'vitest';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { sharedArtemis } from '../support/servers.ts';
import { byHand, namesOf, newQueue, sendNumbers } from '../support/traffic.ts';

async function scrape(gateway) {
  const response = await fetch(new URL('/metrics', gateway.url));
  expect(response.headers.get('content-type')).toMatch(/^text\/plain/);
  const samples = (await response.text()).matchAll(/^(tapline_.*) (\S+)$/gm);
  return Object.fromEntries([...samples].map(([, series, value]) => [series, Number(value)]));
}

test('the metrics follow a tap from its first message to its deletion', async () => {
  const broker = await sharedArtemis('2.57.0');
  const gateway = await gatewayForTest(await configFor(broker));
  const address = await newQueue(broker);
  const name = await gateway.installTap(address);
  await sendNumbers(broker, address, 1, 3);
  const watch = await gateway.watch(name);
  await expect.poll(watch.texts).toHaveLength(3);
  await gateway.data(`mutation { installDurableSubscription(input: { tap: "${name}", name: "late" }) { __typename } }`);
  await sendNumbers(broker, address, 4, 10);
  await gateway.settledGaps(name);

  const tap = `broker="main",tap="${name}"`;
  await expect
    .poll(() => scrape(gateway))
    .toMatchObject({
      [`tapline_captured_messages_total{${tap}}`]: 10,
      [`tapline_stored_messages{${tap}}`]: 10,
      [`tapline_gaps_total{${tap}}`]: 0,
      [`tapline_durable_subscriptions{${tap}}`]: 1,
      [`tapline_largest_backlog_messages{${tap}}`]: 7,
      [`tapline_capture_up{${tap},node="primary"}`]: 1,
      [`tapline_capture_buffered_messages{${tap},node="primary"}`]: 0,
      [`tapline_capture_lag_seconds{${tap},node="primary"}`]: expect.toSatisfy((lag) => lag >= 0),
      'tapline_resources{broker="main",kind="TAP",state="READY"}': 1,
      'tapline_broker_node_up{broker="main",node="primary"}': 1,
      'tapline_reconcile_seconds_count{broker="main",outcome="converged"}': expect.toSatisfy((passes) => passes > 0),
      'tapline_broker_request_seconds_count{broker="main",node="primary",outcome="answered"}': expect.any(Number),
      tapline_store_size_bytes: expect.toSatisfy((bytes) => bytes > 8192),
      tapline_store_up: 1,
    });

  await byHand(broker).destroyDivert(namesOf(await gateway.tap(name)).diverts[0]);
  await expect.poll(async () => (await scrape(gateway))[`tapline_gaps_total{${tap}}`]).toBeGreaterThan(0);

  await gateway.removeTap(name, { deleteMessages: true });
  await expect.poll(async () => Object.keys(await scrape(gateway)).filter((each) => each.includes(name))).toEqual([]);
});
