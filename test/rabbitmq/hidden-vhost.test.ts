import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { request } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { gatewayForTest } from '../support/gateway.ts';
import { request as graphql } from '../support/graphql.ts';
import { rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { READY, routingOf } from '../support/routing.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { productionOn } from './tap-support.ts';

/** The management API of the versions that answer 404 within a vhost that the user may not enter. */
async function concealing(broker) {
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const reply = await request(broker.managementUrl + url, { method, headers, body: await buffer(incoming) });
    const text = await reply.body.text();
    if (text.includes('not authorised to access virtual host'))
      outgoing.writeHead(404).end('{"error":"Object Not Found","reason":"Not Found"}');
    else outgoing.writeHead(reply.statusCode).end(text);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { ...broker, managementUrl: `http://127.0.0.1:${server.address().port}` };
}

async function setUp(front, tags) {
  const broker = await sharedRabbitMq();
  const production = await productionOn(broker);
  await production.declare('orders', 'fanout', ['']);
  const account = await production.tapper(tags);
  const brokers = [rabbitEntry(await front(broker), account.user)];
  const gateway = await gatewayForTest(await rabbitConfigFor(broker, { brokers }));
  const ask = (fields) => graphql(gateway.url, `{ broker(name: "main") { ... on RabbitMQBroker { ${fields} } } }`);
  return { ...production, ...account, gateway, ask, quoted: JSON.stringify(production.vhost) };
}

const REFUSAL = { errors: [{ extensions: { code: 'BROKER_UNAUTHORIZED' } }] };

test.each([
  ['401', (broker) => broker],
  ['404', concealing],
])('what is in a vhost that answers %s is unknown, and its removal waits', async (_status, front) => {
  const { hand, vhost, user, gateway, source, admit, revoke, tapKeys, tapObjects, ask, quoted } = await setUp(
    front,
    'monitoring,policymaker',
  );
  const admitWholly = () =>
    hand.put(['permissions', vhost, user.username], { configure: '.*', write: '.*', read: '.*' });
  const api = routingOf(gateway);
  const binding = { vhost, source: 'amq.direct', destination: 'orders' };
  await admitWholly();
  const name = await gateway.installTap('orders', source('orders'));
  const policy = { vhost, name: 'ttl', pattern: '^none$', definition: { expires: 9000 } };
  expect([await api.installPolicy(policy), await api.installExchangeBinding(binding)]).toMatchObject([READY, READY]);
  const { brokerObjects } = await gateway.tap(name);

  await revoke();
  const unknown = { status: { state: 'DEGRADED', detail: expect.stringContaining('unknown') } };
  await expect.poll(() => gateway.tap(name)).toMatchObject({ ...unknown, brokerObjects });
  await expect.poll(() => api.owned()).toMatchObject([unknown, unknown, unknown]);
  expect(await ask(`queue(vhost: ${quoted}, name: "orders") { name }`)).toMatchObject(REFUSAL);
  expect((await ask('unreadVhosts')).data.broker.unreadVhosts).toContain(vhost);

  const removals = [
    await gateway.removeTap(name, { deleteMessages: true }),
    await api.removePolicy({ vhost, name: 'ttl' }),
    await api.removeExchangeBinding(binding),
  ];
  expect(removals.map(({ pending }) => pending.length)).toEqual([brokerObjects.length, 1, 1]);
  expect(await tapKeys('orders')).toEqual(['']);

  await admit();
  expect((await ask('unreadVhosts')).data.broker.unreadVhosts).not.toContain(vhost);
  await admitWholly();
  await expect.poll(() => api.owned()).toEqual([]);
  expect([await tapObjects(), await hand.get(['policies', vhost])]).toEqual([[], []]);
});

test.each([
  ['administrator', [], []],
  ['monitoring', ['one'], []],
  ['management', ['one'], ['one']],
])('with the tag %s, a list says whether it may lack a vhost', async (tag, ofQueues, ofVhosts) => {
  const { revoke, ask, quoted } = await setUp((broker) => broker, tag);
  const { data: within } = await ask(`queues(filter: { vhost: ${quoted} }) { totalCount unreadNodes }`);
  expect(within.broker.queues).toEqual({ totalCount: 1, unreadNodes: [] });
  await revoke();
  expect(await ask('queues { unreadNodes } vhosts { unreadNodes }')).toEqual({
    data: { broker: { queues: { unreadNodes: ofQueues }, vhosts: { unreadNodes: ofVhosts } } },
  });
});

test('only with the monitoring tag is a vhost known not to exist', async () => {
  const told = await setUp(concealing, 'monitoring');
  expect(await told.ask('vhost(name: "absent") { name }')).toEqual({ data: { broker: { vhost: null } } });

  const { revoke, ask, quoted } = await setUp(concealing, 'management');
  await revoke();
  for (const fields of [`vhost(name: ${quoted}) { name }`, 'unreadVhosts'])
    expect(await ask(fields)).toMatchObject(REFUSAL);
});
