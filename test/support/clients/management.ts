import { Agent, request } from 'undici';
import type { ArtemisEndpoints, BrokerUser } from '../../../src/sandbox/artemis.ts';

// An operator acting by hand. It shares no code with the gateway's client, so that it can check the gateway's work.
// Numbers are plain JSON numbers, exact up to 2^53.

const DOMAIN = 'org.apache.activemq.artemis';

/** Calls an operation of the broker, such as `destroyDivert(java.lang.String)`. */
export async function exec<T = unknown>(broker: ArtemisEndpoints, operation: string, ...args: unknown[]): Promise<T> {
  return jolokia(broker, { type: 'exec', mbean: await brokerMBean(broker), operation, arguments: args });
}

export async function read<T = unknown>(broker: ArtemisEndpoints, attribute: string): Promise<T> {
  return jolokia(broker, { type: 'read', mbean: await brokerMBean(broker), attribute });
}

/** Reads an attribute of a queue of either routing type. */
export async function readQueue<T = unknown>(
  broker: ArtemisEndpoints,
  address: string,
  queue: string,
  attribute: string,
): Promise<T> {
  const mbean = await findMBean(
    broker,
    `${DOMAIN}:address=${quote(address)},queue=${quote(queue)},subcomponent=queues,*`,
  );
  return jolokia(broker, { type: 'read', mbean, attribute });
}

/** A durable queue on an address of the same name. */
export async function createAnycastQueue(broker: ArtemisEndpoints, name: string): Promise<void> {
  const queue = { name, address: name, 'routing-type': 'ANYCAST', durable: true, 'auto-create-address': true };
  await exec(broker, 'createQueue(java.lang.String)', JSON.stringify(queue));
}

/** Sends any one Jolokia request and gives its value. Rejects with the status and the broker's words. */
export async function jolokia<T = unknown>(
  broker: ArtemisEndpoints,
  body: object,
  { user = broker.users.admin, origin = 'http://localhost' }: { user?: BrokerUser; origin?: string } = {},
): Promise<T> {
  // A connection of its own each time, so that none is left over from before a restart.
  const dispatcher = new Agent({ connect: { ca: broker.caPem } });
  try {
    const authorization = `Basic ${Buffer.from(`${user.username}:${user.password}`).toString('base64')}`;
    const headers = { authorization, origin, 'content-type': 'application/json; charset=utf-8' };
    const response = await request(broker.managementUrl, {
      dispatcher,
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.body.text();
    if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode} ${text}`);
    const answer = JSON.parse(text);
    if (answer.status !== 200) throw new Error(`Jolokia ${answer.status}: ${answer.error}`);
    return answer.value;
  } finally {
    await dispatcher.destroy();
  }
}

function brokerMBean(broker: ArtemisEndpoints) {
  return findMBean(broker, `${DOMAIN}:broker=*`);
}

async function findMBean(broker: ArtemisEndpoints, pattern: string) {
  const [name] = await jolokia<string[]>(broker, { type: 'search', mbean: pattern });
  if (!name) throw new Error(`Jolokia 404: no MBean matches ${pattern}`);
  return name;
}

function quote(value: string) {
  return `"${value.replace(/["*?\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
