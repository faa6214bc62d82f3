import { once } from 'node:events';
import { createServer } from 'node:http';
import fc from 'fast-check';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { LoginGate } from '../../src/port/login-gate.ts';
import { JolokiaClient } from '../../src/vendors/artemis/jolokia/client.ts';
import { ANY_BROKER, MBeans, quote } from '../../src/vendors/artemis/jolokia/mbeans.ts';
import { exec, parseExact, read } from '../../src/vendors/artemis/jolokia/protocol.ts';
import { JolokiaTransport } from '../../src/vendors/artemis/jolokia/transport.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';

const SEARCH = { type: 'search', mbean: ANY_BROKER };

function clientFor(url, settings, rate = 1000) {
  const transport = new JolokiaTransport(url, {
    origin: 'http://localhost',
    tls: {},
    requestTimeoutMs: 10_000,
    ...settings,
  });
  onTestFinished(() => transport.close());
  const posts = [];
  const post = (requests) => {
    posts.push(requests.length);
    return transport.post(requests);
  };
  return { client: new JolokiaClient({ post, close: () => transport.close() }, rate), posts };
}

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/console/jolokia`;
}

describe.each(ARTEMIS_VERSIONS)('the Jolokia client on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
  });

  async function connected(rate) {
    const made = clientFor(broker.managementUrl, broker.users.gateway, rate);
    const { search } = await made.client.query({ search: SEARCH });
    return { ...made, mbeans: new MBeans(search.value()[0]) };
  }

  test('reads 64-bit numbers exactly, and MBeans whose names need quoting', async () => {
    const { client, mbeans } = await connected();
    const address = await newQueue(broker, `${uniqueName('q')} "a\\b",c=d:é`);
    const match = uniqueName('big');
    await client.write([exec(mbeans.broker, 'addAddressSettings', match, '{"maxSizeBytes":9007199254740993}')]);

    const answers = await client.query({
      name: read(mbeans.address(address), 'Address'),
      settings: exec(mbeans.broker, 'getAddressSettingsAsJSON', match),
      none: read(mbeans.addressesStarting(uniqueName('none')), ['Address']),
    });

    expect(answers.name.value()).toBe(address);
    expect(answers.settings.json().maxSizeBytes).toBe(9007199254740993n);
    expect(answers.none.matches()).toEqual([]);
    await byHand(broker).removeSettings(match);
  });

  test('reads that wait for the rate limit share one request, and one failing item spares the rest', async () => {
    const { client, posts, mbeans } = await connected(5);

    const [failed, ...others] = await Promise.all([
      client.query({ it: exec(mbeans.broker, 'destroyDivert', 'no-such-divert') }),
      ...Array.from({ length: 30 }, () => client.query({ it: read(mbeans.broker, 'Version') })),
    ]);

    expect(posts).toEqual([1, 31]);
    expect(others.map(({ it }) => it.value())).toEqual(Array(30).fill(version));
    expect(() => failed.it.value()).toThrow(
      expect.objectContaining({ code: 'REFUSED', message: expect.stringContaining('AMQ229012') }),
    );
  });

  test.each([
    [
      'a wrong password',
      { username: uniqueName('nobody'), password: 's3cret' },
      '',
      'BROKER_UNAUTHORIZED',
      /refused the credentials/,
    ],
    [
      'a refused Origin',
      { origin: 'http://elsewhere' },
      '',
      'BROKER_UNAUTHORIZED',
      /refused the Origin http:\/\/elsewhere/,
    ],
    ['a wrong path', {}, '/wrong', 'BROKER_UNREACHABLE', /not its Jolokia address/],
  ])('tells %s apart', async (_, settings, path, code, message) => {
    const url = path ? new URL(path, broker.managementUrl).href : broker.managementUrl;
    const { client } = clientFor(url, { ...broker.users.gateway, ...settings });
    const failure = await client.query({ search: SEARCH }).catch((error) => error);
    expect(failure).toMatchObject({ code, message: expect.stringMatching(message) });
    expect(failure.message).not.toContain('s3cret');
  });

  test('a gateway sends refused credentials once, however often it reconciles and is asked', async () => {
    let attempts = 0;
    const management = await listen(async (request, response) => {
      attempts++;
      const { authorization, origin } = request.headers;
      const answer = await fetch(broker.managementUrl, {
        method: 'POST',
        headers: { authorization, origin },
        body: '[]',
      });
      response.writeHead(answer.status).end();
    });
    const entry = brokerEntry(broker, {
      username: uniqueName('nobody'),
      nodes: [{ name: 'primary', management, amqp: broker.amqpUrl }],
    });
    const gateway = await gatewayForTest(await configFor(broker, { brokers: [entry] }));
    const state = async () => (await gateway.data('{ brokers { health { state } } }')).brokers[0].health.state;

    for (let round = 0; round < 5; round++) {
      await expect.poll(state).toBe('UNAUTHORIZED');
      expect(await gateway.tryInstallTap('orders')).toMatchObject({ code: 'BROKER_UNAUTHORIZED' });
    }
    expect(attempts).toBe(1);
  });

  test('a second name for one broker is refused', async () => {
    const brokers = [brokerEntry(broker), brokerEntry(broker, { name: 'again' })];
    const gateway = await gatewayForTest(await configFor(broker, { brokers }));
    const address = await newQueue(broker);

    await gateway.removeTap(await gateway.installTap(address));
    expect(await gateway.tryInstallTap(address, { broker: 'again' })).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('the same broker as "main"'),
    });
  });
});

describe('a management endpoint that misbehaves', () => {
  test.each([
    ['hangs', () => {}, /no answer within 200 ms/],
    ['stops in mid-answer', (_, response) => response.write('[{"status":'), /no answer within 200 ms/],
    ['answers HTML', (_, response) => response.end('<html>'), /not JSON/],
    ['answers too few replies', (_, response) => response.end('[]'), /another shape/],
  ])('is unreachable when it %s', async (_, handler, message) => {
    const { client } = clientFor(await listen(handler), { username: 'u', password: 'p', requestTimeoutMs: 200 });
    await expect(client.query({ search: SEARCH })).rejects.toMatchObject({
      code: 'BROKER_UNREACHABLE',
      message: expect.stringMatching(message),
    });
  });
});

test('refused credentials are tried again ever more rarely, until they work', () => {
  let now = 0;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const gate = new LoginGate();
  for (const waitMs of [30_000, 120_000, 480_000, 1_800_000, 1_800_000]) {
    gate.refused('No.');
    now += waitMs - 1;
    expect(() => gate.pass()).toThrow('No.');
    now += 1;
    gate.pass();
  }
  gate.accepted();
  expect(gate.refused('No.').message).toContain(new Date(now + 30_000).toISOString());
});

test('a quoted MBean value has no bare quote or wildcard, and unquotes to itself', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '"', '\\', '*', '?', '\n', 'n', ',', 'é') });
  fc.assert(
    fc.property(text, (value) => {
      const inner = quote(value).slice(1, -1);
      expect(inner.replace(/\\./g, '')).not.toMatch(/["*?\\\n]/);
      expect(inner.replace(/\\(.)/g, (_, escaped) => (escaped === 'n' ? '\n' : escaped))).toBe(value);
    }),
    { seed: 1 },
  );
});

test('every 64-bit integer survives parsing', () => {
  fc.assert(
    fc.property(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), (value) => {
      expect(String(parseExact(`{"a":1.5,"a":[${value}]}`).a[0])).toBe(String(value));
    }),
    { seed: 1 },
  );
});
