import { connectAsync, type IClientPublishOptions } from 'mqtt';
import type { ArtemisEndpoints } from '../../../src/sandbox/artemis.ts';
import type { ClientOptions } from './target.ts';

export interface MqttMessage extends Pick<IClientPublishOptions, 'retain' | 'properties'> {
  payload: string | Buffer;
  /** By default 1. The broker does not answer a message of QoS 0, so its refusal goes unseen. */
  qos?: 0 | 1 | 2;
}

export interface MqttOptions extends Pick<ClientOptions, 'user'> {
  /** By default 5. Only 5 carries `properties`. */
  version?: '3.1.1' | '5';
}

/** Publishes in order to a multicast address, the only kind that MQTT has. Rejects if the broker refuses a message. */
export async function sendMqtt(
  broker: ArtemisEndpoints,
  address: string,
  messages: MqttMessage[],
  { user = broker.users.app, version = '5' }: MqttOptions = {},
): Promise<void> {
  const options = { ...user, protocolVersion: version === '5' ? 5 : 4, reconnectPeriod: 0 } as const;
  const client = await connectAsync(`mqtt://127.0.0.1:${broker.port}`, options, false);
  // 3.1.1 has no way to refuse a message but to hang up.
  const failed = new Promise<never>((_, reject) => {
    client.on('error', reject).on('close', () => reject(new Error('The broker closed the MQTT connection.')));
  });
  failed.catch(() => {});
  // The broker turns a topic's slashes into dots.
  const topic = address.replaceAll('.', '/');
  try {
    for (const { payload, qos = 1, ...rest } of messages) {
      await Promise.race([client.publishAsync(topic, payload, { qos, ...rest }), failed]);
    }
  } catch (error) {
    client.end(true);
    throw error;
  }
  await client.endAsync();
}
