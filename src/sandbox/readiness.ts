import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, StartupError } from '../model/failure.ts';

const START_LIMIT_MS = 120_000;
const LOG_LINES_SHOWN = 15;

export interface Starting {
  label: string;
  /** Rejects until the server is ready. */
  probe(): Promise<void>;
  alive(): boolean | Promise<boolean>;
  /** What to show if it does not get ready. */
  log(): Promise<string>;
}

export async function untilReady(server: Starting, signal?: AbortSignal): Promise<void> {
  const deadline = Date.now() + START_LIMIT_MS;
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await server.probe();
    } catch (cause) {
      const alive = await server.alive();
      if (!alive || Date.now() > deadline) {
        const what = alive
          ? `was not ready in ${START_LIMIT_MS / 1000} s (${messageOf(cause)})`
          : 'exited as it started';
        throw new StartupError(`${server.label} ${what}. Its log ends:\n${await server.log()}`, { cause });
      }
    }
    await sleep(100);
  }
}

/** Without stack frames, which would crowd out the cause. */
export function lastLines(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() && !/^\s+(at |\.\.\. \d+ more)/.test(line));
  return lines.slice(-LOG_LINES_SHOWN).join('\n');
}
