import { expect, test } from 'vitest';
import { DrainLoop } from '../../src/ingest/drain-loop.ts';
import { Failure } from '../../src/model/failure.ts';
import { Inbox } from '../../src/port/inbox.ts';

/** A loop past its first batch, whose counters are read only on request. Each reading waits for the test's answer. */
async function started() {
  const inbox = new Inbox();
  const readings = [];
  const take = () => inbox.take(10, 1000);
  const loop = new DrainLoop({
    inbox,
    take,
    read: () => new Promise((resolve, reject) => readings.push({ resolve, reject })),
    dueAt: () => Number.POSITIVE_INFINITY,
    start: async () => take(),
    account: async (buffer) => ({ ...take(), buffer }),
  });
  const batches = loop.batches(new AbortController().signal);
  const next = async () => (await batches.next()).value;
  await next();
  return { loop, inbox, readings, next, arrive: (message) => inbox.add({ message, bytes: 1 }) };
}

test('copies flow while readings hang or fail, and three failures in a row are a problem until one works', async () => {
  const { loop, readings, next, arrive } = await started();
  for (const number of [1, 2, 3]) {
    expect(loop.problem).toBeNull();
    loop.readNow();
    arrive(number);
    expect([(await next()).messages, readings.length]).toEqual([[number], number]);
    readings.at(-1).reject(new Error('Management is away.'));
    await new Promise(setImmediate);
  }
  expect(loop.problem).toBe('Messages are captured, but losses cannot be counted. Management is away.');

  loop.readNow();
  const batch = next();
  await expect.poll(() => readings.length).toBe(4);
  readings.at(-1).resolve('counted');
  expect([(await batch).buffer, loop.problem]).toEqual(['counted', null]);
});

test('what arrived before a drain failed is handed out first', async () => {
  const { inbox, next, arrive } = await started();
  arrive('last');
  inbox.fail(new Failure('BROKER_UNREACHABLE', 'The link is gone.'));
  expect((await next()).messages).toEqual(['last']);
  await expect(next()).rejects.toThrow('The link is gone.');
});
