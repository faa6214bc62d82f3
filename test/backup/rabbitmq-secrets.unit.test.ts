import { expect, test } from 'vitest';
import { objectsOf } from '../../src/vendors/rabbitmq/definitions/objects.ts';

test('a difference shows no secret that is nested in arguments, or that is part of a binding', () => {
  const exchanges = [
    { name: 'e', vhost: '/', type: 'direct', arguments: { db: { password: 'SEC1' }, 'api-key': 'SEC2', a: 'plain' } },
  ];
  const bindings = [
    { source: 'e', vhost: '/', destination: 'q', destination_type: 'queue', arguments: { token: 'SEC3' } },
  ];
  const shown = objectsOf(JSON.stringify({ exchanges, bindings })).flatMap(({ name, fields }) => [
    name,
    ...[...fields.values()].map(({ value, masked }) => masked ?? value),
  ]);
  expect(shown.join()).toMatch(/plain.*e -> queue q/);
  expect(shown.join()).not.toContain('SEC');
});
