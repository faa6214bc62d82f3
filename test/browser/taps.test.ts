import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { brokerEntry, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { subscribeWs } from '../support/graphql.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';
import { auditPage, button, chromiumForFile, MARKUP, pollNow, region, routeTo, textOf } from './support.ts';

const PROTO = 'syntax = "proto3"; message Order { string id = 1; string card = 2; }';
const field = (number: number, text: string) => Buffer.from([number * 8 + 2, text.length, ...Buffer.from(text)]);

const open = chromiumForFile();
let artemis: ArtemisEndpoints;
let rabbit: RabbitMqEndpoints;
let config: Awaited<ReturnType<typeof configFor>>;
let gateway: TestGateway;
beforeAll(async () => {
  [artemis, rabbit] = await Promise.all([sharedArtemis('2.57.0'), sharedRabbitMq()]);
  const brokers = [brokerEntry(artemis), rabbitEntry(rabbit, { name: 'rabbit' })];
  config = await configFor(artemis, { brokers, reconcileInterval: '2s' });
  gateway = await startTestGateway(config);
});
afterAll(() => gateway?.stop());

async function recordOf(name: string) {
  const query = 'query ($name: String!) { tap(name: $name) { set installInput storage { messages } } }';
  return (await gateway.data(query, { name })).tap;
}
const stored = (name: string) => expect.poll(async () => Number((await recordOf(name)).storage.messages));

it('installs over an outage, previews and saves settings over a concurrent change, and resumes with all of them', async () => {
  const { vhost, channel, declare } = await productionOn(rabbit);
  await declare('orders', 'topic', ['eu.#']);
  const name = `${MARKUP} ${uniqueName('tap')}`;
  const page = await open(gateway, routeTo('audit', {}));
  const [dialog, preview] = [page.getByRole('dialog'), region(page, 'Preview')];
  const goDown = () => page.route('**/graphql', (route) => route.abort());

  await button(page, 'New tap').waitFor();
  await goDown();
  await button(page, 'New tap').click();
  await textOf(dialog).toContain('Brokers: unknown The gateway does not answer. Cancel Try again');
  await page.unroute('**/graphql');
  await button(dialog, 'Try again').click();
  await dialog.getByLabel('Tap name').fill(` ${name} `);
  await dialog.getByRole('combobox', { name: 'Broker' }).selectOption('rabbit');
  await dialog.getByLabel('Exchange').fill('orders ');
  await dialog.getByLabel('Vhost').fill(vhost);
  await dialog.getByLabel('Binding keys').fill('eu.#, ');
  await dialog.getByText('Mask sensitive data').click();
  await dialog.getByLabel('Headers to mask').fill('pin,');
  await goDown();
  await button(dialog, 'Run preflight').click();
  await textOf(dialog).toContain('The preflight could not run.');
  await page.unroute('**/graphql');
  await pollNow(page);
  await textOf(dialog).toContain('steps on the broker');
  await auditPage(page, 'tap-install');
  await button(dialog, 'Install').click();
  await page.getByRole('navigation', { name: 'Tap', exact: true }).getByRole('link', { name: 'Settings' }).click();
  const { installInput: first } = await recordOf(name);
  const source = { rabbitmq: { vhost, exchange: 'orders', bindingKeys: ['eu.#'] } };
  expect(first).toMatchObject({ source, name, mask: { headers: ['pin'] } });

  const body = gzipSync(Buffer.concat([field(1, MARKUP), field(2, '4111')]));
  channel.publish('orders', 'eu.paris', body, { headers: { pin: '1234' } });
  await stored(name).toBe(1);
  await pollNow(page);
  await textOf(preview).toMatch(/does not declare what it is.* pin: \*\*\*/);
  await page.getByRole('combobox', { name: 'Compression' }).selectOption('gzip');
  await page.getByRole('combobox', { name: 'Format' }).selectOption('PROTO');
  await page.getByRole('textbox', { name: 'Schema' }).fill('message {');
  await textOf(preview).toContain('decode.protobuf.proto cannot be read at line 1');
  await page.getByRole('textbox', { name: 'Schema' }).fill(PROTO);
  await textOf(preview).toContain('"card": "4111"');
  await page.getByLabel('Body paths to mask').fill('card\ncrad');
  await page.getByLabel('Body paths that are ids').fill('id');
  await textOf(preview).toMatch(/nothing here for the path crad.*"card": "\*\*\*".* Ids found <img/);
  await page.getByLabel('Age to keep').fill('1M');
  await textOf(page.getByRole('alert')).toContain('Age to keep must be written like');
  await page.getByLabel('Age to keep').fill('48h');
  await auditPage(page, 'tap-settings');

  await gateway.installTap('', { ...first, buffer: { maxMessages: 777 } });
  await button(page, 'Review changes').click();
  await textOf(dialog).toContain('This tap has changed since you opened it.');
  expect(await dialog.innerText()).not.toContain('ifGeneration');
  await button(dialog, 'Plan again').click();
  await textOf(dialog).toMatch(/Age to keep 7 days 2 days A lower retention deletes .* on the broker/);
  await auditPage(page, 'tap-settings-review');
  // The change is made, and its answer is lost.
  await page.route('**/graphql', (route) => {
    if (!route.request().postData().includes('mutation InstallTap')) return route.continue();
    return route.fetch().then(() => route.abort());
  });
  await button(dialog, 'Save').click();
  await textOf(page.getByRole('form', { name: 'Settings' }).getByRole('status')).toBe('Saved.');
  await page.unroute('**/graphql');
  const { installInput: saved } = await recordOf(name);
  expect(saved).toEqual({
    ...first,
    mask: { headers: ['pin'], jsonPaths: ['card', 'crad'], dropBodies: false },
    decode: { compression: 'GZIP', protobuf: { proto: PROTO } },
    ids: { headers: [], jsonPaths: ['id'] },
    buffer: { maxMessages: 777 },
    retention: { maxAge: 'P2D' },
  });

  await channel.assertQueue('again');
  await page.getByRole('link', { name: 'Replay', exact: true }).click();
  await page.getByLabel('Exchange').fill('amq.default');
  await page.getByLabel('Routing key').fill('again');
  await page.getByLabel('Filter').fill('region = EU');
  channel.publish('orders', 'eu.rome', Buffer.alloc(0), { headers: { region: 'EU' } });
  await stored(name).toBe(2);
  await button(page, 'Run preflight').click();
  await textOf(dialog).toContain('Sends 1 message');
  await textOf(dialog).toMatch(new RegExp(`default exchange on rabbit Node \\S+ Vhost ${vhost} Routing key again`));
  await button(dialog, 'Replay').click();
  await textOf(region(page, 'Replays')).toContain('succeeded 1 of 1');
  expect((await channel.get('again')).properties.headers.region).toBe('EU');

  // A tap takes its set only when it is new or stopped.
  await gateway.removeTap(name);
  await gateway.installTap('', { ...saved, set: 'shop', reason: 'why' });
  await button(page, 'Remove tap').click();
  await textOf(dialog).toContain('steps on the broker');
  await gateway.installTap('', { ...saved, reason: 'why', buffer: { maxMessages: 888 } });
  const before = await recordOf(name);
  await button(dialog, 'Remove').click();
  await button(dialog, 'Plan again').click();
  await dialog.getByRole('alert').waitFor({ state: 'detached' });
  await button(dialog, 'Remove').click();
  await button(dialog, 'Close').click();
  await expect.poll(() => gateway.stateOf(name)).toBe('STOPPED');

  await button(page, 'New tap').click();
  await dialog.getByLabel('Tap name').fill(name);
  await dialog.getByLabel('Address').fill('any');
  await button(dialog, 'Run preflight').click();
  await textOf(dialog.getByRole('alert')).toContain('It is on orders of rabbit, and is stopped.');
  await button(dialog, 'Install it again').click();
  await button(dialog, 'Install').click();
  await dialog.waitFor({ state: 'detached' });
  expect([await gateway.stateOf(name), await recordOf(name)]).toEqual(['READY', { ...before, set: 'shop' }]);
  await gateway.removeTap(name, { deleteMessages: true });
});

it("shows a subscription's lag, seeks and removes it, and replays a filter with a cancel halfway", async () => {
  const [address, other] = await Promise.all([newQueue(artemis), newQueue(artemis)]);
  const [tap, copies] = [await gateway.installTap(address), await gateway.installTap(other)];
  const durable = `tap: "${tap}", name: ${JSON.stringify(MARKUP)}`;
  await gateway.data(`mutation { installDurableSubscription(input: { ${durable} }) { __typename } }`);
  await sendNumbers(artemis, address, 1, 12);
  await stored(tap).toBe(12);

  const page = await open(gateway, routeTo('subscriptions', { name: tap }));
  const [dialog, row] = [page.getByRole('dialog'), region(page, 'Durable subscriptions').locator('tbody')];
  await textOf(row).toMatch(/^<img .* not attached 12 \d+ s 0 /);
  await auditPage(page, 'subscriptions');
  await button(page, `Seek ${MARKUP}`).click();
  await dialog.getByLabel('Go on from').selectOption('NOW');
  await textOf(dialog).toContain('never get the backlog of 12 messages');
  await auditPage(page, 'subscription-seek');
  await button(dialog, 'Seek').click();
  await textOf(row).toContain('not attached 0 none 0');

  const reader = subscribeWs(gateway.url, `subscription { durableMessages(${durable}) { cursor } }`);
  await expect.poll(() => reader.results).toHaveLength(1);
  await button(page, `Remove ${MARKUP}`).click();
  await pollNow(page);
  await dialog.getByLabel('Also end the reader').check();
  await auditPage(page, 'subscription-remove');
  await button(dialog, 'Remove').click();
  await textOf(region(page, 'Durable subscriptions')).toContain('None.');
  await expect.poll(() => reader.isDone).toBe(true);

  await page.getByRole('link', { name: 'Replay', exact: true }).click();
  await page.getByLabel('Filter').fill('1 ');
  await page.getByLabel('Captured from').fill('2020-01-01T10:00');
  await page.getByLabel('Address', { exact: true }).fill(other);
  await page.getByLabel('Messages a second').fill('0.1');
  await page.waitForURL(/perSecond=0.1/);
  await page.reload();
  await button(page, 'Run preflight').click();
  await textOf(dialog).toContain(`Sends 4 messages To ${other} on main`);
  await sendNumbers(artemis, address, 13, 13);
  await stored(tap).toBe(13);
  await auditPage(page, 'replay-plan');
  await button(dialog, 'Replay').click();
  const replays = region(page, 'Replays').locator('tbody tr');
  await textOf(replays).toMatch(/running [12] of 4/);
  await button(page, 'Cancel replay').click();
  await textOf(replays).toMatch(/cancelled [12] of 4/);
  await auditPage(page, 'replay');

  await button(page, 'Send the rest').click();
  await dialog.getByLabel('Messages a second').fill('0,5');
  await textOf(dialog).toContain('Write the rate like');
  expect(await button(dialog, 'Replay').isDisabled()).toBe(true);
  await dialog.getByLabel('Messages a second').fill('1,000');
  await textOf(dialog).toMatch(/Sends [23] messages .* Node primary Rate 1,000 a second/);
  await button(dialog, 'Replay').click();
  await textOf(replays.first()).toMatch(/succeeded (\d) of \1/);
  expect(await button(page, 'Send the rest').count()).toBe(0);
  const arrived = await gateway.watch(copies);
  await expect.poll(arrived.texts).toEqual(['1', '10', '11', '12']);
  await arrived.close();
  for (const name of [tap, copies]) await gateway.removeTap(name, { deleteMessages: true });
});

it('shows each role its part of a tap, and removes one whose broker has left the configuration', async () => {
  const name = await gateway.installTap(await newQueue(artemis));
  const tokens = ['viewer', 'reader', 'operator'].map((role) => ({ name: role, token: `${role}-secret`, role }));
  const without = await gatewayForTest({ ...config, brokers: [], auth: { tokens } });
  async function openAs(role: string) {
    const page = await open(without, routeTo('tap-settings', { name }));
    await page.getByLabel('Access token').fill(`${role}-secret`);
    await button(page, 'Sign in').click();
    return page;
  }
  for (const [role, subscriptions] of [
    ['viewer', 'Subscriptions need the role reader.'],
    ['reader', 'Your durable subscriptions None.'],
  ]) {
    const page = await openAs(role);
    const main = page.getByRole('main');
    expect(await page.getByLabel('Age to keep').inputValue()).toBe('7 d');
    expect(await main.locator(':is(button, input, textarea, select):enabled').count()).toBe(0);
    await page.getByRole('link', { name: 'Replay', exact: true }).click();
    await textOf(main).toContain('Replays need the role operator.');
    await page.getByRole('link', { name: 'Subscriptions', exact: true }).click();
    await textOf(main).toContain(subscriptions);
  }

  const page = await openAs('operator');
  const dialog = page.getByRole('dialog');
  await button(page, 'Remove tap').click();
  await dialog.getByLabel('Also delete its stored messages').press('Space');
  await textOf(dialog).toContain('No broker is named "main"');
  expect(await dialog.locator(':focus').isChecked()).toBe(true);
  await button(dialog, 'Remove').click();
  await button(dialog, 'Close').click();
  // The gateway that still has the broker cleans it.
  await expect.poll(() => recordOf(name)).toBeNull();
});
