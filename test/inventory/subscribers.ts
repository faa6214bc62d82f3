import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { connectAsync } from 'mqtt';
import rhea from 'rhea';
import { expect, onTestFinished } from 'vitest';
import { fetchDistribution } from '../../src/sandbox/artemis/downloads.ts';
import { compileJava, jdkTool, SHORT_RUN_FLAGS } from '../../src/sandbox/java.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { readQueue } from '../support/clients/management.ts';
import { type ArtemisEndpoints, uniqueName } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';

// Real clients that subscribe durably.

export async function leaveJmsSubscriptions(broker: ArtemisEndpoints, topic: string, word: string) {
  const jars = join((await fetchDistribution()).home, 'lib', '*');
  const source = await readFile(join(import.meta.dirname, 'Subscriber.java'), 'utf8');
  const classes = await compileJava('subscriber', { 'Subscriber.java': source }, jars);
  const { username, password } = broker.users.app;
  const args = ['Subscriber', String(broker.port), username, password, topic, word];
  await promisify(execFile)(jdkTool('java'), [...SHORT_RUN_FLAGS, '-cp', [classes, jars].join(delimiter), ...args]);
}

export async function leaveMqttSubscription(broker: ArtemisEndpoints, address: string, clientId: string) {
  const options = { ...broker.users.app, clientId, clean: false, reconnectPeriod: 0 };
  const client = await connectAsync(`mqtt://127.0.0.1:${broker.port}`, options, false);
  await client.subscribeAsync(address.replaceAll('.', '/'), { qos: 1 });
  await client.endAsync();
}

/** An AMQP client that can come and go. It acknowledges all that it gets. */
export function amqpSubscriber(broker: ArtemisEndpoints, topic = uniqueName('topic'), clientId = uniqueName('client')) {
  const name = `${clientId}.sub`;
  const attribute = (key: string) => readQueue(broker, topic, name, key);

  /** Resolves with the way to leave. */
  async function attach() {
    const connection = rhea
      .create_container({ id: clientId })
      .connect({ host: '127.0.0.1', port: broker.port, ...broker.users.app, reconnect: false });
    connection.on('disconnected', () => {});
    onTestFinished(() => connection.close());
    const source = { address: topic, capabilities: ['topic'], durable: 2, expiry_policy: 'never' };
    await once(connection.open_receiver({ name: 'sub', source }), 'receiver_open');
    return async () => {
      connection.close();
      await expect.poll(() => attribute('ConsumerCount'), { interval: 10 }).toBe(0);
    };
  }

  return {
    name,
    topic,
    attribute,
    attach,
    /** Comes, takes the backlog and goes. */
    async visit() {
      const leave = await attach();
      await expect.poll(() => attribute('MessageCount'), { interval: 10 }).toBe(0);
      await leave();
    },
  };
}

export function publish(broker: ArtemisEndpoints, topic: string, count: number) {
  const messages = numbers(1, count).map((body) => ({ body, durable: true }));
  return sendAmqp(broker, topic, messages, { routing: 'multicast' });
}
