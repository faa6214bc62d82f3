import rhea from 'rhea';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { sendAmqp } from '../support/clients/amqp.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers } from '../support/traffic.ts';
import { button, chromiumForFile, MARKUP, routeTo, tailOf, textOf } from './support.ts';

const open = chromiumForFile();
let broker: ArtemisEndpoints;
let gateway: TestGateway;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  gateway = await startTestGateway(await configFor(broker, { capture: { maxBodyBytes: '1KiB' } }));
});
afterAll(() => gateway?.stop());

/** The page of a new tap, once it has received these messages. */
async function showing(messages: object[], options = {}) {
  const address = await newQueue(broker);
  const page = await open(gateway, routeTo('tap', { name: await gateway.installTap(address, options) }));
  const tail = tailOf(page);
  await tail.reaches('live');
  await sendAmqp(broker, address, messages);
  await tail.says(` ${messages.length} received`);
  return { page, tail, address, body: () => expect.poll(() => tail.message.locator('pre').allTextContents()) };
}

it('shows a body as JSON with its numbers whole, as text and as hex', async () => {
  const json = '{"id":9007199254740993,"note":"a \\"{b}\\", c","items":[1.50,{}]}';
  const bytes = rhea.message.data_section(Buffer.from([0xff, 0x00, 0x41]));
  const { page, tail, body } = await showing([{ body: json }, { body: bytes }, { body: { sku: 'KB-204' } }]);
  await tail.rows.nth(0).click();
  await body().toEqual([
    '{\n  "id": 9007199254740993,\n  "note": "a \\"{b}\\", c",\n  "items": [\n    1.50,\n    {}\n  ]\n}',
  ]);
  await button(page, 'Text').click();
  await body().toEqual([json]);
  await tail.rows.nth(1).click();
  await body().toEqual([expect.stringMatching(/^000000 {2}ff 00 41 +\.\.A$/)]);
  expect(await button(page, 'Text').isDisabled()).toBe(true);
  await tail.rows.nth(2).click();
  await body().toEqual(['{\n  "sku": "KB-204"\n}']);
});

it('keeps markup in a body, an id and a header as text', async () => {
  const sent = { body: MARKUP, correlation_id: MARKUP, application_properties: { [MARKUP]: MARKUP } };
  const { page, tail, body } = await showing([sent]);
  await tail.lines().toEqual([MARKUP]);
  await tail.rows.click();
  await body().toEqual([MARKUP]);
  await textOf(tail.message).toContain(`Headers ${MARKUP} ${MARKUP} string`);
  expect(await page.locator('#injected, main img').count()).toBe(0);
});

it('marks a cut body, and says when a filter could not search it', async () => {
  const { page, tail } = await showing([{ body: 'x'.repeat(2048) }]);
  await textOf(tail.rows.locator('.badge')).toBe('cut');
  await tail.rows.click();
  await textOf(tail.message).toContain('Cut: this is only the start of a body of 2 KiB.');
  await page.getByLabel('Filter', { exact: true }).fill('needle');
  await page.keyboard.press('Enter');
  await tail.says('The filter could not search 1 cut, withheld or compressed message.');
});

it('marks a masked body and a withheld one, and keeps the mask when the tap is installed again', async () => {
  const mask = { jsonPaths: ['card'], headers: ['pin'], dropBodies: false };
  const { page, tail } = await showing([{ body: '{"card":"4111"}' }, { body: 'card 4111' }], { name: 'cards', mask });
  await textOf(tail.rows.nth(0)).toContain('masked {"card":"***"}');
  await textOf(tail.rows.nth(1)).toContain('withheld');
  await tail.rows.nth(0).click();
  await textOf(tail.message).toContain('Masked: ');
  await tail.rows.nth(1).click();
  await textOf(tail.message).toContain('Withheld: ');
  await textOf(page.locator('body')).toContain('No message so far has had the header "pin".');

  await gateway.removeTap('cards');
  await page.reload();
  await tail.reaches('ended');
  await tail.says(' 2 received');
  await button(page, 'Install again').click();
  await button(page, 'Install').click();
  await tail.reaches('live');
  const { tap } = await gateway.data('{ tap(name: "cards") { spec { mask { jsonPaths headers dropBodies } } } }');
  expect(tap.spec.mask).toEqual(mask);
});

it('filters stored and new messages by body, JSON path, header and id, and shows a refusal', async () => {
  const order = (id: number, region: string) => ({
    body: `{"id":${id}}`,
    correlation_id: `ORD-${id}`,
    application_properties: { region },
  });
  const { page, tail, address, body } = await showing([order(1, 'EU'), order(2, 'US'), order(3, 'EU')]);
  async function filter(kind: string, text: string) {
    const field = page.getByLabel('Filter', { exact: true });
    await field.fill(text);
    await page.getByLabel('Filter by').selectOption(kind);
    await field.press('Enter');
  }
  await filter('Body', ':2');
  await tail.lines().toEqual(['{"id":2}']);
  await filter('JSON', 'id=3');
  await tail.lines().toEqual(['{"id":3}']);
  await filter('Correlation id', 'ORD-1');
  await tail.lines().toEqual(['{"id":1}']);
  await filter('JSON', 'items[=1');
  await tail.reaches('failed');
  await textOf(page.getByRole('alert')).toContain('path');
  await filter('Header', 'region=EU');
  await sendAmqp(broker, address, [order(4, 'US'), order(5, 'EU')]);
  await tail.lines().toEqual(['{"id":1}', '{"id":3}', '{"id":5}']);
  await tail.rows.nth(1).click();
  await body().toEqual(['{\n  "id": 3\n}']);
});

it('can be used with the keyboard alone', async () => {
  const { page, tail, body } = await showing(numbers(1, 80).map((number) => ({ body: `n${number}` })));
  const press = (key: string) => page.keyboard.press(key);
  await press('/');
  await press('Tab');
  expect(await page.locator(':focus').getAttribute('role')).toBe('listbox');
  await press('ArrowUp');
  await body().toEqual(['n80']);
  await tail.reaches('paused');
  await press('Home');
  await body().toEqual(['n1']);
  await press('ArrowDown');
  await body().toEqual(['n2']);
  await textOf(page.getByRole('option', { selected: true }).locator('.text')).toBe('n2');
  await press('Escape');
  await tail.message.waitFor({ state: 'detached' });
  await press('Space');
  await tail.reaches('live');
  await textOf(tail.rows.last()).toContain('n80');
  await press('/');
  await page.keyboard.type('n77');
  await press('Enter');
  await tail.lines().toEqual(['n77']);
});
