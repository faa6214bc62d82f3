import { beforeAll, expect, it } from 'vitest';
import { proxyTo } from '../durable/proxy.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { button, chromiumForFile, region, routeTo, tailOf, textOf } from './support.ts';

const open = chromiumForFile();
let broker: ArtemisEndpoints;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
});

/** A new tap's live page, which reaches its gateway through a proxy. */
async function tailing(options = {}, prepare?) {
  const config = await configFor(broker);
  const gateway = await gatewayForTest(config);
  const address = await newQueue(broker);
  const name = await gateway.installTap(address, options);
  const proxy = await proxyTo(gateway.url);
  const page = await open(proxy, routeTo('tap', { name }), prepare);
  const tail = tailOf(page);
  await tail.reaches('live');
  const storage = async () =>
    (await gateway.data(`{ tap(name: "${name}") { storage { captured messages } } }`)).tap.storage;
  const send = (first: number, last: number) => sendNumbers(broker, address, first, last, { durable: false });
  return { config, gateway, proxy, page, tail, send, stored: () => expect.poll(storage) };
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

it("goes on after the gateway's restart, with what the buffer lost as a gap in line", async () => {
  const { config, gateway, proxy, page, tail, send } = await tailing({ buffer: { maxMessages: 5 } });
  await send(1, 2);
  await tail.lines().toEqual(['1', '2']);
  await gateway.stop();
  await tail.reaches('reconnecting');
  await send(3, 14);
  proxy.retarget((await gatewayForTest(config)).url);
  await tail
    .lines()
    .toEqual(['1', '2', expect.stringMatching(/^Gap: 7 messages missing \(overflow\)/), ...numbers(10, 14)]);
  await textOf(page.getByRole('figure', { name: 'Rate' })).toContain('1 gap');
  await tail.rows.nth(2).click();
  await textOf(region(page, 'Gap')).toContain('Reason overflow Count 7 messages missing');
});

it('stands still while paused and resumes from there, with a gap if retention has overtaken it', async () => {
  const { page, tail, send, stored } = await tailing({ retention: { maxMessages: 6 } });
  await send(1, 2);
  await tail.lines().toEqual(['1', '2']);
  await button(page, 'Pause').click();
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
  await tail.rows.first().click();
  await textOf(tail.message).toContain('It was not found in the store any more.');
});

it('keeps 10,000 rows and draws only those in view, says what it dropped, and opens on the newest 100', async () => {
  const { page, tail, send } = await tailing({ buffer: { maxMessages: 20_000 } });
  await send(1, 10_250);
  await tail.says(' 10,250 received');
  await tail.says('dropped the oldest: 250 messages.');
  await textOf(tail.rows.last().locator('.text')).toBe('10250');
  expect(await tail.rows.count()).toBeLessThan(50);

  await tail.list.evaluate((list) => list.scrollTo(0, 0));
  await tail.reaches('paused');
  await textOf(tail.rows.first().locator('.text')).toBe('251');

  await page.reload();
  await tail.says(' 100 received');
  await tail.says('Earlier messages are stored, and not shown.');
});
