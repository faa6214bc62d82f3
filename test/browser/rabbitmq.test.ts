import { afterAll, beforeAll, expect, it } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { productionOn, queuesOf } from '../rabbitmq/tap-support.ts';
import { startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { routingOf } from '../support/routing.ts';
import { sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { auditPage, button, chromiumForFile, MARKUP, region, routeTo, tailOf, textOf } from './support.ts';

const open = chromiumForFile();
let broker: RabbitMqEndpoints;
let gateway: TestGateway;
beforeAll(async () => {
  broker = await sharedRabbitMq();
  gateway = await startTestGateway(await rabbitConfigFor(broker));
});
afterAll(() => gateway?.stop());

it('lists queues deepest first, and draws an exchange with its bindings, ours marked', async () => {
  const { vhost, hand, channel, declare, publish } = await productionOn(broker);
  const name = uniqueName('orders');
  const [queue, onward] = [`${name}${MARKUP}`, `${name}.onward`];
  await declare(name, 'topic', ['eu.#'], { alternateExchange: 'amq.fanout' });
  await channel.assertQueue(queue);
  await channel.bindQueue(queue, name, 'us.#');
  await channel.assertExchange(onward, 'fanout');
  await publish(name, 'eu.paris', ['1']);
  await publish(name, 'us.boston', ['2', '3']);
  await routingOf(gateway).installExchangeBinding({ vhost, source: name, destination: onward, routingKey: 'eu.#' });

  const page = await open(gateway, routeTo('broker', { name: 'main' }));
  await page.getByLabel('Search by name').fill(name);
  await textOf(region(page, 'Queues').locator('tbody')).toBe(`${queue} ${vhost} 2 0 0 ${name} ${vhost} 1 0 0`);
  await region(page, 'Exchanges').getByTitle(name, { exact: true }).click();

  const paths = page.getByRole('list', { name: 'Goes to' });
  await textOf(paths).toContain(`BINDING Tapline eu.# EXCHANGE ${onward}`);
  await textOf(paths).toContain(`BINDING us.# QUEUE ${queue} 2 messages`);
  await textOf(paths).toContain('ALTERNATE EXCHANGE amq.fanout');
  const { bindings } = await hand.get(['definitions']);
  expect(bindings).toContainEqual(JSON.parse(await page.locator('.snippet pre').innerText()));
  await paths.getByRole('link', { name: onward }).click();
  await textOf(page.getByRole('list', { name: 'Comes from' })).toBe(`EXCHANGE Tapline ${name} bound by eu.#`);
});

it('binds a queue from the picture, and keeps that binding in sight when it is deleted by hand', async () => {
  const { vhost, hand, channel, declare } = await productionOn(broker);
  const [name, queue] = [uniqueName('orders'), `billing${MARKUP}`];
  await declare(name, 'topic', ['eu.#']);
  await channel.assertQueue(queue);
  const page = await open(gateway, routeTo('routing', { broker: 'main', vhost, name }));
  const [dialog, paths] = [page.getByRole('dialog'), page.getByRole('list', { name: 'Goes to' })];
  await button(page, 'New binding').click();
  await dialog.getByLabel('Destination').fill(queue);
  await dialog.getByLabel('Routing key').fill('us.#');
  await button(dialog, 'Run preflight').click();
  await button(dialog, 'Install').click();
  await textOf(paths).toContain(`BINDING Tapline us.# QUEUE ${queue}`);
  const link = paths.getByRole('link', { name: queue });
  expect(await link.getAttribute('href')).toBe(routeTo('queue', { broker: 'main', vhost, name: queue }));

  await channel.unbindQueue(queue, name, 'us.#');
  const [record] = (await routingOf(gateway).owned()).filter((each) => each.name.includes(name));
  await expect.poll(() => routingOf(gateway).statusOf(record.name)).toMatchObject({ state: 'DEGRADED' });
  await page.reload();
  await textOf(paths).toContain(`BINDING Tapline degraded missing us.# QUEUE ${queue}`);
  await auditPage(page, 'routing-rabbitmq');

  await channel.deleteExchange(name);
  await page.reload();
  await textOf(region(page, 'Routing')).toMatch(/^EXCHANGE missing .* BINDING Tapline \w+ missing us\.#/);
  await channel.assertExchange(name, 'topic');
  await button(page, 'Put back').click();
  await button(dialog, 'Put back').click();
  await textOf(paths).toContain(`BINDING Tapline repaired us.# QUEUE ${queue}`);
  expect(await hand.get(['bindings', vhost, 'e', name, 'q', queue])).toMatchObject([{ routing_key: 'us.#' }]);
});

it('installs a tap on an exchange, tails it with its routing keys, and removes it', async () => {
  const { vhost, hand, declare, publish } = await productionOn(broker);
  const name = uniqueName('orders');
  await declare(name, 'topic', ['eu.#']);
  const page = await open(gateway, routeTo('routing', { broker: 'main', vhost, name }));
  const [dialog, tail] = [page.getByRole('dialog'), tailOf(page)];
  await button(page, 'Install a tap').click();
  await dialog.getByLabel('Binding keys').fill('eu.#, us.#');
  await button(dialog, 'Run preflight').click();
  await dialog.getByLabel('Accept UNROUTED_KEYS').check();
  await button(dialog, 'Install').click();
  await tail.reaches('live');

  await publish(name, 'us.boston', ['{"id":1}'], { headers: { region: 'US' } });
  await textOf(tail.rows).toContain('us.boston {"id":1}');
  await tail.rows.filter({ hasText: 'us.boston' }).click();
  await textOf(tail.message).toMatch(/\{ "id": 1 \} Headers region US string .* Routing key us\.boston/);

  await page.getByRole('main').getByRole('link', { name }).click();
  await textOf(page.getByRole('list', { name: 'Goes to' })).toContain(`TAP Tapline ${name} eu.#, us.#`);
  expect(await page.getByRole('list', { name: 'Goes to' }).getByRole('listitem').count()).toBe(2);
  await page.goBack();
  const [buffer] = queuesOf(await gateway.tap(name));
  await button(page, 'Remove tap').click();
  await button(dialog, 'Remove').click();
  await textOf(dialog).toContain(`queue ${buffer} on`);
  await expect.poll(() => hand.get(['queues', vhost, buffer])).toBeNull();
});
