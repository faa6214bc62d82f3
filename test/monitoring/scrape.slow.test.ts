import { expect, onTestFinished, test } from 'vitest';
import { read } from '../docs/blocks.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { READY, routingOf } from '../support/routing.ts';
import { sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';
import { fileWith } from '../views/support.ts';
import { PASSED, promtool, RULES, samplesOf, scrapeOf, testRules } from './support.ts';

const DASHBOARD = JSON.parse(read('monitoring/grafana.json'));
const TARGETS = DASHBOARD.panels.flatMap(({ targets }) => targets);

const metricsIn = (text: string) => new Set(text.match(/tapline_\w+/g));
const families = (text: string) =>
  new Set([...metricsIn(text)].map((each) => each.replace(/_(bucket|sum|count)$/, '')));

/** Those that a query groups, joins or selects by, and that a legend or summary shows. */
function labelsIn(text: string): string[] {
  const lists = text.matchAll(
    /\b(?:by|on|without|ignoring) \(([^)]*)\)|(\w+)=~?"|\{\{ ?(?:\$labels\.)?(\w+) ?\}\}|, (\w+)\)$/g,
  );
  return [...lists].flatMap((match) => match.slice(1).join('').split(', '));
}

/** A gateway with all that has a metric: a tap, a view, queues, a backup, drift and a repair. */
async function busyGateway() {
  const [broker, prefix] = [await sharedArtemis('2.57.0'), uniqueName('paged')];
  const [orders, dlq] = await Promise.all(['orders', 'dlq'].map((each) => newQueue(broker, `${prefix}.${each}`)));
  await sendAmqp(broker, orders, [{ body: 'one', creation_time: new Date() }]);
  const entry = brokerEntry(broker, {
    metrics: { queues: [orders], deadLetterQueues: [dlq] },
    backups: { every: '1d' },
  });
  const views = [{ name: 'orders', tap: 'orders', schema: await fileWith('type Order { id: ID }') }];
  const gateway = await gatewayForTest(
    await configFor(broker, { brokers: [entry], views, secretKey: 'ab'.repeat(32) }),
  );
  const tap = await gateway.installTap(orders);
  const api = routingOf(gateway);
  const diverts = ['REPORT', 'REPAIR'].map((onDrift) => ({ name: uniqueName('divert'), onDrift }));
  onTestFinished(() => Promise.all([gateway.removeTap(tap), ...diverts.map(({ name }) => api.removeDivert({ name }))]));
  for (const divert of diverts)
    expect(await api.installDivert({ ...divert, address: orders, forwardingAddress: dlq })).toMatchObject(READY);
  const drifted = async () => (await samplesOf(gateway)).find(({ series }) => /drifted.*DIVERT/.test(series)).value;
  expect(await drifted()).toBe(0);
  for (const { name } of diverts) await byHand(broker).destroyDivert(name);
  await expect.poll(drifted).toBe(1);
  return gateway;
}

test('a real scrape is well formed, and has all that the docs, the rules and the dashboard name', async () => {
  const gateway = await busyGateway();
  const exported = async () => families((await samplesOf(gateway)).map(({ name }) => name).join());
  await expect.poll(exported, { interval: 500 }).toEqual(families(read('docs/reference/metrics.md')));
  // Three of prom-client's own gauges are named like counters, and dashboards for Node rely on those names.
  const scrape = (await scrapeOf(gateway)).replace(/^.*nodejs_active_(handles|requests|resources)_total.*\n/gm, '');
  expect(await promtool(['check', 'metrics'], scrape)).toEqual({ status: 0, output: '' });

  const samples = await samplesOf(gateway);
  for (const text of [
    ...RULES.map(({ expr, annotations }) => `${expr} ${annotations.summary}`),
    ...TARGETS.map(({ expr, legendFormat }) => `${expr} ${legendFormat}`),
    ...DASHBOARD.templating.list.map(({ query }) => query),
  ]) {
    const used = samples.filter(({ name }) => metricsIn(text).has(name));
    expect(new Set(used.map(({ name }) => name)), text).toEqual(metricsIn(text));
    const labels = ['job', ...used.flatMap((each) => Object.keys(each.labels))];
    expect(labels, text).toEqual(expect.arrayContaining(labelsIn(text)));
  }

  // Prometheus's own engine, on that scrape repeated for half an hour.
  const series = samples.map(({ name, labels, value }) => {
    const pairs = Object.entries({ ...labels, job: 'tapline' }).filter(([, text]) => text);
    return {
      series: `${name}{${pairs.map(([key, text]) => `${key}=${JSON.stringify(text)}`)}}`,
      values: `${value}x30`,
    };
  });
  const filled = (expr) =>
    expr.replaceAll('$job', 'tapline').replaceAll('$broker', 'main').replaceAll('$__rate_interval', '5m');
  const queries = [
    ...TARGETS.map(({ expr }) => filled(expr)),
    ...['TaplineQueueHasNoConsumer', 'TaplineDrift'].map((name) => `ALERTS{alertname="${name}",alertstate="firing"}`),
  ];
  const checks = queries.map((expr) => ({
    expr: `group(${expr})`,
    eval_time: '30m',
    exp_samples: [{ labels: '{}', value: 1 }],
  }));
  expect(await testRules({ input_series: series, promql_expr_test: checks })).toEqual(PASSED);
});
