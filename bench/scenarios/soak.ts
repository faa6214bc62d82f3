import { setTimeout as sleep } from 'node:timers/promises';
import { type Subscriber, subscriber } from '../../test/durable/subscribers.ts';
import { type CpuSeconds, cpuSoFar, mapCpu } from '../cpu.ts';
import { type DiskUse, diskUse, onPostgres } from '../disk.ts';
import { type BenchGateway, prepareGateway, type StoreKind } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { median } from '../measure.ts';
import { checkMessage } from '../messages.ts';
import { produce } from '../producer.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { scrape } from '../scrape.ts';
import { installTap } from '../tap.ts';

const TAP = 'bench.soak';
const RATE = 1000;
const SEND_EVERY_MS = 10;
const READINGS = 200;
/** The share of a run's messages that retention keeps: 50,000 in ten minutes. */
const KEPT = 1 / 12;
/** As shares of the run: of ten minutes, the third and fourth, and the last two. */
const PERIODS = { early: [0.2, 0.4], late: [0.8, 1] } as const;
/** What counts as flat: late over early. */
const FLAT = 1.1;
const MOST_RESIDENT_MB = 300;
const CATCH_UP_MS = 60_000;
const STORES = { postgres: 'PostgreSQL', embedded: 'Embedded' } as const;

const STREAM = `subscription ($tap: String!) {
  batch: capturedMessages(tap: $tap, start: OLDEST) {
    cursor gaps { reason missed } messages { correlationId body { base64 } }
  }
}`;

interface Reading extends DiskUse {
  seconds: number;
  delivered: number;
  resident: number;
  cpu: CpuSeconds;
}

interface Reader extends Subscriber {
  /** The number of the message that is due, and how many before it were reported as trimmed. */
  tally: { next: number; missed: number };
}

function checkingReader({ url }: BenchGateway): Reader {
  const tally = { next: 0, missed: 0 };
  const reader = subscriber('ws', url, { query: STREAM, variables: { tap: TAP } }, ({ gaps, messages }) => {
    for (const { reason, missed } of gaps as { reason: string; missed: string }[]) {
      if (reason !== 'RETENTION') throw new Error(`A gap (${reason}) came after ${tally.next} messages.`);
      tally.next += Number(missed);
      tally.missed += Number(missed);
    }
    for (const { correlationId, body } of messages) {
      checkMessage(tally.next++, correlationId, Buffer.from(body?.base64 ?? '', 'base64'));
    }
  });
  return { ...reader, tally };
}

async function catchUp({ tally, failed }: Reader, total: number): Promise<void> {
  for (const deadline = Date.now() + CATCH_UP_MS; tally.next !== total; await Promise.race([sleep(50), failed])) {
    if (Date.now() > deadline) throw new Error(`A subscriber stopped at ${tally.next} messages of ${total}.`);
  }
}

/** Attaches both subscribers, and resolves with what takes the readings and makes the last checks. */
async function watched(lab: Lab, kind: StoreKind, total: number): Promise<() => Promise<Reading[]>> {
  // By default the stalled one would be cut off after ten minutes.
  const gateway = await prepareGateway(lab, kind, { limits: { maxStall: '24h' } });
  await gateway.start();
  await installTap(lab, gateway, TAP, { retention: { maxMessages: total * KEPT, maxBytes: 2 ** 40 } });
  const [healthy, stalled] = [checkingReader(gateway), checkingReader(gateway)];
  await Promise.all([healthy.opened, stalled.opened]);
  stalled.pause();

  return async () => {
    const start = performance.now();
    const readings: Reading[] = [];
    for (let index = 1; index <= READINGS; index++) {
      const dueAt = start + (index / READINGS) * (total / RATE) * 1000;
      await Promise.race([sleep(Math.max(0, dueAt - performance.now())), healthy.failed, stalled.failed]);
      const [seconds, delivered] = [(performance.now() - start) / 1000, healthy.tally.next];
      const [{ residentBytes: resident, cpuSeconds: node }, disk] = [
        await scrape(gateway),
        await diskUse(gateway.store),
      ];
      const all = cpuSoFar();
      const cpu = { ...all, node, postgres: kind === 'postgres' ? all.postgres : 0 };
      readings.push({ seconds, delivered, resident, cpu, ...disk });
      if (index % (READINGS / 10) > 0) continue;
      const sizes = [resident, disk.data, disk.wal].map((bytes) => Math.round(bytes / 1e6)).join(', ');
      console.error(`${STORES[kind]} after ${Math.round(seconds)} s, MB resident, of data and of log: ${sizes}`);
    }
    await catchUp(healthy, total);
    if (healthy.tally.missed > 0) throw new Error('Retention overtook the healthy subscriber.');
    stalled.resume();
    await catchUp(stalled, total);
    if (stalled.tally.missed === 0) throw new Error('Retention never overtook the stalled subscriber.');
    for (const reader of [healthy, stalled]) reader.disconnect();
    return readings;
  };
}

function sampleOf(all: Reading[], [from, to]: readonly [number, number]): Sample {
  const readings = all.slice(from * READINGS, to * READINGS);
  const [first, last] = [readings[0], readings.at(-1)] as [Reading, Reading];
  const peak = (among: Reading[], bytesOf: (reading: Reading) => number): number =>
    Math.max(...among.map(bytesOf)) / 1e6;
  return {
    messages: last.delivered - first.delivered,
    seconds: last.seconds - first.seconds,
    cpuSeconds: mapCpu((part) => last.cpu[part] - first.cpu[part]),
    figures: {
      'Resident MB': median(readings.map(({ resident }) => resident)) / 1e6,
      'Peak so far': peak(all.slice(0, to * READINGS), ({ resident }) => resident),
      'Data MB': peak(readings, ({ data }) => data),
      'WAL MB': peak(readings, ({ wal }) => wal),
    },
  };
}

export const scenario: Scenario = {
  title: 'A steady 1,000 messages a second, with retention at work and one stalled subscriber',
  runsOnce: true,
  targets(resultOf) {
    const figure = (period: string, name: string): number =>
      resultOf(`PostgreSQL, ${period}`).figures[name] ?? Number.NaN;
    const disk = (period: string): number => figure(period, 'Data MB') + figure(period, 'WAL MB');
    const growth = (name: string): number => figure('late', name) / figure('early', name);
    return [
      { label: 'Resident memory, late over early', value: growth('Resident MB'), most: FLAT },
      { label: 'Tables and indexes, late over early', value: growth('Data MB'), most: FLAT },
      { label: 'Disk with the write-ahead log, late over early', value: disk('late') / disk('early'), most: FLAT },
      { label: 'Peak resident MB', value: figure('late', 'Peak so far'), most: MOST_RESIDENT_MB },
    ];
  },
  async prepare(lab, { minutes }) {
    // By default the first checkpoint ends after nine minutes, and until then the log only grows, whoever writes.
    await onPostgres(lab.postgres.url, `alter system set checkpoint_timeout = '30s'`);
    await onPostgres(lab.postgres.url, 'select pg_reload_conf()');
    const total = minutes * 60 * RATE;
    const [watchPostgres, watchEmbedded] = [
      await watched(lab, 'postgres', total),
      await watched(lab, 'embedded', total),
    ];
    const broker = { port: lab.broker.port, ...lab.broker.users.app };
    const pace = { first: 0, count: total, perSecond: RATE, tickMs: SEND_EVERY_MS };
    const sending = produce({ broker, address: TAP, routing: 'multicast', ...pace });
    const [postgres, embedded] = await Promise.all([watchPostgres(), watchEmbedded(), sending]);
    return Object.entries({ postgres, embedded }).flatMap(([kind, readings]) =>
      Object.entries(PERIODS).map(([period, shares]) => ({
        name: `${STORES[kind as StoreKind]}, ${period}`,
        run: async () => sampleOf(readings, shares),
      })),
    );
  },
};
