import { expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { matching } from '../../src/config/values.ts';
import { register, vendorOf, vendors } from '../../src/port/registry.ts';

function brokerWith(keys: object) {
  const nodes = [{ name: 'a', management: 'http://127.0.0.1', amqp: 'amqp://127.0.0.1' }];
  return parseConfig({ brokers: [{ name: 'main', username: 'u', password: 'p', nodes, ...keys }] }).brokers[0];
}

it("a vendor's required key is required of its own brokers only", () => {
  const like = vendorOf('rabbitmq');
  register({ ...like, kind: 'third', config: { ...like.config, keys: { region: matching('a region', /^\w+$/) } } });
  onTestFinished(() => void vendors.pop());

  expect(brokerWith({ kind: 'third', region: 'west' })).toMatchObject({ region: 'west' });
  expect(() => brokerWith({ kind: 'third' })).toThrow('brokers[0].region: missing; expected a region.');
  expect(() => brokerWith({ kind: 'third', region: 'a b' })).toThrow(/a problem:\n.*region: expected a region.$/);
  expect(brokerWith({ kind: 'artemis' })).toMatchObject({ tapRole: 'tapline' });
  expect(() => brokerWith({ kind: 'artemis', region: 'west' })).toThrow('only a broker of kind third');
});

it('takes wildcards only as three different characters', () => {
  const mqtt = { delimiter: '/', singleWord: '+', anyWords: '#' };
  const withWildcards = (wildcards) => () => brokerWith({ kind: 'artemis', wildcards });
  expect(withWildcards(mqtt)()).toMatchObject({ wildcards: mqtt });
  expect(brokerWith({ kind: 'artemis' })).not.toHaveProperty('wildcards');
  expect(withWildcards({ ...mqtt, anyWords: '+' })).toThrow('wildcards: expected three different characters');
  expect(withWildcards({ ...mqtt, delimiter: '//' })).toThrow('wildcards.delimiter: expected one character');
  expect(withWildcards({ ...mqtt, anyWords: null })).toThrow('wildcards.anyWords: empty; expected one character');
  expect(withWildcards({ delimiter: '/', anyWords: '#' })).toThrow('wildcards.singleWord: missing');
});
