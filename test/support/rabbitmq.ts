import { Agent, request } from 'undici';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { freshDatabase, uniqueName } from './servers.ts';

/** An operator using the management API. It shares no code with the gateway's client. Paths are lists of segments. */
export function rabbitByHand(broker: RabbitMqEndpoints, user = broker.admin) {
  const authorization = `Basic ${Buffer.from(`${user.username}:${user.password}`).toString('base64')}`;
  async function raw(method: string, path: string[], body?: unknown, query = '') {
    const dispatcher = new Agent();
    try {
      const response = await request(`${broker.managementUrl}/api/${path.map(encodeURIComponent).join('/')}${query}`, {
        dispatcher,
        method,
        headers: { authorization, 'content-type': 'application/json' },
        body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      });
      return { status: response.statusCode, text: await response.body.text() };
    } finally {
      await dispatcher.destroy();
    }
  }
  async function call(method: string, path: string[], body?: unknown, query = '') {
    const { status, text } = await raw(method, path, body, query);
    if (status === 404 && method === 'GET') return null;
    if (status >= 300) throw new Error(`${method} ${path.join('/')}: ${status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }
  return {
    raw,
    /** Null for 404. */
    get: (path: string[], query = '') => call('GET', path, undefined, query),
    put: (path: string[], body: unknown = {}) => call('PUT', path, body),
    post: (path: string[], body: unknown) => call('POST', path, body),
    delete: (path: string[]) => call('DELETE', path),

    /** On which the administrator may do everything. */
    async newVhost(name = uniqueName('vhost')): Promise<string> {
      await call('PUT', ['vhosts', name], {});
      await call('PUT', ['permissions', name, user.username], { configure: '.*', write: '.*', read: '.*' });
      return name;
    },
  };
}

/** A broker's entry in the configuration file. */
export function rabbitEntry(broker: RabbitMqEndpoints, overrides = {}) {
  const nodes = [{ name: 'one', management: broker.managementUrl, amqp: broker.amqpUrl }];
  return { name: 'main', kind: 'rabbitmq', ...broker.admin, nodes, ...overrides };
}

/** As `configFor`. */
export async function rabbitConfigFor(broker: RabbitMqEndpoints, overrides = {}) {
  const store = 'store' in overrides ? {} : { store: { url: await freshDatabase() } };
  return { listen: { port: 0 }, reconcileInterval: '500ms', brokers: [rabbitEntry(broker)], ...store, ...overrides };
}
