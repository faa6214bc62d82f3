import fc from 'fast-check';
import { expect, it } from 'vitest';
import { shownUris, WITHHELD } from '../../src/vendors/rabbitmq/topology/uris.ts';

it.each([
  ['amqp://', 'amqp://'],
  ['amqp:///%2f', 'amqp:///%2f'],
  ['amqp://ann:s%40cret@host:5672/shop', 'amqp://ann@host:5672/shop'],
  ['amqp://:secret@[::1]', 'amqp://[::1]'],
  ['amqps://host?password=secret&heartbeat=5&token=secret', 'amqps://host?heartbeat=5'],
  ['amqp://ann:se@cret@host', WITHHELD],
  ['amqp://ann:12/cret@host', WITHHELD],
  ['amqp://ann:12?cret@host', WITHHELD],
  ['amqp://ann:secret', WITHHELD],
  ['ann:secret@host', WITHHELD],
  ['amqp://a/v,amqp://ann:secret@b', WITHHELD],
  [{ password: 'secret' }, WITHHELD],
])('shows %j as %s', (uri, shown) => {
  expect([shownUris(uri), shownUris([uri, uri])]).toEqual([[shown], [shown, shown]]);
});

it('shows no part of a password, whatever is in it and however little it is escaped', () => {
  const password = fc.array(fc.constantFrom('SECRET', '12', ...':@/?#&=%, \n[]')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(password, (secret) => {
      const uris = [`amqp://ann:${secret}@host/v`, `amqps://host/v?password=${secret}`];
      expect(shownUris(uris).join()).not.toMatch(/SECRET|12/);
    }),
    { seed: 6, numRuns: 2000 },
  );
});
