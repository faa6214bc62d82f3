import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Management } from '../../src/vendors/rabbitmq/management.ts';

test.each(['null', '7', '[{"status":200},"x"]', '[null]', '<html>'])(
  'an answer of %s is not taken for bindings',
  async (body) => {
    const server = createServer((_request, response) => response.end(body));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const settings = { username: 'u', password: 'p', tls: {}, requestTimeoutMs: 30_000, maxRequestsPerSecond: 100 };
    const management = new Management(`http://127.0.0.1:${server.address().port}`, settings);
    onTestFinished(() => management.close().then(() => void server.close()));
    await expect(management.getExact(['exchanges', '/', 'orders', 'bindings', 'source'])).rejects.toMatchObject({
      code: 'BROKER_UNREACHABLE',
    });
  },
);
