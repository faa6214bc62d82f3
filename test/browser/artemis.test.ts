import { afterAll, beforeAll, expect, it } from 'vitest';
import { read } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { routingOf } from '../support/routing.ts';
import { type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, namesOf, newQueue, sendNumbers } from '../support/traffic.ts';
import { auditPage, button, chromiumForFile, MARKUP, pollNow, region, routeTo, tailOf, textOf } from './support.ts';

const open = chromiumForFile();
let broker: ArtemisEndpoints;
let gateway: TestGateway;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  gateway = await startTestGateway(await configFor(broker));
});
afterAll(() => gateway?.stop());

/** As `textOf`, without waiting for the page's next reading. */
const polled = (page, locator) =>
  expect.poll(async () => {
    await pollNow(page);
    return (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ');
  });
const openRouting = (name: string) => open(gateway, routeTo('routing', { broker: 'main', name }));

it('shows the health of a broker, and its queues deepest first', async () => {
  const prefix = uniqueName('depth');
  for (const [suffix, depth] of Object.entries({ a: 2, b: 10, c: 1 })) {
    await sendNumbers(broker, await newQueue(broker, `${prefix}.${suffix}`), 1, depth);
  }
  const page = await open(gateway);
  await textOf(region(page, 'main')).toMatch(/^main up Artemis 2\.57\.0 · node primary.* Queue Address Messages/);
  await region(page, 'main').getByRole('link', { name: 'main', exact: true }).click();
  const search = page.getByLabel('Search by name');
  await search.fill(prefix);
  await textOf(region(page, 'Queues').locator('td:is(:nth-child(1), :nth-child(3)):not(:empty)')).toBe(
    `${prefix}.b 10 ${prefix}.a 2 ${prefix}.c 1`,
  );
  await search.fill(`${prefix}.none`);
  await textOf(page.getByRole('main')).toMatch(/No queues match.*No addresses match/);
  await page.getByText('broker.xml for all diverts').click();
  await textOf(page.locator('.snippet')).toContain('urn:activemq:core');
});

it('shows a broker that cannot be read as unknown, and marks what it last read when the gateway goes', async () => {
  // The gateway of the other tests is no Jolokia, so nothing can be read from it.
  const nodes = [{ name: 'primary', management: gateway.url, amqp: broker.amqpUrl }];
  const blind = await gatewayForTest(await configFor(broker, { brokers: [brokerEntry(broker, { nodes })] }));
  const page = await open(blind, routeTo('routing', { broker: 'main', name: 'ORDERS' }));
  await textOf(page.getByRole('main')).toContain('Routing: unknown');
  await page.getByRole('navigation', { name: 'Brokers' }).getByRole('link').click();
  await textOf(page.getByRole('main')).toMatch(/Queues: unknown.*Addresses: unknown/);
  expect(await page.getByText(/No queues|No addresses/).count()).toBe(0);

  await blind.stop();
  await pollNow(page);
  await textOf(page.getByRole('main')).toMatch(/The gateway does not answer\. This is as it was at [-\d]+ \d\d:/);
  await textOf(page.getByRole('navigation', { name: 'Brokers' })).toMatch(/main unknown/);
});

it('draws the diverts, taps and queues of an address, marks ours, and gives their drift and XML', async () => {
  const [address, target, feeder] = [await newQueue(broker), await newQueue(broker), await newQueue(broker)];
  const [ours, theirs, inbound] = [`a-${address}`, `b-${address}`, `c-${address}`];
  const hand = byHand(broker);
  await hand.createDivert({ name: theirs, address, 'forwarding-address': target, 'filter-string': `x = '${MARKUP}'` });
  await hand.createDivert({ name: inbound, address: feeder, 'forwarding-address': address });
  const tap = await gateway.installTap(address);
  const divert = { name: ours, address, forwardingAddress: target, filter: 'total > 5', reason: 'audit' };
  const installed = await routingOf(gateway).installDivert({ ...divert, acceptHazards: ['TARGET_CAN_BLOCK'] });

  const page = await openRouting(address);
  await textOf(page.getByRole('list', { name: 'Goes to' })).toBe(
    [
      `DIVERT Tapline ${ours} copies total > 5 ADDRESS ${target}`,
      `DIVERT Adopt ${theirs} copies x = '${MARKUP}' ADDRESS ${target}`,
      `TAP Tapline ${tap} no filter`,
      `QUEUE ${address} 0 messages · 0 consumers`,
    ].join(' '),
  );
  await textOf(page.getByRole('list', { name: 'Comes from' })).toContain(`${inbound} from ${feeder}`);
  const card = region(page, `divert ${ours}`);
  await textOf(card).toContain(installed.resource.driftNotice.replaceAll('`', ''));
  await textOf(page.getByRole('main')).not.toMatch(/`|drift/i);
  await button(card, 'Copy broker.xml').click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain(`<divert name="${ours}">`);

  await hand.updateDivert({ name: ours, address, 'forwarding-address': target, 'filter-string': 'total > 9' });
  await polled(page, card).toContain(`filter of ${ours} is total > 9, and should be total > 5`);
  await button(card, 'Keep the change').click();
  await button(page.getByRole('dialog'), 'Adopt').click();
  await textOf(card).toMatch(/ready Edit .*total &gt; 9/);
  expect(await routingOf(gateway).owned(ours)).toMatchObject([{ generation: 2, reason: 'audit' }]);

  await button(page, `Adopt divert ${theirs}`).click();
  await button(page.getByRole('dialog'), 'Adopt').click();
  await textOf(page.getByRole('list', { name: 'Goes to' })).toContain(
    `DIVERT Tapline ${theirs} copies x = '${MARKUP}'`,
  );
  const queue = page.getByRole('list', { name: 'Goes to' }).getByRole('link', { name: address, exact: true });
  expect(await queue.getAttribute('href')).toBe(routeTo('queue', { broker: 'main', name: address }));
});

it('keeps our divert in sight when it is deleted by hand, and shows what a repair put back', async () => {
  const [address, target, name] = [await newQueue(broker), await newQueue(broker), uniqueName('divert')];
  const [hand, api] = [byHand(broker), routingOf(gateway)];
  const divert = { name, address, forwardingAddress: target, filter: `x = '${MARKUP}'` };
  await api.installDivert(divert);
  await hand.destroyDivert(name);
  await expect.poll(() => api.statusOf(name)).toMatchObject({ state: 'DEGRADED' });

  const page = await openRouting(target);
  await textOf(page.getByRole('list', { name: 'Comes from' })).toContain(`DIVERT Tapline degraded missing ${name}`);
  await page.getByRole('list', { name: 'Comes from' }).getByRole('link').click();
  const [paths, card] = [page.getByRole('list', { name: 'Goes to' }), region(page, `divert ${name}`)];
  await textOf(paths).toContain(`DIVERT Tapline degraded missing ${name} copies ${divert.filter} ADDRESS ${target}`);
  await textOf(card).toContain(`${name} is missing on node primary.`);
  await auditPage(page, 'routing-artemis');
  await button(card, 'Put back').click();
  await button(page.getByRole('dialog'), 'Put back').click();
  await textOf(paths).toContain(`DIVERT Tapline repaired ${name}`);

  await api.installDivert({ ...divert, onDrift: 'REPAIR' });
  await hand.destroyDivert(name);
  await expect.poll(() => api.statusOf(name)).toMatchObject({ state: 'READY', lastRepair: { drift: { length: 1 } } });
  await card.getByRole('link', { name }).click();
  await textOf(card).toMatch(
    new RegExp(`ready repaired .* Repaired at [-\\d :]+: ${name} was missing on node primary.*Version 2`),
  );
});

it('installs a tap once its hazard is accepted, removes it, resumes it and deletes it', async () => {
  const address = await newQueue(broker);
  const divert = { name: uniqueName('urgent'), address, 'forwarding-address': await newQueue(broker), exclusive: true };
  await byHand(broker).createDivert({ ...divert, 'filter-string': 'urgent = true' });
  const name = `${MARKUP} & ${uniqueName('tap')}`;
  const page = await openRouting(address);
  const [dialog, tail] = [page.getByRole('dialog'), tailOf(page)];

  await button(page, 'Install a tap').click();
  await dialog.getByLabel('Tap name').fill(name);
  await button(dialog, 'Run preflight').click();
  await textOf(dialog).toMatch(/harmful .* Accept PARTLY_DIVERTED.* 10 steps on the broker Create address setting/);
  expect(await button(dialog, 'Install').isDisabled()).toBe(true);
  expect(await gateway.tap(name)).toBeNull();
  await dialog.getByLabel('Accept PARTLY_DIVERTED').check();
  await button(dialog, 'Install').click();
  await tail.says('No messages to show. New ones appear here.');
  await textOf(page.getByRole('heading', { level: 1 })).toBe(name);
  await sendNumbers(broker, address, 1, 2);
  await tail.lines().toEqual(['1', '2']);

  const { queue } = namesOf(await gateway.tap(name));
  await button(page, 'Remove tap').click();
  await textOf(dialog).toContain(`Remove queue ${queue}`);
  await button(dialog, 'Remove').click();
  await textOf(dialog).toContain(`queue ${queue} on primary`);
  await expect.poll(() => read(broker, 'QueueNames')).not.toContain(queue);
  await button(dialog, 'Close').click();
  await tail.reaches('ended');

  await button(page, 'Install again').click();
  await dialog.getByLabel('Accept PARTLY_DIVERTED').check();
  await button(dialog, 'Install').click();
  await tail.reaches('live');
  await sendNumbers(broker, address, 3, 3);
  await tail.lines().toEqual(['1', '2', expect.stringMatching(/^Gap: an unknown number .* \(tap absent\)/), '3']);

  await button(page, 'Remove tap').click();
  await dialog.getByLabel('Also delete its stored messages').check();
  await button(dialog, 'Remove').click();
  await button(dialog, 'Close').click();
  await textOf(page.getByRole('main')).toBe(`There is no tap "${name}".`);
});

it('installs nothing that is blocked, was edited since its preflight, or would replace a tap', async () => {
  const address = await newQueue(broker);
  const taken = await gateway.installTap(address);
  const page = await open(gateway);
  const dialog = page.getByRole('dialog');
  await button(page, 'New tap').click();
  await dialog.getByLabel('Tap name').fill(uniqueName('tap'));
  await dialog.getByLabel('Address').fill('orders.#');
  await button(dialog, 'Run preflight').click();
  await textOf(region(page, 'Preflight')).toMatch(/^blocking /);
  expect(await button(dialog, 'Install').isDisabled()).toBe(true);

  await dialog.getByLabel('Address').fill(address);
  await region(page, 'Preflight').waitFor({ state: 'detached' });
  await dialog.getByLabel('Tap name').fill(taken);
  await button(dialog, 'Run preflight').click();
  await textOf(dialog.getByRole('alert')).toContain(`There is a tap "${taken}" already.`);
  expect(await button(dialog, 'Install').isDisabled()).toBe(true);
  await page.keyboard.press('Escape');
  await dialog.waitFor({ state: 'detached' });
  expect(await page.locator(':focus').innerText()).toBe('New tap');
});
