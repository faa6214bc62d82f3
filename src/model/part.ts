import { once } from 'node:events';
import type { Logger } from './logger.ts';
import { Alarm } from './waiting.ts';

/** Something that works for as long as the gateway does. */
export interface Part {
  /** Works until the signal is aborted, and resolves once it has wound down. Never rejects. */
  run(signal: AbortSignal): Promise<void>;
}

export interface Loop {
  /** Logged as "<name> failed". */
  name: string;
  /** Without one, only the alarm starts a further run. */
  intervalMs?: number;
  /** The first run comes after an interval too. */
  waitsFirst?: boolean;
  /** Starts the next run early. */
  alarm?: Alarm;
  /** Only a run that never rejects can do without. */
  logger?: Logger;
  signal: AbortSignal;
}

/** Runs now and after each interval, until the signal is aborted. A run may return a shorter wait. */
export async function repeat(loop: Loop, runOnce: () => Promise<unknown>): Promise<void> {
  const { name, intervalMs = Number.POSITIVE_INFINITY, alarm = new Alarm(), logger, signal } = loop;
  if (loop.waitsFirst) await alarm.wait(intervalMs, signal);
  while (!signal.aborted) {
    const waitMs = await runOnce().catch((err: unknown) => {
      if (!logger) throw err;
      if (!signal.aborted) logger.warn({ err }, `${name} failed`);
    });
    await alarm.wait(typeof waitMs === 'number' ? Math.min(waitMs, intervalMs) : intervalMs, signal);
  }
}

/** For a part that only has to wind down. */
export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Something that has nothing to do but to be closed. */
export function closing(close: () => Promise<unknown>): Part {
  return { run: async (signal) => void (await aborted(signal).then(close)) };
}
