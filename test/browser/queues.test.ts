import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import rhea from 'rhea';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { tapline } from '../comparison/support.ts';
import { createQueue } from '../inventory/support.ts';
import { deadLetters, idsOf, type Lab, onArtemis, onRabbitMq, order, orders } from '../queues/brokers.ts';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { readQueue } from '../support/clients/management.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { brokerEntry, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { byHand, execOnQueue, newQueue, sendNumbers } from '../support/traffic.ts';
import { auditPage, button, chromiumForFile, MARKUP, pollNow, region, routeTo, textOf } from './support.ts';

const tokens = ['operator', 'reader'].map((role) => ({ name: role, token: `${role}-secret`, role }));
tokens.push({ name: 'narrow', token: 'narrow-secret', role: 'viewer', addresses: ['*'] });

const openAnonymously = chromiumForFile();
let artemis: Lab;
let rabbit: Lab;
let gateway: TestGateway;
beforeAll(async () => {
  artemis = onArtemis(await sharedArtemis('2.57.0'));
  rabbit = await onRabbitMq(await sharedRabbitMq(), 'classic');
  const [entry] = (await rabbit.config({ store: {} })).brokers;
  const brokers = [brokerEntry(artemis.broker), { ...entry, name: 'rabbit' }];
  gateway = await startTestGateway(await configFor(artemis.broker, { brokers, auth: { tokens } }));
});
afterAll(async () => {
  await gateway?.stop();
  await rabbit?.close();
});

/** `sent` has the name of each operation that the page sends. */
async function open(view: string, fields: Record<string, string>, role = 'operator') {
  const sent: string[] = [];
  const note = (text) => sent.push(/(?:mutation|subscription) (\w+)/.exec(text ?? '')?.[1]);
  const page = await openAnonymously(gateway, routeTo(view, fields), async (blank) => {
    blank.on('request', (request) => note(request.postData()));
    blank.on('websocket', (socket) => socket.on('framesent', ({ payload }) => note(String(payload))));
  });
  await page.getByLabel('Access token').fill(`${role}-secret`);
  await button(page, 'Sign in').click();
  return { page, dialog: page.getByRole('dialog'), sent: () => sent.filter(Boolean) };
}

const group = (page, name: string) => page.getByRole('group', { name, exact: true });
const causeWith = (page, text) => region(page, 'Groups').getByRole('listitem').filter({ hasText: text });

async function downloadBy(page, control) {
  const [file] = await Promise.all([page.waitForEvent('download'), control.click()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), 'utf8') };
}

it('finds queues as one types, pages and sorts them, and keeps that over Back and a reload', async () => {
  const { broker } = artemis;
  const prefix = `${uniqueName('list')}.PAYMENTS`;
  const nameOf = (n) => `${prefix}.settlement.europe.instant.credit.transfers.${String(n).padStart(2, '0')}`;
  await Promise.all(Array.from({ length: 53 }, (_, n) => createQueue(broker, nameOf(n), prefix, { durable: false })));
  onTestFinished(() => byHand(broker).deleteAddress(prefix));
  await sendNumbers(broker, `${prefix}::${nameOf(7)}`, 1, 3);

  const { page } = await open('broker', { name: 'main' });
  const [queues, search] = [region(page, 'Queues'), page.getByLabel('Search by name')];
  const links = queues.locator('td:first-child a');
  const names = () => expect.poll(() => links.allTextContents());
  await search.fill(` ${prefix.toLowerCase()} `);
  await textOf(queues).toContain('Page 1 of 2 · 53 queues');
  await textOf(links.first()).toBe(nameOf(7));
  await textOf(region(page, 'Addresses').getByRole('link')).toBe(`${prefix} anycast`);
  await button(queues, 'Queue').click();
  await button(queues, 'Last').click();
  await names().toEqual([50, 51, 52].map(nameOf));
  await auditPage(page, 'broker');

  // On a phone, names that differ only at the end are whole.
  await page.setViewportSize({ width: 390, height: 900 });
  const isWhole = (link) => {
    const [text, cell] = [link.getBoundingClientRect(), link.closest('td').getBoundingClientRect()];
    return text.right <= cell.right && text.bottom <= cell.bottom;
  };
  expect(await links.nth(1).evaluate(isWhole)).toBe(true);
  await links.nth(1).click();
  await textOf(page.getByRole('heading', { level: 1 })).toBe(nameOf(51));
  await page.goBack();
  await names().toEqual([50, 51, 52].map(nameOf));
  await page.reload();
  await names().toEqual([50, 51, 52].map(nameOf));
  expect(await search.inputValue()).toBe(prefix.toLowerCase());

  // The answer to a search arrives between the press on a link and its release.
  await page.setViewportSize({ width: 1280, height: 900 });
  let answer: () => void;
  const answering = new Promise<void>((resolve) => (answer = resolve));
  await page.route('**/graphql', (route) => answering.then(() => route.continue()));
  await search.fill(`${prefix}.none`);
  await links.last().hover({ position: { x: 4, y: 4 } });
  await page.mouse.down();
  const answered = page.waitForResponse((response) => /query Queues.*\.none/.test(response.request().postData()));
  answer();
  await (await answered).finished();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  await page.mouse.up();
  await textOf(page.getByRole('heading', { level: 1 })).toBe(nameOf(52));
  await page.goBack();
  await textOf(queues).toContain('No queues match.');
});

it("shows an Artemis queue's depth and clients, pauses it, and offers a reader nothing of that", async () => {
  const { broker } = artemis;
  const name = await newQueue(broker, uniqueName('work'));
  await sendNumbers(broker, name, 1, 2);
  const { page, dialog, sent } = await open('queue', { broker: 'main', name });
  await textOf(region(page, 'Depth')).toContain('Messages 2 Delivering 0 Consumers 0');
  await textOf(region(page, 'Consumers')).toContain('No consumers.');
  expect(sent()).toEqual([]);

  await button(page, 'Pause').click();
  await textOf(dialog).toContain(`Pause queue ${name}`);
  await auditPage(page, 'queue-pause');
  await button(dialog, 'Pause').click();
  await textOf(page.locator('main > header')).toContain('paused');
  expect(await readQueue(broker, name, name, 'Paused')).toBe(true);

  const consumer = await consumeAmqp(broker, name);
  onTestFinished(consumer.close);
  const producer = rhea
    .create_container()
    .connect({ host: '127.0.0.1', port: broker.port, ...broker.users.app, reconnect: false });
  onTestFinished(() => producer.on('disconnected', () => {}).close());
  await new Promise((resolve) =>
    producer.open_sender({ target: { address: name, capabilities: ['queue'] } }).once('sendable', resolve),
  );
  await button(page, 'Resume').click();
  await button(dialog, 'Resume').click();
  await expect.poll(() => consumer.messages.length).toBe(2);
  for (const title of ['Consumers', 'Producers']) await textOf(region(page, title)).toMatch(/127\.0\.0\.1:\d+ AMQP/);

  const asReader = await open('queue', { broker: 'main', name, read: 'all' }, 'reader');
  await textOf(asReader.page.getByRole('main')).toContain('Only an operator may see its messages');
  expect([await asReader.page.getByRole('main').getByRole('button').count(), asReader.sent()]).toEqual([0, []]);
});

it('clears a dead-letter queue on Artemis: groups, export, edit and retry, move and discard', async () => {
  const big = (currency) =>
    `{ "id": 9007199254740993, "price": 1.50, "note": "${MARKUP}",\n  "currency": "${currency}" }`;
  const packed = order(2, { body: gzipSync('{"n":2}'), contentEncoding: 'gzip' });
  const { dlq, queue } = await deadLetters(artemis, [order(1, { body: big('EURO') }), packed, order(3)]);
  const failed = (n, error, more = {}) => order(n, { headers: { 'x-exception-message': error, ...more } });
  await artemis.send(dlq, [
    ...[4, 5].map((n) => failed(n, `No order ${4470 + n} ${MARKUP}`)),
    failed(6, `No order 4476 ${MARKUP}`, { 'x-original-exchange': 'shop' }),
  ]);
  const later = { 'x-opt-delivery-time': Date.now() + 3_600_000 };
  await sendAmqp(artemis.broker, dlq, [
    { message_id: 'map', body: { id: rhea.types.wrap_long(7), note: 'line\u2028break' } },
    { message_id: 'later', body: 'scheduled', message_annotations: later },
  ]);

  const { page, dialog, sent } = await open('queue', { broker: 'main', name: dlq });
  await button(page, 'Group by cause').click();
  await textOf(region(page, 'Groups')).toMatch(/Counted 7 of 8 messages, in 4 groups\. 1 message could not be read/);

  const exported = await downloadBy(page, button(group(page, 'All messages'), 'Export'));
  await textOf(dialog).toContain('Exported 7 of 8 messages. The export is partial. 1 message could not be read');
  await auditPage(page, 'queue-export');
  await button(dialog, 'Close').click();
  const out = join(await temporaryDirectory(), 'dlq.jsonl');
  await tapline(['queue', 'export', dlq, '-b', 'main', '-o', out, '--url', gateway.url], {
    env: { TAPLINE_TOKEN: 'operator-secret' },
  });
  expect(exported).toEqual({ name: `${dlq}.partial.jsonl`, text: await readFile(out, 'utf8') });

  await button(causeWith(page, `From ${queue}`), 'Read').click();
  await region(page, 'Waiting messages').getByRole('link', { name: /^m1/ }).click();
  await page.reload();
  await textOf(region(page, 'Message')).toContain(`"id": 9007199254740993, "price": 1.50, "note": "${MARKUP}"`);
  await textOf(region(page, 'Groups')).toContain('in 4 groups');
  await auditPage(page, 'queue');
  await button(page, 'Edit and retry').click();
  await dialog.getByLabel('Value of path price').fill('cheap');
  await button(dialog, 'Preview').click();
  await textOf(dialog).toContain('The value of price is not JSON');
  await dialog.getByLabel('Value of path price').fill('1.50');
  await dialog.getByLabel('Value of path currency').fill('EUR');
  await button(dialog, 'Add a header').click();
  await dialog.getByLabel('Name of added header').fill('ticket');
  await dialog.getByLabel('Value of added header').fill('OPS-1');
  await auditPage(page, 'queue-edit');
  await button(dialog, 'Preview').click();
  await textOf(dialog).toMatch(/Changes Copy currency = "EUR" header ticket = "OPS-1" The body, as it will be sent/);
  await auditPage(page, 'queue-plan');
  await button(dialog, 'Retry 1 message').dblclick();
  await textOf(region(page, 'Job')).toMatch(/succeeded.*Retried 1 of 1 message\./);
  expect(sent().filter((name) => name === 'StartQueueJob')).toHaveLength(1);
  expect(await artemis.drain(queue)).toMatchObject([
    { id: 'm1', body: Buffer.from(big('EUR')), headers: { region: 'EU', ticket: 'OPS-1' } },
  ]);

  // Of the two groups with this error, one has no origin at all.
  const park = await artemis.newQueue();
  await textOf(region(page, 'Groups')).toContain('Counted 6 of 7');
  await button(causeWith(page, 'No order …'), 'Move').click();
  await dialog.getByLabel('To the queue').fill(`${park} `);
  await auditPage(page, 'queue-move');
  await button(dialog, 'Preview').click();
  await button(dialog, 'Move 2 messages').click();
  await textOf(region(page, 'Job')).toMatch(/succeeded.*Moved 2 of 2/);
  expect(idsOf(await artemis.drain(park))).toEqual(['m4', 'm5']);

  await textOf(region(page, 'Groups')).toContain('Counted 4 of 5');
  await button(causeWith(page, 'via shop'), 'Retry').click();
  await textOf(dialog).toMatch(/There is no message to retry.*name no original queue/);
  await button(dialog, 'Cancel').click();

  // A filter counts as soon as it is typed.
  await page.getByLabel('Only where').fill("messageId in ['m3', 'm6']");
  await button(group(page, 'All that match'), 'Discard').click();
  expect(await button(dialog, 'Discard 2 messages').isDisabled()).toBe(true);
  const saved = await downloadBy(page, button(dialog, 'Export first'));
  expect(
    saved.text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).messageId),
  ).toEqual(['m3', 'm6']);
  await dialog.getByLabel('Accept MESSAGES_LOST').check();
  await button(dialog, 'Discard 2 messages').click();
  await textOf(region(page, 'Job')).toMatch(/succeeded.*Discarded 2 of 2/);
  await button(page, 'Read messages').click();
  await textOf(region(page, 'Waiting messages')).toContain('None was found');
  await page.getByLabel('Only where').fill(`origin.queue = ${queue}`);
  await button(page, 'Read messages').click();
  await textOf(page.locator('.queue-message > :first-child')).toBe('m2');
  await page.getByLabel('Only where').fill(' id = 7 ');
  await page.getByLabel('Group by, in place').fill('body.id');
  await page.keyboard.press('Enter');
  await button(causeWith(page, '"7"'), 'Read').click();
  await textOf(page.locator('.queue-message > :first-child')).toBe('map');
  await page.getByLabel('Only where').fill('');
  await button(page, 'Read messages').click();
  await textOf(page.locator('.queue-message > :first-child')).toBe('m2 map');
});

it('discards after an export only what the file holds, and the rest when asked to', async () => {
  const { broker } = artemis;
  const name = await artemis.newQueue();
  await artemis.send(name, orders(2));
  // A stream message, which AMQP cannot carry.
  const send = 'sendMessage(java.util.Map,int,java.lang.String,boolean,java.lang.String,java.lang.String)';
  await execOnQueue(broker, name, send, {}, 6, null, true, broker.users.app.username, broker.users.app.password);
  const { page, dialog } = await open('queue', { broker: 'main', name });
  await button(group(page, 'All messages'), 'Discard').click();
  await button(dialog, 'Discard 3 messages').waitFor();

  // One leaves between the plan and its export.
  await page.route('**/graphql', async (route) => {
    if (!route.request().postData().includes('mutation PlanQueueJob')) return route.continue();
    const response = await route.fetch();
    await execOnQueue(broker, name, 'removeMessages(java.lang.String)', "region = 'EU'");
    await route.fulfill({ response });
  });
  await button(dialog, 'Export first').click();
  await textOf(dialog.getByRole('alert')).toContain('1 of 2 messages could be read whole, so there is no file');
  await page.unrouteAll({ behavior: 'wait' });
  expect([await dialog.getByRole('checkbox').count(), await button(dialog, 'Discard 2 messages').isDisabled()]).toEqual(
    [0, true],
  );

  await button(dialog, 'Discard without a copy').click();
  await dialog.getByLabel('Accept MESSAGES_LOST').check();
  expect(await button(dialog, 'Discard 2 messages').isEnabled()).toBe(true);
  const saved = await downloadBy(page, button(dialog, 'Export first'));
  expect([saved.name, JSON.parse(saved.text).messageId]).toEqual([`${name}.jsonl`, 'm2']);
  await textOf(dialog).toContain('It leaves out 1 message, because they cannot be read whole.');
  await dialog.getByLabel('Accept MESSAGES_LOST').check();
  await button(dialog, 'Discard 1 message').click();
  await textOf(region(page, 'Job')).toMatch(/succeeded.*Discarded 1 of 1/);
  expect(await artemis.depth(name)).toBe(1);
});

it("keeps a cluster's node in the address, and a dialog on the node where it was opened", async () => {
  const { broker } = artemis;
  const name = await artemis.newQueue();
  await artemis.send(name, orders(1));
  // One broker answers for both nodes.
  const nodes = ['east', 'west'].map((node) => ({ ...brokerEntry(broker).nodes[0], name: node }));
  const cluster = await gatewayForTest(await configFor(broker, { brokers: [brokerEntry(broker, { nodes })] }));
  const page = await openAnonymously(cluster, routeTo('queue', { broker: 'main', name, read: 'all' }));
  const dialog = page.getByRole('dialog');
  await expect.poll(() => page.url()).toContain('node=east');
  await region(page, 'Waiting messages').getByRole('link', { name: /^m1/ }).click();
  await region(page, 'Message').waitFor();
  await page.getByLabel('Node, since').selectOption('west');
  await expect.poll(() => page.url()).toMatch(/read=all&node=west$/);

  await button(group(page, 'All messages'), 'Discard').click();
  await page.goBack();
  await expect.poll(() => page.getByLabel('Node, since').inputValue()).toBe('east');
  await textOf(dialog).toContain(`Discard all messages in ${name} on node west`);
  expect((await downloadBy(page, button(dialog, 'Export first'))).name).toBe(`${name}.west.jsonl`);
});

it('finds the job whose start got no answer, follows it over a reload, and cancels it', async () => {
  const { dlq, queue } = await deadLetters(artemis, orders(120));
  const { page, dialog } = await open('queue', { broker: 'main', name: dlq, read: 'all' });
  await button(region(page, 'Waiting messages'), 'Next').click();
  await textOf(region(page, 'Waiting messages')).toContain('51 to 100, and there are more Previous Next m51');

  await button(group(page, 'All messages'), 'Retry').click();
  await button(dialog, 'Edit on the way').click();
  await button(dialog, 'Add a path').click();
  await dialog.getByLabel('Name of added path').fill('currency');
  await dialog.getByLabel('Value of added path').fill('EUR');
  await button(dialog, 'Preview').click();
  await textOf(dialog).toMatch(/The first body, as it will be sent.*"currency":"EUR"/);
  await dialog.getByLabel('Messages a second').fill('2');
  await page.route('**/graphql', async (route) => {
    if (route.request().postData().includes('mutation StartQueueJob')) await route.fetch();
    await route.abort();
  });
  await button(dialog, 'Retry 120 messages').click();
  await textOf(dialog).toContain('whether the job started is unknown');
  await page.unrouteAll({ behavior: 'wait' });
  await pollNow(page);
  await textOf(region(page, 'Job')).toContain('running');
  expect(await dialog.count()).toBe(0);

  await page.reload();
  await textOf(region(page, 'Job')).toMatch(/running.*Retried ([2-9]|\d\d+) of 120/);
  await auditPage(page, 'queue-job');
  await button(page, 'Cancel the job').click();
  await textOf(region(page, 'Job')).toMatch(/cancelled.*The rest are still in the queue/);
  const done = await artemis.depth(queue);
  await textOf(region(page, 'Jobs')).toMatch(
    new RegExp(`^Jobs Retried ${done} of 120 messages cancelled [^·]+· token:operator$`),
  );
  expect(await artemis.depth(dlq)).toBe(120 - done);
  expect((await artemis.drain(queue)).map(({ body }) => JSON.parse(body).currency)).toEqual(Array(done).fill('EUR'));
});

it('looks at a RabbitMQ queue only on a click beside its hazards, and acts on one of two that are alike', async () => {
  const { dlq, queue } = await deadLetters(rabbit, [order(1), order(2)]);
  await rabbit.send(dlq, [order(3), order(3)]);
  const { vhost } = rabbit;
  const { page, dialog, sent } = await open('queue', {
    broker: 'rabbit',
    vhost,
    name: dlq,
    groups: 'shown',
    read: 'all',
  });
  const [groups, list] = [region(page, 'Groups'), region(page, 'Waiting messages')];
  for (const section of [groups, list]) await textOf(section).toContain('marked as redelivered');
  await textOf(region(page, 'Bindings')).toContain('eu.order');
  await auditPage(page, 'queue-consent');
  expect(sent()).toEqual([]);

  await button(groups, 'Look and count').click();
  await textOf(groups).toMatch(new RegExp(`in 2 groups.*2 From ${queue} · via \\S+ · rejected`));
  await pollNow(page);
  await button(list, 'Look and read').click();
  await list.getByRole('link', { name: /^m3/ }).first().click();
  await button(group(page, 'This message'), 'Discard').click();
  await button(dialog, 'Look and plan').click();
  await dialog.getByLabel('Accept MESSAGES_LOST').check();
  await button(dialog, 'Discard 1 message').click();
  await textOf(region(page, 'Job')).toMatch(/succeeded.*Discarded 1 of 1/);
  await textOf(groups).toContain('A job has changed the queue since this look.');
  await page.goBack();
  await button(causeWith(page, 'rejected'), 'Retry').click();
  await button(dialog, 'Look and plan').click();
  await button(dialog, 'Retry 2 messages').click();
  await textOf(region(page, 'Job')).toMatch(/succeeded.*Retried 2 of 2/);
  expect([idsOf(await rabbit.drain(queue)), idsOf(await rabbit.drain(dlq))]).toEqual([['m1', 'm2'], ['m3']]);
  const job = ['PlanQueueJob', 'StartQueueJob'];
  expect(sent()).toEqual(['SummariseQueue', 'QueueMessages', ...job, ...job]);

  // With a consumer, a look is harmful.
  await rabbit.channel().consume(dlq, () => {});
  await button(groups, 'Look again').click();
  await textOf(groups).toContain('It has 1 consumer');
  expect(await button(groups, 'Look and count').isDisabled()).toBe(true);
  await groups.getByLabel('Accept MARKS_REDELIVERED').check();
  await button(groups, 'Look and count').click();
  await textOf(groups).toContain('Counted 0 of');

  const narrow = await open('queue', { broker: 'rabbit', vhost, name: dlq }, 'narrow');
  await textOf(region(narrow.page, 'Producers')).toMatch(/vhost\. Unknown, since your grant covers only a part/);
  await textOf(region(page, 'Producers')).not.toContain('Unknown');
});
