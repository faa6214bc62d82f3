import { jolokia } from '../../test/support/clients/management.ts';
import { openTab, recordFrames, type Tab } from '../browser.ts';
import { timed } from '../cpu.ts';
import { prepareGateway } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import type { Contender, Scenario } from '../scenario.ts';
import { clock } from '../schedule.ts';
import { until } from '../until.ts';

const QUEUES = 10_000;
const PREFIX = 'bench.PAYMENTS.';
const CREATED_AT_ONCE = 20;
const PAGE_SIZE = 50;
const SECONDS = 15;
const KEY_MS = 80;
const USES = ['Paging', 'Sorting', 'Typing'] as const;

const LIST = `document.querySelector('section[aria-label=Queues]')`;
/** The names on the page, unless it waits for others. */
const NAMES = `${LIST}?.ariaBusy === 'true' ? [] : [...${LIST}?.querySelectorAll('td:first-child a') ?? []].map((link) => link.text)`;

const nameOf = (index: number): string => `${PREFIX}${String(index).padStart(5, '0')}`;
const rest = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Each on an address of its own, so that the page's other list is as long. */
async function createQueues({ broker }: Lab): Promise<void> {
  const [mbean] = await jolokia<string[]>(broker, { type: 'search', mbean: 'org.apache.activemq.artemis:broker=*' });
  let next = 0;
  async function createSome(): Promise<void> {
    while (next < QUEUES) {
      const name = nameOf(next++);
      const queue = { name, address: name, 'routing-type': 'ANYCAST', 'auto-create-address': true };
      const operation = 'createQueue(java.lang.String)';
      await jolokia(broker, { type: 'exec', mbean, operation, arguments: [JSON.stringify(queue)] });
    }
  }
  await Promise.all(Array.from({ length: CREATED_AT_ONCE }, createSome));
}

/** Waits for exactly these queues. */
function shows(page: Tab, first: number, count = PAGE_SIZE, step = 1): Promise<unknown> {
  const wanted = Array.from({ length: count }, (_, index) => nameOf(first + step * index)).join();
  return until(
    `the list starts at ${nameOf(first)}`,
    async () => (await page.evaluate<string[]>(NAMES)).join() === wanted,
    25,
  );
}

function press(page: Tab, title: string): Promise<void> {
  return page.evaluate(
    `[...${LIST}.querySelectorAll('button')].find((each) => each.textContent === '${title}').click()`,
  );
}

/** Each makes one change to the list, and waits until it shows. */
const STEPS: Record<(typeof USES)[number], (page: Tab, turn: number) => Promise<unknown>> = {
  async Paging(page, turn) {
    const next = (turn + 1) % (QUEUES / PAGE_SIZE);
    await press(page, next === 0 ? 'First' : 'Next');
    return shows(page, next * PAGE_SIZE);
  },
  async Sorting(page, turn) {
    await press(page, 'Queue');
    return turn % 2 === 0 ? shows(page, QUEUES - 1, PAGE_SIZE, -1) : shows(page, 0);
  },
  async Typing(page, turn) {
    const first = (370 * (turn + 1)) % QUEUES;
    await page.evaluate(`{ const box = document.querySelector('main [type=search]'); box.focus(); box.select(); }`);
    for (const text of nameOf(first).toLowerCase().slice('bench.'.length, -1)) {
      await page.call('Input.insertText', { text });
      await rest(KEY_MS);
    }
    return shows(page, first, 10);
  },
};

export const scenario: Scenario = {
  title: `The dashboard's list of 10,000 queues in headless Chromium, for ${SECONDS} seconds`,
  unit: 'Frames',
  targets: (resultOf) =>
    USES.map((name) => ({
      label: `${name}: ms between frames at p99`,
      value: resultOf(name).figures['Frame p99 ms'] ?? Number.NaN,
      most: 50,
    })),
  async prepare(lab) {
    await createQueues(lab);
    const gateway = await prepareGateway(lab, 'postgres');
    await gateway.start();
    const url = new URL(`/#/broker?name=main&sort=name&search=${PREFIX}`, gateway.url).href;

    const contender = (name: string, step?: (page: Tab, turn: number) => Promise<unknown>): Contender => ({
      name,
      async run() {
        const page = await openTab(lab.workspace, url);
        try {
          await shows(page, 0);
          const readFrames = await recordFrames(page);
          const { value: turns, ...time } = await timed(async () => {
            let turn = 0;
            for (const end = clock() + SECONDS * 1000; clock() < end; ) await (step?.(page, turn++) ?? rest(100));
            return turn;
          });
          const [frames, figures] = await readFrames();
          return { ...time, messages: frames, figures: { ...figures, 'Lists shown': turns } };
        } finally {
          await page.close();
        }
      },
    });
    return [contender('Left alone'), ...USES.map((name) => contender(name, STEPS[name]))];
  },
};
