import { expect, onTestFinished, test, vi } from 'vitest';
import { deadLetterAddressesOf } from '../../src/vendors/artemis/inventory/dead-letters.ts';

test('the dead-letter addresses of 10,000 addresses are read once in five minutes, and again after a failure', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const names = Array.from({ length: 10_000 }, (_, n) => `a${n}`);
  let readings = 0;
  const read = deadLetterAddressesOf({
    async query(build) {
      const { json } = build({ broker: 'broker' });
      if (json)
        return {
          answers: { json: { json: () => ({ deadLetterAddress: json.arguments[0] === 'a9999' ? 'rare' : 'DLQ' }) } },
        };
      if (++readings === 1) throw new Error('down');
      return { answers: { names: { value: () => names } } };
    },
  });
  await expect(read()).rejects.toThrow('down');
  expect(await Promise.all([read(), read()])).toEqual(Array(2).fill(new Set(['DLQ', 'rare'])));
  vi.advanceTimersByTime(299_000);
  await read();
  expect(readings).toBe(2);
  vi.advanceTimersByTime(1000);
  await read();
  expect(readings).toBe(3);
});
