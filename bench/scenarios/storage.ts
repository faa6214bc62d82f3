import { cpuSoFar, mapCpu } from '../cpu.ts';
import { onPostgres } from '../disk.ts';
import { filledGateway } from '../filled.ts';
import type { Lab } from '../lab.ts';
import { median } from '../measure.ts';
import { order } from '../orders.ts';
import { rowsOf } from '../rows.ts';
import type { Contender, Sample, Scenario } from '../scenario.ts';

/** Nearly three hours of a tap that gets one message a second. */
const SLOW_MESSAGES = 10_000;
const PAGES = 200;
const PAGE = 100;
const BYTES = 'Bytes each';
const NAMES = { rows: 'A row for each message', fast: 'Tapline', slow: 'Tapline, one message a commit' };

const SIZE = `select sum(pg_total_relation_size(oid)) as size from pg_class
  where relkind = 'r' and relnamespace::regnamespace::text in ('tapline', 'public')`;
const MESSAGES = `query ($tap: String!, $after: String) {
  tap(name: $tap) { messages(first: ${PAGE}, after: $after) { nodes { body { text } } pageInfo { endCursor hasNextPage } } }
}`;

interface Page {
  nodes: { body: { text: string } }[];
  pageInfo: { endCursor: string; hasNextPage: boolean };
}

async function filling<Filled>(messages: number, fill: () => Promise<Filled>): Promise<[Sample, Filled]> {
  const [before, start] = [cpuSoFar(), performance.now()];
  const filled = await fill();
  const [after, seconds] = [cpuSoFar(), (performance.now() - start) / 1000];
  return [{ messages, seconds, cpuSeconds: mapCpu((part) => after[part] - before[part]) }, filled];
}

const bytesEach = async (url: string, count: number): Promise<number> =>
  Number((await onPostgres(url, SIZE))[0]?.size) / count;

function tapline(lab: Lab, name: string, count: number, atOnce: number): Contender {
  const tap = `bench.${atOnce}`;
  return {
    name,
    async run() {
      const [sample, gateway] = await filling(count, () =>
        filledGateway(lab, 'postgres', { tap, count, atOnce, messageOf: order }),
      );
      const times: number[] = [];
      for (let [first, after] = [0, null as string | null]; times.length < PAGES; ) {
        const start = performance.now();
        const { nodes, pageInfo } = (await gateway.data<{ tap: { messages: Page } }>(MESSAGES, { tap, after })).tap
          .messages;
        times.push(performance.now() - start);
        const isRight = nodes.every(({ body }, index) => body.text === order(first + index).body.toString());
        if (!isRight || nodes.length === 0) throw new Error(`The page at ${first} is wrong.`);
        [first, after] = pageInfo.hasNextPage ? [first + PAGE, pageInfo.endCursor] : [0, null];
      }
      const { url } = gateway.store as { url: string };
      return { ...sample, figures: { [BYTES]: await bytesEach(url, count), 'Page ms': median(times) } };
    },
  };
}

export const scenario: Scenario = {
  title: 'Tables and indexes of JSON orders of 1 KiB, on PostgreSQL; the rate includes making them',
  runsOnce: true,
  targets(resultOf) {
    const share = (name: string): number =>
      Number(resultOf(name).figures[BYTES]) / Number(resultOf(NAMES.rows).figures[BYTES]);
    return [
      { label: 'Disk, of a row for each message', value: share(NAMES.fast), most: 0.33 },
      { label: 'The same for a slow tap', value: share(NAMES.slow), most: 1 },
    ];
  },
  prepare: async (lab) => [
    {
      name: NAMES.rows,
      async run() {
        const [sample, url] = await filling(lab.messages, () => rowsOf(lab, lab.messages, order));
        return { ...sample, figures: { [BYTES]: await bytesEach(url, lab.messages) } };
      },
    },
    tapline(lab, NAMES.fast, lab.messages, 1000),
    tapline(lab, NAMES.slow, SLOW_MESSAGES, 1),
  ],
};
