import { expect, it } from 'vitest';
import { clientOf, configFor, gatewayForTest } from '../support/gateway.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';
import { fileWith } from '../views/support.ts';
import { chromiumForFile, textOf } from './support.ts';

const open = chromiumForFile();

it("GraphiQL opens with the dashboard's token, uses it in all its tabs, and fetches nothing from elsewhere", async () => {
  const broker = await sharedArtemis('2.57.0');
  const auth = { tokens: [{ name: 'ops', token: 'ops-secret', role: 'admin' }] };
  const gateway = clientOf((await gatewayForTest(await configFor(broker, { auth }))).url, 'ops-secret');
  const address = await newQueue(broker);
  // The name that the example tabs use.
  await gateway.installTap(address, { name: 'orders' });
  const dashboard = await open(gateway);
  await dashboard.getByLabel('Access token').fill('ops-secret');
  await dashboard.keyboard.press('Enter');
  const [page] = await Promise.all([
    dashboard.context().waitForEvent('page'),
    dashboard.getByRole('link', { name: 'GraphiQL' }).click(),
  ]);
  await dashboard.close();
  const editor = page.locator('.graphiql-query-editor');
  const result = page.locator('.result-window');
  const execute = page.locator('.graphiql-execute-button');

  await textOf(editor).toContain('subscription LiveMessages');
  await execute.click();
  await textOf(result).toContain('"messages": []');
  await sendNumbers(broker, address, 4471, 4471);
  await textOf(result).toContain('"text": "4471"');
  await execute.click();
  await expect.poll(async () => (await gateway.data('{ tap(name: "orders") { readers } }')).tap.readers).toBe(0);

  await page.locator('.graphiql-tab-button', { hasText: 'Brokers' }).click();
  await textOf(editor).toContain('query Brokers');
  await execute.click();
  async function answer() {
    const text = await result.innerText();
    // For a moment after a change of tabs, GraphiQL still asks for the last tab's operation.
    if (text.includes('infer')) await execute.click();
    return text;
  }
  await expect.poll(answer, { interval: 1000 }).toContain('"ARTEMIS"');
});

it("the views have a GraphiQL of their own, without the operators' tabs", async () => {
  const views = [{ name: 'orders', tap: 'orders', schema: await fileWith('type Order { id: ID }') }];
  const gateway = await gatewayForTest(await configFor(await sharedArtemis('2.57.0'), { views }));
  const page = await open(gateway, 'graphql');
  const editor = page.locator('.graphiql-query-editor');
  await textOf(editor).toContain('LiveMessages');
  await page.goto(new URL('/views/graphql', gateway.url).href);
  await textOf(editor).toContain('__typename');
  await page.getByLabel('Access token for all tabs').fill('Bearer typed ');
  await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
  await textOf(editor).toContain('__typename');
  const answered = page.waitForResponse((response) => response.request().postData()?.includes('__typename'));
  await page.locator('.graphiql-execute-button').click();
  expect(new URL((await answered).url()).pathname).toBe('/views/graphql');
  expect((await answered).request().headers().authorization).toBe('Bearer typed');
  await textOf(page.locator('.result-window')).toContain('"Query"');
});
