import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { exec, read } from '../support/clients/management.ts';
import { brokerEntry, clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { READY, routingOf } from '../support/routing.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';
import { auditPage, button, chromiumForFile, MARKUP, region, routeTo, textOf } from './support.ts';

const S = 'java.lang.String';
const ADD_HEADERS = 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer';
const tokenOf = (role) => `${role}-0123456789abcdef0123456789abcdef`;

const open = chromiumForFile();
let artemis: ArtemisEndpoints;
let gateway: TestGateway;
let api: ReturnType<typeof routingOf>;
beforeAll(async () => {
  artemis = await sharedArtemis('2.57.0');
  const tokens = ['admin', 'viewer'].map((role) => ({ name: role, role, token: tokenOf(role) }));
  const brokers = [
    brokerEntry(artemis, { bridgePasswords: ['BRIDGE_PASSWORD'] }),
    rabbitEntry(await sharedRabbitMq(), { name: 'rabbit' }),
  ];
  gateway = await startTestGateway(await configFor(artemis, { brokers, auth: { tokens } }));
  api = routingOf(clientOf(gateway.url, tokenOf('admin')));
});
afterAll(() => gateway?.stop());

const openAs = (role: string, view: string, params: Record<string, string>) =>
  open(gateway, routeTo(view, params), (page) =>
    page.setExtraHTTPHeaders({ authorization: `Bearer ${tokenOf(role)}` }),
  );

async function inputOf(kind: string, name: string) {
  const query =
    'query ($kind: ResourceKind, $name: String) { ownedResources(kind: $kind, name: $name) { nodes { installInput } } }';
  return (await clientOf(gateway.url, tokenOf('admin')).data(query, { kind, name })).ownedResources.nodes[0]
    ?.installInput;
}

async function fill(scope: Locator, values: Record<string, string>) {
  for (const [label, text] of Object.entries(values)) await scope.getByLabel(label, { exact: true }).fill(text);
}

/** Accepts every hazard of the plan, and goes ahead. */
async function confirm(page: Page, verb: string) {
  const plan = region(page, 'Preflight');
  await plan
    .getByText(/on the broker/)
    .first()
    .waitFor();
  for (const hazard of await plan.getByRole('checkbox').all()) await hazard.check();
  await button(plan, verb).click();
  await plan.waitFor({ state: 'detached' });
}

async function save(page: Page, verb: string) {
  await button(page, 'Run preflight').click();
  await confirm(page, verb);
}

/** From the list, and back to it. */
async function create(page: Page, noun: string, values: Record<string, string>, more = async (_dialog: Locator) => {}) {
  const dialog = page.getByRole('dialog');
  await button(page, `New ${noun}`).click();
  await fill(dialog, values);
  await more(dialog);
  await save(page, 'Install');
  if (noun.endsWith('setting')) await button(dialog, 'Close').click();
  await textOf(page.getByRole('main')).toMatch(new RegExp(`Tapline's ${noun} .* ready`));
  await page.goBack();
}

it('installs each kind on Artemis from its form, and removes or releases it through the plan', async () => {
  const [name, connector, hand] = [uniqueName('shop'), uniqueName('self'), byHand(artemis)];
  const [queue, target] = [`${name}.${MARKUP}`, await newQueue(artemis)];
  await exec(artemis, `addConnector(${S},${S})`, connector, artemis.amqpUrl.replace('amqp', 'tcp'));
  onTestFinished(() => exec(artemis, `removeConnector(${S})`, connector));
  const page = await openAs('admin', 'resources', { name: 'main', search: name.toUpperCase() });
  const [dialog, list] = [page.getByRole('dialog'), region(page, 'Owned by Tapline')];
  await textOf(list).toContain('Nothing matches.');

  await create(page, 'address', { Name: ` ${name} ` }, () => dialog.getByLabel('anycast').check());
  await create(page, 'queue', { Name: queue, Address: name }, async () => {
    await dialog.getByText('More', { exact: true }).click();
    await fill(dialog, { 'Max consumers': '1,000' });
    await button(dialog, 'Run preflight').click();
    await textOf(dialog.getByRole('alert')).toContain('Max consumers must be a whole number');
    await fill(dialog, { 'Max consumers': '7' });
  });
  await create(page, 'divert', { Name: `${name}-copy`, Address: name, 'Forwarding address': target });
  await create(page, 'address setting', { Match: name }, async () => {
    await dialog.getByLabel('Key to add').selectOption('maxDeliveryAttempts');
    await button(dialog, 'Add key').click();
    await fill(dialog, { maxDeliveryAttempts: '3' });
  });
  await create(page, 'security setting', { Match: `${name}.guarded`, Role: 'clerks' }, async () => {
    await dialog.getByLabel('send', { exact: true }).check();
    await auditPage(page, 'resource-new');
  });
  const bridge = { Name: `${name}-bridge`, Queue: await newQueue(artemis), 'static connector 1': connector };
  // A refused login would stop every bridge of the shared broker.
  vi.stubEnv('BRIDGE_PASSWORD', artemis.users.admin.password);
  await create(page, 'bridge', { ...bridge, User: artemis.users.admin.username, 'Password env': 'BRIDGE_PASSWORD' });
  expect(await inputOf('ARTEMIS_QUEUE', queue)).toMatchObject({ address: name, maxConsumers: 7 });
  expect(await inputOf('SECURITY_SETTING', `${name}.guarded`)).toMatchObject({
    grants: [{ role: 'clerks', permissions: ['SEND'] }],
  });
  expect(await hand.settings(name)).toMatchObject({ maxDeliveryAttempts: 3 });
  await textOf(list).toContain('6 of 6');
  await auditPage(page, 'resources');

  await sendNumbers(artemis, name, 1, 2);
  for (const noun of ['bridge', 'security setting', 'address setting', 'divert', 'queue']) {
    await list
      .getByRole('row')
      .filter({ has: page.getByRole('cell', { name: noun, exact: true }) })
      .getByRole('link')
      .click();
    await button(page, 'Remove').click();
    if (noun === 'queue') {
      await textOf(dialog).toMatch(/2 messages.*Accept MESSAGES_LOST/);
      expect(await button(dialog, 'Remove').isDisabled()).toBe(true);
      await auditPage(page, 'resource-remove');
    }
    await confirm(page, 'Remove');
    await button(dialog, 'Close').click();
    await textOf(page.getByRole('main')).toContain(`Tapline owns no ${noun}`);
    await page.goBack();
  }
  await list.getByRole('link', { name, exact: true }).click();
  await button(page, 'Release').click();
  await confirm(page, 'Release');
  expect(await inputOf('ADDRESS', name)).toBeUndefined();
  expect(await read(artemis, 'AddressNames')).toContain(name);
  expect(await read(artemis, 'QueueNames')).not.toContain(queue);
});

it('loses nothing in an edit, also when somebody else edits at the same time', async () => {
  const [address, name] = [await newQueue(artemis), uniqueName('divert')];
  const kept = { onDrift: 'REPAIR', reason: MARKUP, set: 'shop' };
  const values = { pageLimitMessages: '9007199254740993', deadLetterQueuePrefix: '', maxDeliveryAttempts: 3 };
  const transformer = { className: ADD_HEADERS, properties: [{ name: 'key', value: 'hush' }] };
  const divert = { name, address, forwardingAddress: await newQueue(artemis), filter: 'a = 1\nOR b = 2', transformer };
  expect(await api.installDivert({ ...divert, ...kept })).toMatchObject(READY);
  onTestFinished(() => api.removeDivert({ name }));
  expect(await api.installAddressSetting({ match: address, values, ...kept })).toMatchObject(READY);
  const [divertBefore, settingBefore] = [await inputOf('DIVERT', name), await inputOf('ADDRESS_SETTING', address)];

  const page = await openAs('admin', 'resources', { name: 'main', kind: 'DIVERT', resource: name });
  const dialog = page.getByRole('dialog');
  await textOf(region(page, `divert ${name}`)).toContain('It belongs to the set shop.');
  await auditPage(page, 'resource');
  await button(page, 'Edit').click();
  await dialog.getByLabel('Routing type').selectOption('pass');
  await auditPage(page, 'resource-edit');
  await save(page, 'Save');
  expect(await inputOf('DIVERT', name)).toMatchObject({ ...divertBefore, routingType: 'PASS' });
  await button(page, 'Edit').click();
  await fill(dialog, { Reason: '' });
  await save(page, 'Save');
  expect(await inputOf('DIVERT', name)).not.toHaveProperty('reason');

  await page.evaluate(
    (hash) => location.assign(hash),
    routeTo('resources', { name: 'main', kind: 'ADDRESS_SETTING', resource: address }),
  );
  await button(region(page, `address setting ${address}`), 'Edit').click();
  await fill(dialog, { maxDeliveryAttempts: '4' });
  await button(dialog, 'Run preflight').click();
  await textOf(dialog).toContain('1 step on the broker');
  const theirs = { ...values, redeliveryDelay: '500', maxDeliveryAttempts: 5 };
  await api.installAddressSetting({ match: address, values: theirs, ...kept });
  await button(dialog, 'Save').click();
  await textOf(dialog.getByRole('alert')).toBe(
    'Somebody else has changed this address setting since you opened it. Nothing of yours was saved. Load it, and keep my changes',
  );
  await button(dialog, 'Load it, and keep my changes').click();
  await textOf(dialog).toContain('on top. You both changed values.maxDeliveryAttempts, where yours replaces theirs.');
  await auditPage(page, 'resource-edit-setting');
  await save(page, 'Save');
  await textOf(dialog).toContain('maxDeliveryAttempts from 5 to 4');
  expect(await inputOf('ADDRESS_SETTING', address)).toEqual({
    ...settingBefore,
    values: { ...theirs, maxDeliveryAttempts: 4 },
  });
  await button(dialog, 'Close').click();

  await button(page, 'Release').click();
  await dialog.getByLabel('The broker.xml').setInputFiles(fileOf('broker.xml', '\ufeff<address-settings/>'));
  await textOf(dialog).toContain('The file does not hold this address setting');
  await auditPage(page, 'resource-release');
  await button(dialog, 'Cancel').click();
  await page.getByRole('link', { name: 'Back to the list' }).click();
  await button(page, 'New address setting').click();
  await fill(dialog, { Match: address });
  await dialog.getByLabel('Key to add').selectOption('deadLetterQueuePrefix');
  await button(dialog, 'Add key').click();
  await button(dialog, 'Run preflight').click();
  await textOf(dialog.getByRole('alert')).toContain('Tapline owns this address setting already.');

  // The broker's own value, so that it stays without the runtime entry, as if the file had been loaded.
  const match = uniqueName('filed');
  await api.installAddressSetting({ match, values: { deadLetterAddress: 'DLQ' } });
  await button(dialog, 'Cancel').click();
  await page.evaluate(
    (hash) => location.assign(hash),
    routeTo('resources', { name: 'main', kind: 'ADDRESS_SETTING', resource: match }),
  );
  await button(page, 'Release').click();
  const entry = `<address-setting match="${match}"><dead-letter-address>DLQ</dead-letter-address></address-setting>`;
  const xml = `<address-settings xmlns="urn:activemq:core">${entry}</address-settings>`;
  await dialog.getByLabel('The broker.xml').setInputFiles(fileOf('broker.xml', xml));
  await textOf(dialog).toContain(`Remove address setting ${match}`);
  await confirm(page, 'Release');
  await textOf(dialog).toMatch(/Released\..*Then the broker\.xml on the broker decides/);
  expect(await inputOf('ADDRESS_SETTING', match)).toBeUndefined();

  const viewer = await openAs('viewer', 'resources', { name: 'main', kind: 'DIVERT', resource: name });
  await textOf(region(viewer, `divert ${name}`)).toContain(`Forwarding address ${divert.forwardingAddress}`);
  await textOf(viewer.getByRole('main')).not.toMatch(/hush|Edit|Remove/);
});

it('installs each kind on RabbitMQ with typed arguments, and pages through what it could adopt', async () => {
  const { vhost, hand, channel } = await productionOn(await sharedRabbitMq());
  const page = await openAs('admin', 'resources', { name: 'rabbit', search: vhost });
  const dialog = page.getByRole('dialog');
  await create(page, 'exchange', { Name: 'orders', Vhost: vhost, Type: 'headers' });
  await create(page, 'queue', { Name: MARKUP, Vhost: vhost });
  await create(page, 'exchange binding', { Source: 'orders', Destination: 'amq.fanout', Vhost: vhost });
  await create(page, 'binding', { Source: 'orders', Destination: MARKUP, Vhost: vhost }, async () => {
    for (const [index, key] of ['number', 'text'].entries()) {
      await button(dialog, 'Add argument').click();
      await fill(dialog, { [`Key of argument ${index + 1}`]: key, [`Value of argument ${index + 1}`]: '5' });
    }
    await dialog.getByLabel('Type of argument 2').selectOption('text');
    await auditPage(page, 'resource-new-binding');
  });
  const policy = { Name: 'cap', Vhost: vhost, Pattern: '^<', 'Key of entry 1': 'max-length', 'Value of entry 1': '9' };
  await create(page, 'policy', policy);
  expect(await hand.get(['bindings', vhost, 'e', 'orders', 'q', MARKUP])).toMatchObject([
    { arguments: { number: 5, text: '5' } },
  ]);
  expect(await hand.get(['policies', vhost, 'cap'])).toMatchObject({ definition: { 'max-length': 9 } });
  await textOf(region(page, 'Owned by Tapline')).toContain(`orders → ${MARKUP}`);

  await region(page, 'Owned by Tapline').getByRole('link', { name: 'cap', exact: true }).click();
  await button(page, 'Edit').click();
  await button(dialog, 'Add entry').click();
  await fill(dialog, { 'Value of entry 1': '12', 'Key of entry 2': 'overflow', 'Value of entry 2': 'drop-head' });
  await save(page, 'Save');
  expect(await hand.get(['policies', vhost, 'cap'])).toMatchObject({
    pattern: '^<',
    definition: { 'max-length': 12, overflow: 'drop-head' },
  });
  await page.goBack();

  for (let number = 10; number <= 60; number++)
    await channel.assertExchange(`spare-${number}`, 'topic', { internal: true });
  await page.getByRole('link', { name: 'Show what could be adopted' }).click();
  const list = region(page, 'Could be adopted');
  await textOf(list).toContain('50 of 51');
  await list.getByRole('link', { name: 'Next page' }).click();
  await page.reload();
  await textOf(list.locator('tbody')).toBe(`spare-60 topic · vhost ${vhost} exchange Adopt`);
  await button(list, 'Adopt exchange spare-60').click();
  await textOf(dialog).toContain('Nothing changes on the broker.');
  await auditPage(page, 'resource-adopt');
  // What is adopted is what the broker has then, not what the list showed.
  await channel.deleteExchange('spare-60');
  await channel.assertExchange('spare-60', 'fanout', { internal: true });
  await confirm(page, 'Adopt');
  await textOf(region(page, 'exchange spare-60')).toMatch(/ready .* Type fanout Internal true .* It was adopted at/);
});

function fileOf(name: string, text: string, encoding: BufferEncoding = 'utf8') {
  return { name, mimeType: 'text/plain', buffer: Buffer.from(text, encoding) };
}

it('compares a broker.xml with its includes and properties, and says what it did not compare', async () => {
  const [address, target, name] = [await newQueue(artemis), await newQueue(artemis), uniqueName('divert')];
  const filter = `x = 'é${MARKUP}'`;
  await byHand(artemis).createDivert({ name, address, 'forwarding-address': target, 'filter-string': filter });
  const main = `<configuration xmlns="urn:activemq" xmlns:xi="http://www.w3.org/2001/XInclude">
    <core xmlns="urn:activemq:core"><xi:include href="\${artemis.instance}/etc/diverts.xml"/></core></configuration>`;
  const diverts = `\ufeff<diverts xmlns="urn:activemq:core">\r\n<divert name="${name}">\r\n<address>${address}</address>
    <forwarding-address>${target}</forwarding-address><filter string="${filter.replaceAll('<', '&lt;')}"/></divert></diverts>`;

  const sent = [];
  const page = await openAs('viewer', 'compare', { name: 'main', only: 'named' });
  page.on('request', (request) => sent.push(request.postData()));
  const [files, report] = [region(page, 'Files'), region(page, 'Comparison')];
  await files.waitFor();
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], 'broker.xml'));
    dataTransfer.items.add(new File(['admin = hush'], 'artemis-users.properties'));
    document.querySelector('h1').dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  }, main);
  await textOf(files).toContain('XInclude on line 2 of broker.xml: not read. Add diverts.xml.');
  await textOf(report).toMatch(/Cannot tell\. \d parts? could not be compared\./);

  const choose = (...chosen) => page.getByLabel('Choose files').setInputFiles(chosen);
  await choose(fileOf('diverts.xml', diverts, 'utf16le'));
  await textOf(report).toContain('No difference in what the text covers. The rest was not compared.');
  await choose(fileOf('broker.properties', `\ufeffdivertConfigurations.${name}.forwardingAddress=ELSEWHERE\r\n`));
  await textOf(report).toMatch(
    new RegExp(`1 difference from the file.* divert ${name} different .* ELSEWHERE ${target}`),
  );
  await auditPage(page, 'compare');
  expect(sent.join()).not.toContain('hush');

  await choose(fileOf('diverts.xml', diverts.slice(1), 'latin1'));
  await textOf(files).toMatch(/diverts\.xml: Line 4 is not in the encoding .* Nothing was compared\./);
  expect(await report.count()).toBe(0);
  await choose(fileOf('diverts.xml', '<diverts><divert>'));
  await textOf(report).toContain('Differences: unknown');
  await button(files, 'Clear').click();
  await choose(fileOf('broker.xml', ''));
  await textOf(report).toContain('Differences: unknown');

  const instance = await mkdtemp(join(tmpdir(), 'tapline-instance-'));
  onTestFinished(() => rm(instance, { recursive: true }));
  await mkdir(join(instance, 'etc'));
  await writeFile(join(instance, 'etc/broker.xml'), main);
  await writeFile(join(instance, 'etc/diverts.xml'), diverts);
  await button(files, 'Clear').click();
  await page.getByLabel('Choose a folder').setInputFiles(instance);
  await textOf(report).toContain('No difference in what the text covers.');

  // Only the browser itself can drop a folder. It lists 100 of its entries at a time.
  await Promise.all(Array.from({ length: 120 }, (_, n) => writeFile(join(instance, `etc/${n}.xml`), '')));
  await button(files, 'Clear').click();
  const browser = await page.context().newCDPSession(page);
  const drag = { x: 600, y: 300, data: { items: [], files: [join(instance, 'etc')], dragOperationsMask: 1 } };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await browser.send('Input.dispatchDragEvent', { type, ...drag });
  await textOf(report).toContain('No difference in what the text covers.');
  expect(await files.getByRole('option').count()).toBe(122);

  await byHand(artemis).destroyDivert(name);
  await button(report, 'Compare again').click();
  await textOf(report).toContain('1 difference from the file');
  await writeFile(join(instance, 'etc/diverts.xml'), '<diverts xmlns="urn:activemq:core"/>');
  await button(report, 'Compare again').click();
  await textOf(files).toContain('diverts.xml cannot be read. If it has changed on disk, choose it again.');
  expect(await report.count()).toBe(0);
});
