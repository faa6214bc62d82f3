import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { request } from '../support/graphql.ts';
import { launchChromium } from './chromium.ts';

const ROOT = join(import.meta.dirname, '../..');
const STORED = `query ($account: JSON) { tap(name: "orders") {
  messages(first: 1000, filter: { where: "body.customerId == id", variables: $account }) { nodes { correlationId } } } }`;

test('two customers each see their own orders, live, through a restart, back to the first', {
  timeout: 300_000,
}, async () => {
  const example = spawn('npm', ['run', '--ignore-scripts', 'example'], {
    cwd: ROOT,
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(example, 'close');
  onTestFinished(async () => {
    process.kill(-example.pid, 'SIGINT');
    await closed;
  });
  let output = '';
  example.stdout.on('data', (chunk) => {
    output += chunk;
  });
  const printed = (pattern) => pattern.exec(output)?.[1];
  const APP = /any password:\s+(\S+)\n/;
  await expect.poll(() => printed(APP), { timeout: 180_000 }).toBeDefined();
  const stored = async (id) =>
    (
      await request(printed(/(http:\S+\/graphql)/), STORED, { account: { id } }, printed(/token is (\w+)/))
    ).data.tap.messages.nodes.map(({ correlationId }) => correlationId);

  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const problems = [];
  async function signIn(account) {
    await expect.poll(async () => (await stored(account)).length).toBeGreaterThan(3);
    const page = await (await browser.newContext()).newPage();
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('request', (sent) => new URL(sent.url()).hostname === '127.0.0.1' || problems.push(sent.url()));
    await page.goto(printed(APP));
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.locator('[name=login]').fill(account);
    await page.locator('[name=password]').fill('any');
    await page.getByRole('button', { name: 'Sign-in' }).click();
    await page.getByRole('button', { name: 'Continue' }).click();
    const more = page.getByRole('button', { name: 'Load more' });
    await more.waitFor();
    return {
      account,
      page,
      more,
      shown: async () => (await page.locator('tbody td:nth-child(2)').allTextContents()).reverse(),
    };
  }
  const customers = [await signIn('CUS-1001'), await signIn('CUS-1002')];

  process.kill(Number(printed(/kill -USR2 (\d+)/)), 'SIGUSR2');
  await expect.poll(() => output).toContain('The gateway is back');
  for (const { account, page, more, shown } of customers) {
    const atRestart = (await stored(account)).length;
    while (await more.isVisible()) {
      const [oldest] = await shown();
      await more.click();
      await expect.poll(async () => (await shown())[0]).not.toBe(oldest);
    }
    await expect.poll(async () => (await shown()).length).toBeGreaterThan(atRestart + 1);
    const orders = await shown();
    expect(orders).toEqual((await stored(account)).slice(0, orders.length));
    expect(await page.getByRole('alert').allTextContents()).toEqual([]);
  }
  expect(problems).toEqual([]);
});
