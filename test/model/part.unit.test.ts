import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { repeat } from '../../src/model/part.ts';
import { Alarm } from '../../src/model/waiting.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it('a loop goes on after a failure, takes a shorter wait but no longer one, and ends with its signal', async () => {
  const stop = new AbortController();
  const logger = { warn: vi.fn() };
  const startedAt = Date.now();
  const times: number[] = [];
  const ended = repeat({ name: 'work', intervalMs: 100, logger, signal: stop.signal }, async () => {
    if (times.push(Date.now() - startedAt) === 1) throw new Error('once');
    return times.length === 2 ? 10 : 5000;
  });
  await vi.advanceTimersByTimeAsync(250);
  stop.abort();
  await ended;
  expect(times).toEqual([0, 100, 110, 210]);
  expect(logger.warn.mock.calls).toEqual([[{ err: new Error('once') }, 'work failed']]);
});

it('a loop without an interval runs only for its alarm, and rings during a run count as one', async () => {
  const stop = new AbortController();
  const alarm = new Alarm();
  let runs = 0;
  const ended = repeat({ name: 'work', alarm, waitsFirst: true, signal: stop.signal }, async () => {
    if (++runs === 1) for (const _ of [1, 2]) alarm.ring();
  });
  // Longer than any timer can wait.
  await vi.advanceTimersByTimeAsync(2 ** 32);
  expect(runs).toBe(0);
  alarm.ring();
  await vi.advanceTimersByTimeAsync(0);
  expect(runs).toBe(2);
  stop.abort();
  await ended;
});
