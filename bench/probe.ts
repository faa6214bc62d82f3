import { setTimeout as sleep } from 'node:timers/promises';
import type { Running } from '../src/sandbox/workspace.ts';

/** Loaded into a server, where each signal prints a reading. */
const PROBE = `const print = (reading) => console.log('reading ' + JSON.stringify({ at: performance.now(), ...reading }));
process.on('SIGWINCH', () => print({ ...process.cpuUsage(), rss: process.memoryUsage.rss() }));
process.on('SIGUSR2', () => {
  gc();
  gc();
  print(process.memoryUsage());
});`;

/** The Node process that `start` spawns can then be read with the functions below. */
export async function probed(start: () => Promise<Running>): Promise<Running> {
  const before = process.env.NODE_OPTIONS ?? '';
  process.env.NODE_OPTIONS = `${before} --expose-gc --import=data:text/javascript,${encodeURIComponent(PROBE)}`;
  try {
    return start();
  } finally {
    process.env.NODE_OPTIONS = before;
  }
}

async function read<Reading>(server: Running, signal: NodeJS.Signals): Promise<Reading> {
  const latest = (): string | undefined =>
    server
      .output()
      .match(/(?<=^reading )\{.*\}$/gm)
      ?.at(-1);
  const before = latest();
  server.signal(signal);
  while (latest() === before) {
    if (!server.alive()) throw new Error(`The server ended.\n${server.output()}`);
    await sleep(5);
  }
  return JSON.parse(latest() ?? '');
}

/** Of that process alone, with its threads. */
export async function usageOf(server: Running): Promise<{ cpuSeconds: number; residentBytes: number }> {
  const { user, system, rss } = await read<NodeJS.CpuUsage & { rss: number }>(server, 'SIGWINCH');
  return { cpuSeconds: (user + system) / 1e6, residentBytes: rss };
}

/** What is left after a garbage collection. */
export function memoryOf(server: Running): Promise<NodeJS.MemoryUsage> {
  return read(server, 'SIGUSR2');
}
