import type { Page } from 'playwright-core';
import rhea from 'rhea';
import { launchChromium } from '../../test/browser/chromium.ts';
import { prepareGateway } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { routeThrough, timeDeliveries } from '../live.ts';
import { percentile } from '../measure.ts';
import { bodyOf } from '../messages.ts';
import { probed } from '../probe.ts';
import type { Contender, Sample, Scenario } from '../scenario.ts';
import { clock } from '../schedule.ts';
import { installTap } from '../tap.ts';
import { until } from '../until.ts';

const SECONDS = 15;
const FAST = 'Dashboard, 5,000 a second';

/** Runs in the page. A long task is one that holds the main thread for over 50 ms. */
const RECORD = `{
  const record = (globalThis.record = { frames: [], longTasks: 0 });
  new PerformanceObserver((list) => (record.longTasks += list.getEntries().length)).observe({ type: 'longtask' });
  const frame = (last) => requestAnimationFrame((now) => (last && record.frames.push(now - last), frame(now)));
  frame();
}`;
const READ = `({
  received: Number(document.querySelector('.received').textContent.replace(/\\D/g, '')),
  newest: document.querySelector('.line:last-child > .key')?.textContent,
  hasGap: /gap/i.test(document.querySelector('.tail > footer').textContent) || !!document.querySelector('.line.gap'),
})`;

const read = (page: Page): Promise<{ received: number; newest?: string; hasGap: boolean }> => page.evaluate(READ);

/** The other scenarios' bodies are not text, so the page would not be sent them. */
async function sendOrders({ broker }: Lab, address: string, perSecond: number): Promise<void> {
  const options = { host: '127.0.0.1', port: broker.port, ...broker.users.app, reconnect: false };
  const connection = rhea.create_container().connect(options);
  const sender = connection.open_sender({ target: { address, capabilities: ['topic'] } });
  const [start, count] = [clock(), perSecond * SECONDS];
  let [sent, accepted] = [0, 0];
  sender.on('accepted', () => accepted++);
  function sendWhatIsDue(): boolean {
    for (const due = Math.min(count, ((clock() - start) * perSecond) / 1000); sent < due && sender.sendable(); sent++) {
      const body = JSON.stringify({ note: bodyOf(sent).toString('hex').slice(0, 1013) });
      sender.send({ correlation_id: `order-${sent}`, body });
    }
    return accepted === count;
  }
  await until('every send is accepted', sendWhatIsDue, 10).finally(() => connection.close());
}

/** Starts counting, and returns what reads the main thread's CPU seconds and the heap that a collection leaves. */
async function meter(page: Page): Promise<() => Promise<{ cpuSeconds: number; heapMiB: number }>> {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  return async () => {
    const { metrics } = await session.send('Performance.getMetrics');
    await session.send('HeapProfiler.collectGarbage');
    const { usedSize } = await session.send('Runtime.getHeapUsage');
    const cpuSeconds = metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN;
    return { cpuSeconds, heapMiB: usedSize / 2 ** 20 };
  };
}

export const scenario: Scenario = {
  title: `The dashboard's live tail in headless Chromium, for ${SECONDS} seconds of non-durable 1 KiB JSON messages`,
  targets: (resultOf) => [
    { label: 'ms between frames at p99', value: resultOf(FAST).figures['Frame p99 ms'] ?? Number.NaN, most: 50 },
    { label: 'Messages shown a second', value: resultOf(FAST).rate.median, least: 4750 },
  ],
  async prepare(lab) {
    const gateway = await prepareGateway(lab, 'postgres');
    const server = await probed(gateway.start);
    let runs = 0;

    async function watch(page: Page, perSecond: number): Promise<Sample> {
      const [address, count] = [`bench.dashboard.${runs++}`, perSecond * SECONDS];
      await installTap(lab, gateway, address);
      await page.goto(new URL(`/#/tap?name=${address}`, gateway.url).href);
      await page.getByRole('status', { name: 'Stream' }).getByText('live').waitFor();

      const usage = await meter(page);
      await page.evaluate(RECORD);
      let sentAt = 0;
      const sample = await timeDeliveries(routeThrough(gateway, server, address, 0), count, async () => {
        await sendOrders(lab, address, perSecond);
        sentAt = clock();
        await until('the last message is shown', async () => (await read(page)).newest === `order-${count - 1}`, 50);
      });
      const behindMs = clock() - sentAt;
      const { frames, longTasks } = await page.evaluate<{ frames: number[]; longTasks: number }>('record');
      const { received, hasGap } = await read(page);
      if (received !== count || hasGap) throw new Error(`The page got ${received} messages of ${count}, or a gap.`);
      const { cpuSeconds, heapMiB } = await usage();
      const figures = {
        'Frame p50 ms': percentile(frames, 0.5),
        'Frame p99 ms': percentile(frames, 0.99),
        'Long tasks': longTasks,
        'Behind ms': behindMs,
        'Main thread %': (100 * cpuSeconds) / sample.seconds,
        'Heap MiB': heapMiB,
      };
      await gateway.data(`mutation { removeTap(input: { name: "${address}", deleteMessages: true }) { __typename } }`);
      return { ...sample, figures };
    }

    const contender = (name: string, perSecond: number): Contender => ({
      name,
      async run() {
        const browser = await launchChromium();
        const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
        return watch(page, perSecond).finally(() => browser.close());
      },
    });
    return [contender('Dashboard, 100 a second', 100), contender(FAST, 5000)];
  },
};
