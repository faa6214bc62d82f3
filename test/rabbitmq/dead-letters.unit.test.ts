import { expect, test } from 'vitest';
import { deadLetterTest } from '../../src/vendors/rabbitmq/topology/dead-letters.ts';

const TYPES = { '': 'direct', direct: 'direct', topic: 'topic', fanout: 'fanout', work: 'direct' };

function queue(name: string, { to, key, ttl, consumers = 0, byPolicy = false } = {}) {
  const settings = { 'dead-letter-exchange': to, 'dead-letter-routing-key': key, 'message-ttl': ttl };
  const given = Object.entries(settings).map(([setting, value]) => [`x-${setting}`, value]);
  return {
    name,
    counters: { consumerCount: BigInt(consumers) },
    arguments: { value: byPolicy ? {} : Object.fromEntries(given) },
    effectivePolicy: byPolicy ? { value: settings } : null,
  };
}

/** Each route is an exchange, a key and a destination. */
function deadAmong(queues, ...routes: string[][]) {
  const bindings = [...routes, ...queues.map(({ name }) => ['', name, name])].map(
    ([name, routingKey, destination]) => ({
      ...{ name, routingKey, destination },
      destinationType: destination in TYPES ? 'EXCHANGE' : 'QUEUE',
    }),
  );
  const exchanges = Object.entries(TYPES).map(([name, type]) => ({ name, type }));
  return queues.filter(deadLetterTest({ queues, exchanges, bindings })).map(({ name }) => name);
}

test.each([
  [{ to: 'direct', key: 'a' }, ['a']],
  [{ to: 'direct' }, ['a', 'b']],
  [{ to: 'topic', key: 'a.eu', byPolicy: true }, ['a']],
  [{ to: 'topic', key: 'c' }, []],
  [{ to: 'fanout', key: 'b' }, ['b']],
  [{ to: '', key: 'b' }, ['b']],
  [{ to: '' }, []],
  [{ to: 'direct', key: 'a', ttl: 1000 }, ['a']],
])('dead letters sent as %o reach %o', (settings, reached) => {
  const routes = ['direct a a', 'direct b b', 'topic a.* a', 'topic b b', 'fanout - topic', 'topic b fanout'];
  const queues = [queue('source', settings), queue('a'), queue('b')];
  expect(deadAmong(queues, ...routes.map((route) => route.split(' ')))).toEqual(reached);
});

test.each([0, 1])('a work queue with %i consumers takes no dead letters from its retry queue', (consumers) => {
  const queues = [queue('orders', { to: 'fanout', consumers }), queue('retry', { to: 'work', ttl: 5000 })];
  expect(deadAmong(queues, ['work', 'orders', 'orders'], ['fanout', '', 'retry'])).toEqual(['retry']);
});

test('a consumed queue takes dead letters, unless they come from a delay or it has its own', () => {
  const isDead = (source, target) =>
    deadAmong([queue('a', { to: '', key: 'b', ...source }), queue('b', { consumers: 1, ...target })]).includes('b');
  expect([isDead({}, {}), isDead({ ttl: 1000 }, {}), isDead({}, { to: 'fanout' })]).toEqual([true, false, false]);
});
