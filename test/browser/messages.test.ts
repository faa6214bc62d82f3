import { readFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import rhea from 'rhea';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { sendAmqp } from '../support/clients/amqp.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';
import { auditPage, button, chromiumForFile, MARKUP, region, routeTo, tailOf, textOf } from './support.ts';

const open = chromiumForFile();
let broker: ArtemisEndpoints;
let gateway: TestGateway;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  gateway = await startTestGateway(await configFor(broker, { capture: { maxBodyBytes: '2KiB' } }));
});
afterAll(() => gateway?.stop());

/** Installs a tap, and returns what sends messages and waits until it has stored them. */
async function tapped(name: string, options = {}) {
  const address = await newQueue(broker);
  await gateway.installTap(address, { name, ...options });
  const stored = async () =>
    Number((await gateway.data(`{ tap(name: "${name}") { storage { captured } } }`)).tap.storage.captured);
  return async (messages: object[]) => {
    const before = await stored();
    await sendAmqp(broker, address, messages);
    await expect.poll(stored).toBe(before + messages.length);
  };
}

async function downloaded(page: Page, label: string) {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, label).click()]);
  return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
}

async function copied(page: Page, label: string) {
  await button(page, label).click();
  await button(page, 'Copied').waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

const goTo = (page: Page, view: string, fields) => page.goto(new URL(routeTo(view, fields), page.url()).href);
const bytes = (content: Buffer) => rhea.message.data_section(content);

it('shows each kind of body decoded, copies and downloads it whole, and gives a message a link', async () => {
  const json = '{"id":9007199254740993,"note":"a \\"{b}\\", c","items":[1.50,{}]}';
  const note = `${'é'.repeat(300_000)}end`;
  const xml = `<order id="7"><note>${note}</note></order>`;
  const packed = gzipSync(xml);
  const send = await tapped('bodies');
  await send([
    { body: json },
    { body: bytes(Buffer.from([0xff, 0x00, 0x41])) },
    { body: { sku: 'KB-204' } },
    { body: bytes(packed), content_type: 'application/xml', content_encoding: 'gzip' },
    { body: 'x'.repeat(4096) },
    { body: MARKUP, correlation_id: MARKUP, application_properties: { [MARKUP]: MARKUP } },
  ]);
  const page = await open(gateway, routeTo('history', { name: 'bodies' }));
  const { rows, message } = tailOf(page);
  const body = () => expect.poll(() => message.locator('pre').allTextContents());

  await rows.nth(0).click();
  await body().toEqual([
    '{\n  "id": 9007199254740993,\n  "note": "a \\"{b}\\", c",\n  "items": [\n    1.50,\n    {}\n  ]\n}',
  ]);
  await button(page, 'Text').click();
  await body().toEqual([json]);
  await button(page, 'JSON').click();
  await rows.nth(1).click();
  await body().toEqual([expect.stringMatching(/^000000 {2}ff 00 41 +\.\.A$/)]);
  await textOf(message).toContain('The body is not UTF-8');
  await rows.nth(2).click();
  await body().toEqual(['{\n  "sku": "KB-204"\n}']);

  await rows.nth(3).click();
  await page.getByText('This view stops after 262,144 characters.').waitFor();
  expect((await copied(page, 'Copy')) === `<order id="7">\n  <note>${note}</note>\n</order>`).toBe(true);
  const text = await downloaded(page, 'Download text');
  expect([text.name, text.bytes.toString() === xml]).toEqual([expect.stringMatching(/^bodies-\w+\.txt$/), true]);
  expect((await downloaded(page, 'Download bytes')).bytes).toEqual(packed);

  await rows.nth(4).click();
  await textOf(rows.locator('.badge')).toBe('cut');
  await textOf(message).toContain('Cut: this is only the start of a body of 4 KiB.');
  expect((await downloaded(page, 'Download bytes')).name).toMatch(/\.cut\.bin$/);

  await rows.nth(5).click();
  await body().toEqual([MARKUP]);
  expect(JSON.parse(String((await downloaded(page, 'Download with headers')).bytes)).correlationId).toBe(MARKUP);
  const colleague = await open(gateway, new URL(await copied(page, 'Copy link')).hash);
  await textOf(region(colleague, 'Message')).toContain(`${MARKUP} Headers ${MARKUP} ${MARKUP} string`);
  await auditPage(colleague, 'message');
  await goTo(colleague, 'message', { name: 'bodies', cursor: 'nonsense' });
  await textOf(colleague.getByRole('alert')).toContain('This is not a cursor.');

  await colleague.getByRole('link', { name: 'history of bodies' }).click();
  await colleague.getByLabel('Search', { exact: true }).fill('kb-204');
  await tailOf(colleague).lines().toEqual(['{"sku":"KB-204"}']);
  await textOf(region(colleague, 'History')).toContain('2 messages could not be searched, and may match');
});

it('marks a masked body and a withheld one, and keeps the mask when the tap is installed again', async () => {
  const mask = { jsonPaths: ['card'], headers: ['pin'], dropBodies: false };
  const send = await tapped('cards', { mask });
  await send([{ body: '{"card":"4111"}' }, { body: 'card 4111' }]);
  const page = await open(gateway, routeTo('tap', { name: 'cards' }));
  const tail = tailOf(page);
  await textOf(tail.rows.nth(0)).toContain('masked {"card":"***"}');
  await textOf(tail.rows.nth(1)).toContain('withheld');
  await tail.rows.nth(0).click();
  await textOf(tail.message).toContain('Masked: ');
  expect((await downloaded(page, 'Download text')).name).toMatch(/\.masked\.json$/);
  await tail.rows.nth(1).click();
  await textOf(tail.message).toContain('Withheld: ');
  expect(await button(page, 'Download bytes').count()).toBe(0);
  await page.getByLabel('Filter', { exact: true }).fill('needle');
  await tail.says('The filter could not search 1 message');
  await textOf(page.locator('body')).toContain('No message so far has had the header "pin".');

  await gateway.removeTap('cards');
  await page.goBack();
  await page.reload();
  await tail.reaches('ended');
  await tail.says(' 2 received');
  await button(page, 'Install again').click();
  await button(page, 'Install').click();
  await tail.reaches('live');
  const { tap } = await gateway.data('{ tap(name: "cards") { spec { mask { jsonPaths headers dropBodies } } } }');
  expect(tap.spec.mask).toEqual(mask);
});

it('searches the history, pages both ways, shows what lies around a hit, and traces its id over taps', async () => {
  const orders = Array.from({ length: 120 }, (_, n) => ({
    body: `{"n":${n}}`,
    correlation_id: `ORD-${n}`,
    creation_time: new Date('2026-01-31T20:00:00Z'),
    application_properties: { region: n % 2 ? 'US' : 'EU' },
  }));
  const [order, invoice] = await Promise.all([tapped('orders'), tapped('invoices')]);
  await order(orders);
  await invoice([{ body: MARKUP, subject: 'InvoiceIssued', correlation_id: 'ORD-60' }]);
  const page = await open(gateway, routeTo('history', { name: 'orders', before: 'nonsense' }));
  const { rows, message, lines } = tailOf(page);
  const found = () => textOf(page.getByRole('status', { name: 'Found' }));
  const [firstIs, lastIs] = [rows.first(), rows.last()].map((row) => (n) => textOf(row).toContain(`{"n":${n}}`));

  await textOf(page.getByRole('alert')).toContain("a place that this tap's history does not have");
  await button(page, 'Start from the newest').click();
  await lastIs(119);
  await button(page, 'Older').click();
  await lastIs(69);
  await button(page, 'Older').click();
  await found().toBe('20 messages · there may be newer ones');
  await button(page, 'Newer').click();
  await firstIs(20);
  await page.goBack();
  await lastIs(19);

  const search = page.getByLabel('Search', { exact: true });
  await search.fill('region = EU and n > 57 and n <= 62');
  await lines().toEqual(['{"n":58}', '{"n":60}', '{"n":62}']);
  await page.getByLabel('Before').fill('2001-01-01T00:00');
  await textOf(region(page, 'History')).toContain('No stored message is known to match.');
  await page.getByLabel('Before').fill('');
  await page.getByLabel('Captured from').fill('2001-01-01T00:00');
  await page.getByLabel('Correlation id').fill('ORD-60 ');
  await lines().toEqual(['{"n":60}']);
  await rows.click();
  await page.reload();
  await textOf(message).toContain('{ "n": 60 }');
  await textOf(message).toContain('2026-02-01 01:30:00');
  await lines().toEqual(['{"n":60}']);
  expect(await page.getByLabel('Captured from').inputValue()).toBe('2001-01-01T00:00');
  expect(decodeURIComponent(page.url())).toContain('from=2000-12-31T18:30:00.000Z');
  await auditPage(page, 'history');

  await page.getByRole('link', { name: 'Messages around' }).click();
  await found().toContain('51 messages around the marked one');
  await lines().toEqual(expect.arrayContaining(['{"n":59}', '{"n":60}', '{"n":61}']));
  await textOf(page.locator('.line[aria-current]')).toContain('ORD-60');
  await page.goBack();

  await message.getByRole('link', { name: 'ORD-60' }).click();
  await textOf(region(page, 'Timeline')).toMatch(/^2 hops in .* orders .*{"n":60} invoices .*InvoiceIssued .* \+\d/);
  await textOf(page.getByRole('main')).toMatch(/No tap had a gap meanwhile\.|A hop may be missing in cards/);
  await auditPage(page, 'trace');
  await region(page, 'Timeline').getByRole('link', { name: 'invoices' }).click();
  await textOf(message.locator('pre')).toBe(MARKUP);

  // No store here is large enough for a search or an index to fall behind, so the answers are made to say it.
  await page.route('**/graphql', async (route) => {
    const answer = await (await route.fetch()).text();
    const late = answer
      .replace('"timedOut":false', '"timedOut":true')
      .replace(/"un(indexed|searched)":"\d+"/g, '"un$1":"7"');
    await route.fulfill({ contentType: 'application/json', body: late });
  });
  await goTo(page, 'trace', { id: 'nothing' });
  await textOf(page.getByRole('main')).toMatch(/No stored message is known .* 7 messages still to be .* 7 stored/);
  await goTo(page, 'history', { name: 'orders', q: 'region = EU' });
  await textOf(region(page, 'History')).toMatch(
    /ran out of time after \d+ messages\. Older ones have not been searched/,
  );
  await button(page, 'Search on').click();
  await lastIs(18);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});
