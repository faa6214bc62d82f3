import { afterAll, beforeAll, expect, it } from 'vitest';
import { proxyTo } from '../durable/proxy.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { auditPage, button, chromiumForFile, MARKUP, pollNow, region, routeTo, tailOf, textOf } from './support.ts';

const open = chromiumForFile();
let broker: ArtemisEndpoints;
let config: Awaited<ReturnType<typeof configFor>>;
let gateway: TestGateway;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  config = await configFor(broker);
  gateway = await startTestGateway(config);
});
afterAll(() => gateway?.stop());

/** A new tap's live page, which reaches the gateway through a proxy. */
async function tailing(options = {}, prepare?) {
  const address = await newQueue(broker);
  const name = await gateway.installTap(address, options);
  const proxy = await proxyTo(gateway.url);
  const page = await open(proxy, routeTo('tap', { name }), prepare);
  const tail = tailOf(page);
  await tail.reaches('live');
  const storage = async () =>
    (await gateway.data(`{ tap(name: "${name}") { storage { captured messages } } }`)).tap.storage;
  const send = (first: number, last: number) => sendNumbers(broker, address, first, last, { durable: false });
  const body = () => textOf(tail.message.locator('pre'));
  return { address, proxy, page, tail, send, body, stored: () => expect.poll(storage) };
}

it('leaves no hole and no repeat after a cut connection, and after one that only falls silent', async () => {
  const { proxy, page, tail, send, stored } = await tailing({}, (page) => page.clock.install());
  await send(1, 5);
  await tail.lines().toEqual(numbers(1, 5));

  await Promise.all([proxy.swallow('gateway'), send(6, 10)]);
  await stored().toMatchObject({ captured: '10' });
  proxy.cut();
  await tail.lines().toEqual(numbers(1, 10));

  await Promise.all([proxy.swallow('gateway'), send(11, 15)]);
  await stored().toMatchObject({ captured: '15' });
  await page.clock.fastForward('00:40');
  await tail.lines().toEqual(numbers(1, 15));
  await tail.says(' 15 received');
});

it('outlasts a closed socket and failed readings, stands still while paused, and shows what retention took', async () => {
  const sockets = [];
  const { page, tail, send, body, stored } = await tailing({ retention: { maxMessages: 6 } }, (page) =>
    page.routeWebSocket(/graphql/, (socket) => {
      socket.connectToServer();
      sockets.push(socket);
    }),
  );
  await send(1, 1);
  await tail.lines().toEqual(['1']);
  await sockets[0].close({ code: 1000 });
  await send(2, 2);
  await tail.lines().toEqual(['1', '2']);

  const errors = [{ message: 'The store is away.', extensions: { code: 'INTERNAL' } }];
  await page.route('**/graphql', (route) =>
    /query (TapPage|TapLosses|StoredEntry)\b/.test(route.request().postData())
      ? route.fulfill({ json: { data: { tap: null }, errors } })
      : route.continue(),
  );
  await tail.rows.last().click();
  await textOf(tail.message).toContain('Message: unknown The store is away.');
  await pollNow(page);
  await textOf(page.getByRole('main')).toContain('Whether this tap has gaps is unknown.');
  await tail.reaches('paused');
  await page.unrouteAll({ behavior: 'wait' });
  await pollNow(page);
  await body().toBe('2');

  await send(3, 4);
  await stored().toMatchObject({ captured: '4' });
  await tail.lines().toEqual(['1', '2']);
  await button(page, 'Resume').click();
  await tail.lines().toEqual(numbers(1, 4));

  await button(page, 'Pause').click();
  await send(5, 13);
  await stored().toEqual({ captured: '13', messages: '6' });
  await button(page, 'Resume').click();
  const gap = expect.stringMatching(/^Gap: 3 messages missing \(retention\)/);
  await tail.lines().toEqual([...numbers(1, 4), gap, ...numbers(8, 13)]);
  await tail.rows.nth(4).click();
  await textOf(region(page, 'Gap')).toContain('Reason retention Count 3 messages missing Accuracy exact');
  await tail.rows.first().click();
  await textOf(tail.message).toContain('It was not found in the store any more.');
});

it('filters by what a user would type, keeps that in the address, and says when it is refused', async () => {
  const { address, page, tail, body } = await tailing();
  const order = (id: number, region: string, to: string) => ({
    body: JSON.stringify({ order: { id }, to }),
    application_properties: { region },
  });
  const sent = [order(776, 'EU', 'PAYMENTS'), order(777, 'US', MARKUP), order(778, 'EU', 'STOCK')];
  const [first, second, third] = sent.map(({ body }) => body);
  await sendAmqp(broker, address, sent);
  const box = page.getByLabel('Filter', { exact: true });
  for (const [typed, found] of [
    ['payments ', [first]],
    ['order.id==777', [second]],
    ["body.to.startsWith('ST')", [third]],
    ["region = 'EU'", [first, third]],
  ] as const) {
    await box.fill(typed);
    await tail.lines().toEqual(found);
  }
  await tail.says('Shows a message if the header or body field region is "EU".');

  await tail.rows.last().click();
  await page.reload();
  await body().toContain('778');
  await tail.lines().toEqual([first, third]);
  expect(await box.inputValue()).toBe("region = 'EU'");
  await auditPage(page, 'tail');

  await tail.rows.first().click();
  await page.keyboard.press('/');
  await page.keyboard.press('Escape');
  await tail.lines().toEqual([first, second, third]);
  expect(await box.inputValue()).toBe('');
  await page.goBack();
  await body().toContain('776');
  await tail.lines().toEqual([first, third]);

  await box.fill('x'.repeat(5000));
  await tail.reaches('failed');
  await textOf(page.getByRole('alert')).toContain('may have 4096 characters at most');
  await box.fill('body.to ==');
  await textOf(page.getByRole('alert')).toContain('cannot be read at character 11');
});

it('takes the arrow keys at once, from the rows in view, and opens a message on a narrow screen', async () => {
  const { page, tail, send, body } = await tailing();
  const press = (key: string) => page.keyboard.press(key);
  await send(1, 80);
  await tail.says(' 80 received');
  await press('ArrowUp');
  await body().toBe('80');
  await tail.reaches('paused');
  const time = await page.getByRole('option', { selected: true }).locator('time').innerText();
  expect(time).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}$/);
  await textOf(tail.message).toContain(`Captured ${time}`);
  await press('Home');
  await press('ArrowDown');
  await body().toBe('2');
  await press('Escape');
  await tail.message.waitFor({ state: 'detached' });

  await tail.list.evaluate((list) => list.scrollTo(0, 30 * list.querySelector('.line').clientHeight));
  await tail.lines().not.toContain('2');
  await button(page, 'Newest').focus();
  await press('ArrowDown');
  await body().toBe('31');
  await press('Escape');
  await press('Space');
  await tail.reaches('live');

  await page.setViewportSize({ width: 390, height: 700 });
  await tail.rows.filter({ has: page.getByText('79', { exact: true }) }).click();
  await body().toBe('79');
  const isOnScreen = ({ y, height }) => y >= 0 && y + height <= 700;
  await expect.poll(async () => isOnScreen(await tail.message.locator('pre').boundingBox())).toBe(true);
  expect(isOnScreen(await button(page, 'Close').boundingBox())).toBe(true);
});

it('keeps a loss in sight with its count: past 10,000 rows, after a reload, in the history and in a trace', async () => {
  const { address, proxy, page, tail, send } = await tailing({ name: 'lossy' });
  await send(1, 2);
  await tail.lines().toEqual(['1', '2']);
  await gateway.stop();
  await tail.reaches('reconnecting');
  await send(3, 10_302);
  gateway = await startTestGateway(config);
  proxy.retarget(gateway.url);
  await tail.says(' 10,002 received');
  await tail.says('dropped the oldest: 2 messages and 1 gap (300 messages missing).');
  await textOf(tail.rows.last().locator('.text')).toBe('10302');
  expect(await tail.rows.count()).toBeLessThan(50);
  await tail.list.evaluate((list) => list.scrollTo(0, 0));
  await tail.reaches('paused');
  await textOf(tail.rows.first().locator('.text')).toBe('303');
  await button(page, 'Newest').click();
  await tail.says(' 100 received');
  await tail.says('Earlier messages are stored, and not shown.');

  await page.reload();
  await textOf(region(page, 'Losses')).toContain('1 gap: 300 messages missing.');
  await page.getByRole('link', { name: 'See the gaps' }).click();
  await textOf(region(page, 'Gaps')).toContain('Gap: 300 messages missing overflow exact');
  await auditPage(page, 'gaps');
  await page.getByRole('link', { name: 'Messages around' }).click();
  const gap = expect.stringMatching(/^Gap: 300 messages missing \(overflow\)/);
  await tail.lines().toEqual(expect.arrayContaining([gap]));
  expect((await tail.rows.locator('.text').allTextContents()).slice(0, 4)).toEqual(['1', '2', gap, '303']);
  await page.getByLabel('Message id', { exact: true }).fill('none');
  await tail.lines().toEqual([gap]);

  await page.goto(new URL(routeTo('trace', { id: 'none' }), page.url()).href);
  await textOf(page.getByRole('main')).toContain('A hop may be missing in lossy: 300 messages missing (overflow).');

  await gateway.installTap(address, { name: 'lossy', retention: { maxMessages: 10 } });
  await page.goto(new URL(routeTo('tap', { name: 'lossy' }), page.url()).href);
  await textOf(region(page, 'Losses')).toContain('1 gap in the last day, with 300 messages counted as missing.');
});
