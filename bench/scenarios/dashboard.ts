import rhea from 'rhea';
import { openTab, pacedProxy, recordFrames, type Tab } from '../browser.ts';
import { type BenchGateway, prepareGateway } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { routeThrough, timeDeliveries } from '../live.ts';
import { bodyOf } from '../messages.ts';
import { probed } from '../probe.ts';
import type { Contender, Sample, Scenario } from '../scenario.ts';
import { clock } from '../schedule.ts';
import { installTap } from '../tap.ts';
import { until } from '../until.ts';

const SECONDS = 15;
const [LIVE, STORED] = ['Live, 5,000 a second', 'Stored, 5,000 a second'];
/** A little over what one message takes in a frame, with the fields that the page asks for: a preview, not the body. */
const WIRE_BYTES = 510;

const READ = `({
  received: Number(document.querySelector('.received').textContent.replace(/\\D/g, '')),
  newest: document.querySelector('.line:last-child > .key')?.textContent,
  hasGap: /gap/i.test(document.querySelector('.tail > footer').textContent) || !!document.querySelector('.line.gap, [aria-label=Losses]'),
})`;

const STATE = `document.querySelector('[aria-label=Stream]')?.textContent`;
const TOGGLE = `document.querySelector('.tail .toggle').click()`;

const read = (page: Tab): Promise<{ received: number; newest?: string; hasGap: boolean }> => page.evaluate(READ);

/** The other scenarios' bodies are not text, so they would have no preview. */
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

async function storedIn(gateway: BenchGateway, tap: string): Promise<number> {
  const query = `{ tap(name: "${tap}") { storage { messages } } }`;
  return Number((await gateway.data<{ tap: { storage: { messages: string } } }>(query)).tap.storage.messages);
}

/** Starts counting, and returns what reads the main thread's CPU seconds and the heap that a collection leaves. */
async function meter({ call }: Tab): Promise<() => Promise<{ cpuSeconds: number; heapMiB: number }>> {
  await call('Performance.enable', { timeDomain: 'threadTicks' });
  return async () => {
    const { metrics } = await call<{ metrics: { name: string; value: number }[] }>('Performance.getMetrics');
    await call('HeapProfiler.collectGarbage');
    const { usedSize } = await call<{ usedSize: number }>('Runtime.getHeapUsage');
    const cpuSeconds = metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN;
    return { cpuSeconds, heapMiB: usedSize / 2 ** 20 };
  };
}

export const scenario: Scenario = {
  title: `The dashboard's live tail in headless Chromium, for ${SECONDS} seconds of non-durable 1 KiB JSON messages`,
  targets: (resultOf) =>
    [LIVE, STORED].flatMap((name) => [
      {
        label: `${name}: ms between frames at p99`,
        value: resultOf(name).figures['Frame p99 ms'] ?? Number.NaN,
        most: 50,
      },
      { label: `${name}: messages shown a second`, value: resultOf(name).rate.median, least: 4750 },
    ]),
  async prepare(lab) {
    const gateway = await prepareGateway(lab, 'postgres');
    const server = await probed(gateway.start);
    let runs = 0;

    async function watch(page: Tab, address: string, perSecond: number, isStored: boolean): Promise<Sample> {
      const count = perSecond * SECONDS;
      await until('the tail is live', async () => (await page.evaluate(STATE)) === 'live', 100);
      if (isStored) {
        await page.evaluate(TOGGLE);
        await sendOrders(lab, address, perSecond);
        await until('all is stored', async () => (await storedIn(gateway, address)) === count, 250);
      }

      const usage = await meter(page);
      const readFrames = await recordFrames(page);
      const sample = await timeDeliveries(routeThrough(gateway, server, address, 0), count, async () => {
        await (isStored ? page.evaluate(TOGGLE) : sendOrders(lab, address, perSecond));
        await until('the last message is shown', async () => (await read(page)).newest === `order-${count - 1}`, 100);
      });
      const [, ofFrames] = await readFrames();
      const { received, hasGap } = await read(page);
      if (received !== count || hasGap) throw new Error(`The page got ${received} messages of ${count}, or a gap.`);
      const { cpuSeconds, heapMiB } = await usage();
      const figures = { ...ofFrames, 'Main thread %': (100 * cpuSeconds) / sample.seconds, 'Heap MiB': heapMiB };
      await gateway.data(`mutation { removeTap(input: { name: "${address}", deleteMessages: true }) { __typename } }`);
      return { ...sample, figures };
    }

    const contender = (name: string, perSecond: number, isStored = false): Contender => ({
      name,
      async run() {
        const address = `bench.dashboard.${runs++}`;
        await installTap(lab, gateway, address);
        const { port } = new URL(gateway.url);
        // Stored messages come at the same pace, with no producer, broker or ingest on the browser's cores.
        const proxy = isStored ? await pacedProxy(Number(port), perSecond * WIRE_BYTES) : null;
        const page = await openTab(lab.workspace, `http://127.0.0.1:${proxy?.port ?? port}/#/tap?name=${address}`);
        return watch(page, address, perSecond, isStored).finally(() => page.close().finally(proxy?.close));
      },
    });
    return [contender('Live, 100 a second', 100), contender(LIVE, 5000), contender(STORED, 5000, true)];
  },
};
