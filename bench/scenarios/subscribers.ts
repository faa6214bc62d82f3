import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../src/model/waiting.ts';
import type { Running } from '../../src/sandbox/workspace.ts';
import { type Batch, type Subscriber, subscriber } from '../../test/durable/subscribers.ts';
import { sendAmqp } from '../../test/support/clients/amqp.ts';
import { cpuSoFar, mapCpu } from '../cpu.ts';
import { type BenchGateway, prepareGateway } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { checkMessage, messagesOf } from '../messages.ts';
import { memoryOf, probed } from '../probe.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { installTap } from '../tap.ts';

const TAP = 'bench.subscribers';
const MOST_MESSAGES = 50_000;
const MEMORY_READINGS = 5;
const STALL_MS = 60_000;

const STREAM = `subscription ($tap: String!, $filter: MessageFilter) {
  batch: capturedMessages(tap: $tap, start: OLDEST, filter: $filter) {
    cursor gaps { reason } messages { correlationId body { base64 } }
  }
}`;

type Neighbour = 'stalled' | 'never-matching';

async function describeMemory(gateway: Running): Promise<string> {
  const { heapUsed, external, rss } = await memoryOf(gateway);
  const mib = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  return `${mib(heapUsed + external)} of heap and buffers, ${mib(rss)} resident`;
}

/** Checks every message. `reach` resolves once that many have come. */
function checkingReader({ url }: BenchGateway): Subscriber & { reach(count: number): Promise<void> } {
  let read = 0;
  let wake = (): void => undefined;
  const reader = subscriber('ws', url, { query: STREAM, variables: { tap: TAP } }, ({ gaps, messages }: Batch) => {
    if (gaps.length > 0) throw new Error(`A gap came after ${read} messages.`);
    for (const { correlationId, body } of messages) {
      checkMessage(read++, correlationId, Buffer.from(body?.base64 ?? '', 'base64'));
    }
    wake();
  });
  async function reach(count: number): Promise<void> {
    const reached = new Promise<true>((resolve) => {
      wake = () => read >= count && resolve(true);
      wake();
    });
    if (await within(STALL_MS, Promise.race([reached, reader.failed]))) return;
    throw new Error(`A subscriber stopped at ${read} messages of ${count}.`);
  }
  return { ...reader, reach };
}

function neverMatching({ url }: BenchGateway): Subscriber {
  const variables = { tap: TAP, filter: { bodyContains: 'in no message' } };
  return subscriber('ws', url, { query: STREAM, variables }, ({ messages }) => {
    if (messages.length > 0) throw new Error('The filter that should never match did.');
  });
}

async function disconnect(gateway: BenchGateway, subscribers: Subscriber[]): Promise<void> {
  for (const each of subscribers) each.disconnect();
  const query = `{ tap(name: "${TAP}") { readers } }`;
  for (const deadline = Date.now() + STALL_MS; Date.now() < deadline; await sleep(10)) {
    if ((await gateway.data<{ tap: { readers: number } }>(query)).tap.readers === 0) return;
  }
  throw new Error('The gateway kept a reader that had disconnected.');
}

/** Fills the tap with all three subscribers attached, and prints the gateway's memory on the way. */
async function fillLive({ broker }: Lab, gateway: BenchGateway, running: Running, total: number): Promise<void> {
  const [fast, stalled, unmatched] = [checkingReader(gateway), checkingReader(gateway), neverMatching(gateway)];
  await Promise.all([fast.opened, stalled.opened, unmatched.opened]);
  stalled.pause();
  const step = Math.ceil(total / MEMORY_READINGS);
  for (let first = 0; first < total; first += step) {
    const count = Math.min(step, total - first);
    await sendAmqp(broker, TAP, messagesOf({ first, count }), { routing: 'multicast' });
    await Promise.race([fast.reach(first + count), unmatched.failed]);
    console.error(`Gateway memory after ${first + count} messages: ${await describeMemory(running)}`);
  }
  stalled.resume();
  await stalled.reach(total);
  await disconnect(gateway, [fast, stalled, unmatched]);
}

/** All start at the oldest message, so that no producer sets the pace. */
async function replay(gateway: BenchGateway, messages: number, beside: Neighbour[]): Promise<Sample> {
  const others: Subscriber[] = [];
  if (beside.includes('stalled')) {
    const stalled = checkingReader(gateway);
    await stalled.opened;
    stalled.pause();
    others.push(stalled);
  }
  const [cpuAtStart, start] = [cpuSoFar(), performance.now()];
  if (beside.includes('never-matching')) others.push(neverMatching(gateway));
  const fast = checkingReader(gateway);
  await Promise.race([fast.reach(messages), ...others.map(({ opened, failed }) => opened.then(() => failed))]);
  const [seconds, cpuAtEnd] = [(performance.now() - start) / 1000, cpuSoFar()];
  await disconnect(gateway, [fast, ...others]);
  return { messages, seconds, cpuSeconds: mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]) };
}

export const scenario: Scenario = {
  title: 'A WebSocket subscriber reading up to 50,000 stored 1 KiB messages',
  async prepare(lab) {
    const total = Math.min(lab.messages, MOST_MESSAGES);
    const gateway = await prepareGateway(lab, 'postgres');
    const running = await probed(gateway.start);
    await installTap(lab, gateway, TAP);
    await fillLive(lab, gateway, running, total);
    return [
      { name: 'Alone', run: () => replay(gateway, total, []) },
      { name: 'Beside a stalled one', run: () => replay(gateway, total, ['stalled']) },
      {
        name: 'Beside a stalled and a never-matching one',
        run: () => replay(gateway, total, ['stalled', 'never-matching']),
      },
    ];
  },
};
