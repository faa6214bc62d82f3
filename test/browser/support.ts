import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from './chromium.ts';

/** Markup that would show, and break the content security policy, if a page ever took it for HTML. */
export const MARKUP = '<img src=x onerror=alert(1)><b id=injected>bold</b>';

/**
 * Runs a Chromium for the file, and returns what opens a gateway's page in it. The test then fails if its page throws,
 * breaks its content security policy, or asks another origin than `issuer` for anything.
 */
export function chromiumForFile() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  return async function open(
    { url, issuer }: { url: string; issuer?: string },
    path = '',
    prepare = async (_page: Page) => {},
  ) {
    const { origin } = new URL(url);
    const context = await browser.newContext({
      viewport: { width: 1280, height: 900 },
      // On UTC, a local time could not be told from one that was never converted.
      timezoneId: 'Asia/Kolkata',
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    context.setDefaultTimeout(60_000);
    const faults: string[] = [];
    const checkOrigin = (asked: string) => {
      if (/^(http|ws)/.test(asked) && ![origin, issuer].includes(new URL(asked.replace(/^ws/, 'http')).origin))
        faults.push(asked);
    };
    context.on('request', (request) => checkOrigin(request.url()));
    context.on('weberror', (thrown) => {
      // GraphiQL's editor throws when its background work is cancelled.
      if (!thrown.page()?.url().includes('/graphql')) faults.push(String(thrown.error().stack));
    });
    context.on('console', (message) => message.text().startsWith('violation') && faults.push(message.text()));
    await context.addInitScript(() =>
      addEventListener('securitypolicyviolation', (event) =>
        console.log(`violation of ${event.violatedDirective} by ${event.blockedURI}`),
      ),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    page.on('websocket', (socket) => checkOrigin(socket.url()));
    await prepare(page);
    await page.goto(new URL(`./${path}`, url).href);
    return page;
  };
}

export const routeTo = (view: string, fields: Record<string, string>) => `#/${view}?${new URLSearchParams(fields)}`;

/** Waits for the text of whatever matches, with each run of white space as one space. */
export function textOf(locator: Locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' '));
}

/** Has the page read its queries now, as when its tab comes into view, and not at their next turn. */
export const pollNow = (page: Page) => page.evaluate(() => dispatchEvent(new Event('visibilitychange')));

export { auditPage } from './audit.ts';

export const button = (scope: Page | Locator, name: string) => scope.getByRole('button', { name, exact: true });
export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

/** The live tail on a tap's page. */
export function tailOf(page: Page) {
  const list = page.getByRole('listbox', { name: 'Messages' });
  const rows = list.getByRole('option');
  return {
    list,
    rows,
    message: region(page, 'Message'),
    reaches: (state: string) => textOf(page.getByRole('status', { name: 'Stream' })).toBe(state),
    /** Waits for the bodies and gaps in view. */
    lines: () => expect.poll(() => rows.locator('.text').allTextContents()),
    says: (text: string) => textOf(region(page, 'Live tail')).toContain(text),
  };
}
