import { expect, it } from 'vitest';
import { backupClient, PASSWORD, SECRET_KEY, vhostWith } from '../backup/backups-support.ts';
import { tapline } from '../comparison/support.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';

it('lists, compares and removes the backups of a RabbitMQ vhost', async () => {
  const broker = await sharedRabbitMq();
  const hand = rabbitByHand(broker);
  const [vhost, other] = [await vhostWith(broker, 'orders', 'old'), await vhostWith(broker)];
  const tokens = [
    { name: 'root', token: 'root', role: 'admin' },
    { name: 'shop', token: 'shop', role: 'admin', vhosts: [vhost] },
  ];
  const { url } = await gatewayForTest(await rabbitConfigFor(broker, { secretKey: SECRET_KEY, auth: { tokens } }));
  const as = (token, ...args) => tapline(['backups', ...args, '--url', url], { env: { TAPLINE_TOKEN: token } });
  const run = (...args) => as('root', ...args);
  const api = backupClient(url, 'root');
  const limit = (length) =>
    hand.put(['policies', vhost, 'limit'], { pattern: '^o', definition: { 'max-length': length } });
  // No policy uses it, so nothing connects.
  const upstream = (password) =>
    hand.put(['parameters', 'federation-upstream', vhost, 'north'], {
      value: { uri: `amqp://u:${password}@localhost` },
    });
  await Promise.all([limit(1000), upstream(PASSWORD)]);
  const first = (await api.create({ vhost })).backup.id;
  await Promise.all([limit(5000), upstream(`${PASSWORD}2`), hand.delete(['queues', vhost, 'old'])]);
  await hand.put(['queues', vhost, 'refunds'], { durable: true });
  const second = (await api.create({ vhost })).backup.id;
  const whole = (await api.upload('{"vhosts":[{"name":"a"}]}')).id;

  const stdout = `~ parameters federation-upstream north: value.uri differs (secret)
~ policies limit: definition.max-length 1000 -> 5000
- queues old
+ queues refunds
`;
  const ended = (status, words) => ({ status, stderr: expect.stringContaining(words) });
  expect(
    await Promise.all([
      run('diff', first, second),
      as('shop', 'diff', first),
      as('shop', 'diff', first, '--vhost', other),
      run('diff', first, whole),
      run('remove', first),
      run('remove', first, 'none', '--yes'),
    ]),
  ).toMatchObject([
    { status: 0, stdout },
    { status: 0, stdout },
    ended(1, other),
    ended(2, 'The second is a backup of a whole broker of RabbitMQ, not of one vhost'),
    ended(2, '--yes'),
    ended(1, 'No backup has the id "none"'),
  ]);

  expect(JSON.parse((await run('remove', first, '--yes', '--json')).stdout)).toEqual({ removed: [first] });
  expect(JSON.parse((await run('list', '--json')).stdout)).toMatchObject({
    backups: [{ id: whole }, { id: second, source: 'TAKEN', vhost }],
    brokers: [{ broker: 'main', every: null, lastGood: null, failure: null }],
  });
});
