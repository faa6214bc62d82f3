import { expect, test } from 'vitest';
import { brokerEntry, configFor, spawnGateway } from '../support/gateway.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';

test('a broker that refuses its password is in the log, although nothing is installed on it', async () => {
  const [artemis, rabbit] = await Promise.all([sharedArtemis('2.57.0'), sharedRabbitMq()]);
  // A name of its own, since a broker can lock out a user who fails.
  const wrong = { username: uniqueName('nobody'), password: 'not-the-password' };
  const brokers = [brokerEntry(artemis, wrong), { ...rabbitEntry(rabbit), ...wrong, name: 'rabbit' }];
  const { log } = await spawnGateway(await configFor(artemis, { brokers }));
  const changes = () => log.filter(({ msg }) => msg === 'broker health changed');
  const refusal = { level: 'warn', state: 'UNAUTHORIZED', detail: expect.stringContaining('password') };
  await expect
    .poll(changes)
    .toEqual(
      expect.arrayContaining(['main', 'rabbit'].map((broker) => expect.objectContaining({ broker, ...refusal }))),
    );
  expect(JSON.stringify(log)).not.toContain(wrong.password);
});
