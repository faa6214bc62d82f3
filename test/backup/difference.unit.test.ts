import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { differenceOf } from '../../src/backup/difference.ts';
import { differenceLines } from '../../src/cli/backups-diff.ts';
import { artemisFormat } from '../../src/vendors/artemis/definitions/facet.ts';
import { rabbitFormat } from '../../src/vendors/rabbitmq/definitions/facet.ts';

const between = (format, ...files) => differenceOf(...files.map((file) => format.objects(JSON.stringify(file))));
const parameter = (component, value) => ({ vhost: '/', component, name: 'north', value });
const rabbit = (lists) => ({ rabbit_version: '4.2.5', vhosts: [{ name: '/' }], ...lists });

describe('the difference between RabbitMQ definitions', () => {
  it('ignores order, spelling, taps and what the broker makes for itself', () => {
    const queue = (name, fields = {}) => ({ vhost: '/', name, ...fields });
    const first = rabbit({
      users: [{ name: 'ann', password_hash: 'x', tags: 'monitoring,management' }],
      queues: [queue('a', { arguments: { x: 1, y: 2 } }), queue('b', { arguments: [] }), queue('tapline.x.y')],
      global_parameters: [{ name: 'internal_cluster_id', value: 'one' }],
    });
    const second = rabbit({
      vhosts: [{ name: '/', metadata: { description: '', tags: [] } }],
      users: [{ name: 'ann', tags: ['management', 'monitoring'], password_hash: 'x', limits: {} }],
      queues: [queue('b', { durable: true }), queue('a', { arguments: { y: 2, x: 1, 'x-queue-type': 'classic' } })],
    });
    expect(between(rabbitFormat, first, second)).toEqual([]);
  });

  it("shows where a shovel's URI leads", () => {
    const [first, second] = ['amqp://u:one@a:5672/%2f', 'amqps://u:two@b?password=three'].map((uri) =>
      rabbit({ parameters: [parameter('shovel', { 'src-uri': [uri], 'src-queue': 'in' })] }),
    );
    expect(differenceLines(between(rabbitFormat, first, second))).toEqual([
      '~ parameters shovel north (vhost /): value.src-uri ["amqp://u:***@a:5672/%2f"] -> ["amqps://u:***@b?***"]',
    ]);
  });

  it('tells that a secret changed, and shows no part of it', () => {
    const noise = fc.string({ unit: fc.constantFrom(...':@/?#&=% "\\\n[]a1é'), maxLength: 4 });
    const withSecret = (secret) =>
      rabbit({
        users: [
          { name: 'ann', password_hash: secret },
          { name: 'bob', password: secret },
        ],
        global_parameters: [{ name: 'mqtt', value: secret }],
        parameters: [
          parameter('shovel', { 'src-uri': `amqp://u:${secret}@a`, 'dest-application-properties': { key: secret } }),
          parameter('federation-upstream', { uri: [`amqps://a?password=${secret}`] }),
          parameter('plugin', { anything: secret }),
        ],
      });
    const property = fc.property(noise, noise, noise, (before, within, after) => {
      const [first, second] = ['QQ', 'ZZ'].map((mark) => withSecret(before + mark + within + mark + after));
      const changed = between(rabbitFormat, first, second);
      expect(changed.flatMap(({ fields }) => fields.map(({ isSecret }) => isSecret))).toEqual(Array(7).fill(true));
      expect(JSON.stringify([changed, between(rabbitFormat, rabbit({}), first)])).not.toMatch(/QQ|ZZ/);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('the difference between Artemis backups', () => {
  const artemis = (effectiveSettings, settings) => ({
    ...{ format: 'tapline-artemis-backup', version: 1, brokerVersion: '2.57.0' },
    addresses: [...'abcdefg'].map((name) => ({ name, routingTypes: ['ANYCAST'], settings, grants: 0 })),
    effectiveSettings,
    effectiveGrants: [[]],
  });
  const pool = [{ redeliveryDelay: '9007199254740993' }, { redeliveryDelay: '9007199254740992' }];

  it("is of an address's settings, not of their place in the file", () => {
    expect(between(artemisFormat, artemis(pool, 0), artemis(pool.toReversed(), 1))).toEqual([]);
  });

  it('gives one line to a setting that changed many addresses', () => {
    expect(differenceLines(between(artemisFormat, artemis(pool, 0), artemis(pool, 1)))).toEqual([
      '~ addresses a, b, c, d, e and 2 others: settings.redeliveryDelay 9007199254740993 -> 9007199254740992',
    ]);
  });
});
