import fc from 'fast-check';
import { type GraphQLFieldConfig, GraphQLObjectType, GraphQLSchema, GraphQLString, graphql } from 'graphql';
import { expect, test, vi } from 'vitest';
import { containsPattern, matchesAddress } from '../../src/access/address-pattern.ts';
import { Scope } from '../../src/access/grant.ts';
import { withheldFrom } from '../../src/access/withhold.ts';
import { OPEN_TO_NARROWED } from '../../src/graphql/access/narrowing.ts';
import { enforceRules, needs } from '../../src/graphql/access/rules.ts';
import { whole } from '../../src/model/place.ts';
import { placeOfResource, resourceKind } from '../../src/port/registry.ts';
import { StatusFeed } from '../../src/reconcile/status/feed.ts';
import { onArtemis } from '../../src/vendors/artemis/places.ts';
import { bindingName, nameInVhost } from '../../src/vendors/rabbitmq/routing/model.ts';
import { ROOT_FIELDS } from '../graphql/root-fields.ts';

const SEEDED = { seed: 7, numRuns: 300 };
const dotted = (...words) =>
  fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 4 }).map((each) => each.join('.'));
const pattern = dotted('a', 'b', '*', '#');
const longer = (addresses) => addresses.flatMap((address) => ['a', 'b', 'c'].map((word) => `${address}.${word}`));
const ADDRESSES = [1, 2, 3, 4].reduce((all) => [...new Set([...all, ...longer(all)])], ['a', 'b', 'c']);

test('a match within a grant matches no address outside it', () => {
  let within = 0;
  fc.assert(
    fc.property(fc.array(pattern, { maxLength: 3 }), pattern, (addresses, match) => {
      if (!new Scope({ addresses }).covers(onArtemis('main', match))) return;
      within++;
      const matched = ADDRESSES.filter((address) => matchesAddress(match, address));
      expect(matched.filter((address) => !addresses.some((each) => matchesAddress(each, address)))).toEqual([]);
    }),
    SEEDED,
  );
  expect(within).toBeGreaterThan(30);
});

test('a pattern contains itself, and a plain address just when it matches it', () => {
  fc.assert(
    fc.property(pattern, dotted('a', 'b'), (outer, address) => {
      expect(containsPattern(outer, outer)).toBe(true);
      expect(containsPattern(outer, address)).toBe(matchesAddress(outer, address));
    }),
    SEEDED,
  );
});

test('a thing with two ends is covered just when each is', () => {
  fc.assert(
    fc.property(fc.array(pattern, { maxLength: 3 }), pattern, pattern, (addresses, address, forwardingAddress) => {
      const scope = new Scope({ addresses });
      const divert = { broker: 'main', kind: 'DIVERT', spec: { address, forwardingAddress } };
      const ends = [address, forwardingAddress].map((end) => scope.covers(onArtemis('main', end)));
      expect(scope.covers(placeOfResource(divert))).toBe(!ends.includes(false));
    }),
    SEEDED,
  );
});

test("a tap on `address::queue` lies on the address, whatever the queue's name", () => {
  const tapOn = (address) =>
    placeOfResource({ broker: 'main', kind: 'TAP', spec: { source: { artemis: { address } } } });
  const scope = new Scope({ addresses: ['*.eu'] });
  expect(['payroll::copy.eu', 'orders.eu::copy'].map((name) => scope.covers(tapOn(name)))).toEqual([false, true]);
});

test("a RabbitMQ record's name gives the place that its spec gives", () => {
  const text = fc.string({ unit: fc.constantFrom('a', '/', '%', '2', '5', 'F') });
  fc.assert(
    fc.property(text, text, text, (vhost, source, destination) => {
      const spec = { vhost, source, destination, routingKey: source, arguments: {} };
      const binding = { broker: 'r', kind: 'EXCHANGE_BINDING', name: bindingName(spec), spec };
      const policy = { broker: 'r', kind: 'POLICY', name: nameInVhost(vhost, source), spec };
      for (const record of [binding, policy])
        expect(resourceKind(record.kind).placeOfName(record.broker, record.name)).toEqual(placeOfResource(record));
    }),
    SEEDED,
  );
});

test.each([
  [{ brokers: ['main'] }, whole('main'), true],
  [{ brokers: ['main'] }, onArtemis('other', 'a'), false],
  [{ brokers: [] }, onArtemis('main'), false],
  [{ addresses: [] }, onArtemis('main', 'a'), false],
  [{ addresses: ['#'] }, whole('main'), true],
  [{ addresses: ['a.#'] }, whole('rabbit', 'shop'), false],
  [{ addresses: ['a.*'] }, onArtemis('main', 'a.#'), false],
  [{ addresses: ['a.*'] }, { broker: 'rabbit', vhost: '/', names: ['a.#'] }, true],
  [{ addresses: ['#.open'] }, onArtemis('main', 'closed::queue.open'), false],
  [{ vhosts: ['shop'] }, whole('rabbit', 'shop'), true],
  [{ vhosts: ['shop'] }, whole('rabbit'), false],
  [{ vhosts: ['#'] }, whole('rabbit', 'shop'), false],
  [{ vhosts: ['shop'], brokers: ['main'] }, onArtemis('main', 'a'), false],
  [{ vhosts: ['shop'], addresses: ['a'] }, onArtemis('main', 'a'), false],
  [{ vhosts: ['shop'], brokers: ['main'], addresses: ['a'] }, onArtemis('main', 'a'), true],
  [{ vhosts: ['shop'], brokers: ['rabbit'], addresses: ['#'] }, whole('rabbit'), false],
])('the grant %j covers %j: %s', (narrowing, place, isCovered) => {
  expect(new Scope(narrowing).covers(place)).toBe(isCovered);
});

test('a message keeps the names within a grant, and loses any other', () => {
  const scope = new Scope({ addresses: ['a'] });
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('"', '\\', 'x', ' ', '\n') }), (name) => {
      expect(withheldFrom(scope, `${JSON.stringify(name)} starves "a".`)).toBe('(withheld) starves "a".');
    }),
    SEEDED,
  );
});

test('a root field that is not listed as open refuses a narrowed grant', async () => {
  const resolve = vi.fn(() => 'all');
  const novel: GraphQLFieldConfig<unknown, unknown> = { type: GraphQLString, ...needs('viewer', 'New.'), resolve };
  const schema = enforceRules(
    new GraphQLSchema({ query: new GraphQLObjectType({ name: 'Query', fields: { novel } }) }),
  );
  const principal = { id: 'token:a', role: 'admin', narrowing: { brokers: ['main'] } };
  const { errors } = await graphql({ schema, source: '{ novel }', contextValue: { principal } });
  expect(errors[0].originalError.code).toBe('FORBIDDEN');
  expect(resolve).not.toHaveBeenCalled();
  expect(ROOT_FIELDS.map(({ coordinate }) => coordinate)).toEqual(expect.arrayContaining([...OPEN_TO_NARROWED]));
});

test('a narrowed stream of statuses passes over what is outside the grant, and can be ended while it waits', async () => {
  const tapOn = (address) => ({
    id: address,
    broker: 'main',
    kind: 'TAP',
    spec: { source: { artemis: { address } } },
    status: {},
  });
  const stopHearing = vi.fn();
  const peers = { hear: () => stopHearing, tell() {}, living: async () => [] };
  const feed = new StatusFeed({ owned: async () => [], outage: () => null }, peers);
  const stream = feed.within(new Scope({ addresses: ['a'] })).open({}, false);
  const first = stream.next();
  for (const address of ['b', 'a']) feed.publish({ resource: tapOn(address), isForgotten: false });
  expect((await first).value.resource.id).toBe('a');
  const waiting = stream.next();
  await stream.return();
  expect((await waiting).done).toBe(true);
  await expect.poll(() => stopHearing).toHaveBeenCalledOnce();
});
