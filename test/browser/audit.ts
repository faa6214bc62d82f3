import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';

const LOOKS = [
  { colorScheme: 'dark', width: 390 },
  { colorScheme: 'light', width: 1280 },
] as const;
const CONTROLS = 'a[href], button, input, select, textarea, summary';
/** Enough to leave the sidebar and go through a page's controls, without walking a long list. */
const MAX_TABS = 40;

/** Checks the page as it stands, or its open dialog: by axe-core in both themes, at 390 px, and by keyboard. */
export async function auditPage(page: Page, name: string) {
  // Evaluated, since the page's policy allows no script element.
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const { colorScheme, width } of LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const directory = process.env.TAPLINE_SCREENSHOTS;
    if (directory) await page.screenshot({ path: join(directory, `${name}-${width}.png`), fullPage: true });
    expect(await page.evaluate(faultsOfPage), `${name} at ${width} px, ${colorScheme}`).toEqual([]);
  }
  expect(await unreached(page), `${name} by keyboard`).toEqual([]);
}

async function faultsOfPage() {
  const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false });
  const boxes = [document.documentElement, ...document.querySelectorAll('main, dialog[open]')];
  return [
    ...violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    ),
    ...boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => `${box.tagName} scrolls sideways`),
    ...(document.getElementById('injected') ? ["a user's text became markup"] : []),
  ];
}

/** Presses Tab from the first control on, and returns those that it passed over. */
async function unreached(page: Page) {
  const walk = await page.evaluateHandle(
    ([selector, most]) => {
      const scope = [...document.querySelectorAll('main, dialog[open]')].findLast((box) => box.matches('dialog'));
      const controls = [...(scope ?? document.querySelector('main')).querySelectorAll(selector)]
        .filter((each) => each.checkVisibility() && !each.disabled && !each.matches('[type=radio]:not(:checked)'))
        .slice(0, most);
      const state = { left: new Set(controls), before: document.activeElement };
      for (const control of controls)
        control.addEventListener('focus', () => state.left.delete(control), { once: true });
      document.activeElement.blur();
      controls[0]?.focus();
      return state;
    },
    [CONTROLS, MAX_TABS],
  );
  const left = () =>
    walk.evaluate(({ left }) => [...left].filter((each) => each.isConnected).map((each) => each.outerHTML));
  // A field for a time, and a box that scrolls, take presses of their own.
  for (let round = 0; round < 12 && (await left()).length > 0; round++) {
    await Promise.all(Array.from({ length: 10 }, () => page.keyboard.press('Tab')));
  }
  const missed = await left();
  await walk.evaluate(({ before }) => before.focus());
  return missed;
}
