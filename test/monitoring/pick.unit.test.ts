import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { matchesGlob, pickQueues } from '../../src/server/metrics/pick.ts';
import '../../src/vendors/index.ts';

function settingsOf(metrics) {
  const nodes = [{ name: 'one', management: 'http://mq', amqp: 'amqp://mq' }];
  const broker = { name: 'main', kind: 'rabbitmq', username: 'u', password: 'p', nodes, metrics };
  return parseConfig({ brokers: [broker] }).brokers[0].metrics;
}

test('a pattern matches as the regular expression of it would', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const agrees = (pattern, name) => {
    const expression = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);
    expect(matchesGlob(pattern, name)).toBe(expression.test(name));
  };
  fc.assert(fc.property(text('a', 'b', '.', '*'), text('a', 'b', '.'), agrees), { seed: 1, numRuns: 3000 });
});

test('the cap keeps dead-letter queues first, and counts a queue on several nodes once', () => {
  const settings = settingsOf({ queues: ['*'], deadLetterQueues: ['*-dlq'], vhosts: ['shop*'], maxQueues: 2 });
  const queues = ['c', 'b', 'z-dlq', 'a', 'a', 'c'].map((name) => ({ vhost: 'shop', name }));
  const { kept, omitted } = pickQueues(settings, [{ vhost: 'other', name: 'a-dlq' }, ...queues]);
  expect(Object.fromEntries(kept)).toEqual({ '["shop","z-dlq"]': true, '["shop","a"]': false });
  expect(omitted).toBe(2);
});

test.each([
  [{ queues: ['orders.#'] }, /metrics\.queues\[0\]: expected a name in which \* stands for any text/],
  [{ queues: 'orders' }, /metrics\.queues: expected a list/],
  [{ maxQueues: 5 }, /metrics: expected a pattern in queues or deadLetterQueues/],
  [{ queues: ['*'], maxQueues: 0 }, /metrics\.maxQueues: expected a whole number from 1/],
])('%j is refused', (metrics, cause) => {
  expect(() => settingsOf(metrics)).toThrow(cause);
});
