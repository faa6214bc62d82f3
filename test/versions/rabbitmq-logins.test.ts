import { connect } from 'amqplib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { type RabbitMqServer, startRabbitMq } from '../../src/sandbox/rabbitmq.ts';
import { freePort } from '../../src/sandbox/server.ts';
import { tokensFor } from '../../src/vendors/rabbitmq/oauth/tokens.ts';
import { Dialer } from '../../src/vendors/rabbitmq/taps/dialer.ts';
import { restoresOf, SECRET_KEY } from '../backup/rabbitmq-support.ts';
import { createAuthority } from '../support/certificates.ts';
import { checksOf, failed, healthOf, nodesOf, PASSED, SKIPPED, warned } from '../support/doctor.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { uniqueName } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { ADMIN_SCOPES, CLIENT_SECRET, QUEUE_SCOPES, startOAuthProvider, TAG_SCOPE } from './oauth-provider.ts';

const ORDERS = { source: { rabbitmq: { vhost: '/', exchange: 'orders' } } };
const gatewayOn = async (broker, entry) =>
  gatewayForTest(await rabbitConfigFor(broker, { brokers: [entry], secretKey: SECRET_KEY }));

/** An application that publishes to the topic exchange `orders`. */
async function producer(target) {
  const connection = await connect(target);
  onTestFinished(() => connection.close());
  const channel = await connection.createConfirmChannel();
  await channel.assertExchange('orders', 'topic');
  await channel.assertQueue('orders');
  await channel.bindQueue('orders', 'orders', '#');
  return (bodies: string[]) => {
    for (const body of bodies) channel.publish('orders', 'new', Buffer.from(body));
    return channel.waitForConfirms();
  };
}

describe('RabbitMQ with OAuth 2 and basic authentication off', () => {
  let provider: Awaited<ReturnType<typeof startOAuthProvider>>;
  let broker: RabbitMqServer;
  let adminToken: string;

  beforeAll(async () => {
    provider = await startOAuthProvider({ operator: 3600, tapline: 3600, brief: 8, second: 8 });
    broker = await startRabbitMq({
      runtime: 'native',
      plugins: ['rabbitmq_auth_backend_oauth2'],
      configuration: [
        'auth_backends.1 = rabbit_auth_backend_oauth2',
        'management.disable_basic_auth = true',
        ...provider.brokerLines,
      ],
    });
    adminToken = await provider.token('operator', ADMIN_SCOPES);
  });
  afterAll(() => Promise.all([broker?.destroy(), provider?.close()]));

  function entryOf(clientId: string, overrides = {}) {
    const { username, password, ...entry } = rabbitEntry(broker);
    return { ...entry, oauth: provider.entry(clientId, overrides) };
  }
  const publisher = () =>
    producer({ hostname: '127.0.0.1', port: new URL(broker.amqpUrl).port, username: '', password: adminToken });
  async function byHand(method: string, path: string, body?: object) {
    const headers = { authorization: `Bearer ${adminToken}`, 'content-type': 'application/json' };
    const response = await fetch(`${broker.managementUrl}/api/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    return method === 'GET' ? response.json() : expect(response.ok).toBe(true);
  }

  test('a tap outlives its tokens on one connection, and loses nothing while the provider is away', async () => {
    const publish = await publisher();
    // Left from the time of passwords. Its rights are not the token's.
    await byHand('PUT', 'users/brief', { password: 'old', tags: '' });
    await byHand('PUT', 'permissions/%2F/brief', { configure: '', write: '', read: '' });
    const gateway = await gatewayOn(broker, entryOf('brief', { scope: ADMIN_SCOPES }));
    const name = await gateway.installTap('orders', ORDERS);
    const watch = await gateway.watch(name);
    const connections = async () =>
      (await byHand('GET', 'consumers')).map(({ channel_details }) => channel_details.connection_name);
    await expect.poll(connections).toEqual([expect.any(String)]);
    const before = await connections();
    const [settings] = parseConfig({ brokers: [entryOf('second')] }).brokers;
    const line = await new Dialer({ amqpUrl: broker.amqpUrl, settings, tokens: tokensFor(settings) }).open('/');
    onTestFinished(line.close);
    const act = () => line.channel.deleteQueue(uniqueName('tapline.absent'));

    // A token is renewed at half its life, so the fourth comes well after the end of the first.
    const issued = () => provider.state.issued.filter((client) => client === 'second').length;
    let sent = 0;
    await expect.poll(() => publish([`${++sent}`]).then(issued)).toBe(4);
    await expect.poll(watch.texts).toEqual(numbers(1, sent));
    expect(await connections()).toEqual(before);
    await expect(act()).resolves.toBeDefined();
    expect(await watch.settledGaps()).toEqual([]);

    provider.state.isDown = true;
    onTestFinished(() => void Object.assign(provider.state, { isDown: false }));
    const health = (state, detail) => ({ state, detail: expect.stringMatching(detail) });
    await expect.poll(() => healthOf(gateway)).toEqual(health('DEGRADED', /lasts until .* cannot be renewed/));
    await expect.poll(() => healthOf(gateway)).toEqual(health('DOWN', /Cannot reach the identity provider/));
    // Once its token has expired, the broker refuses a connection whatever needs a permission.
    await expect.poll(() => act().catch(String)).toMatch(/ACCESS.REFUSED.*expired/);
    await publish(numbers(sent + 1, sent + 20));
    provider.state.isDown = false;
    await expect.poll(watch.texts).toEqual(numbers(1, sent + 20));
    await expect.poll(() => healthOf(gateway)).toEqual({ state: 'UP', detail: null });
    expect(await watch.settledGaps()).toEqual([]);
    await gateway.removeTap(name);
  });

  test("the guide's scopes are enough for a tap, and all nodes share one token", async () => {
    const publish = await publisher();
    const entry = entryOf('tapline');
    provider.state.issued.length = 0;
    const gateway = await gatewayOn(broker, { ...entry, nodes: [...entry.nodes, { ...entry.nodes[0], name: 'two' }] });
    const name = await gateway.installTap('orders', ORDERS);
    const watch = await gateway.watch(name);
    await publish(numbers(1, 10));
    await expect.poll(watch.texts).toEqual(numbers(1, 10));
    expect(await watch.settledGaps()).toEqual([]);
    await gateway.removeTap(name);
    expect(provider.state.issued).toEqual(['tapline']);
    expect(await byHand('GET', 'queues')).toMatchObject([{ name: 'orders' }]);
  });

  test('a backup is restored into a new vhost, and pruned', async () => {
    await publisher();
    const api = restoresOf(await gatewayOn(broker, entryOf('tapline', { scope: ADMIN_SCOPES })));
    const input = { backup: (await api.backUp({ vhost: '/' })).id, vhost: 'copy' };
    onTestFinished(() => byHand('DELETE', 'vhosts/copy'));
    expect(await api.restore(input)).toMatchObject({ state: 'SUCCEEDED' });
    await byHand('PUT', 'queues/copy/extra', { durable: true });
    await expect.poll(() => byHand('GET', 'queues/copy/extra')).toHaveProperty('messages');
    expect(await api.restore({ ...input, prune: true })).toMatchObject({ outcomes: { DELETED: ['extra'] } });
    expect(await byHand('GET', 'queues/copy')).toMatchObject([{ name: 'orders' }]);
  });

  test("pruning keeps the broker's own user that has the token's name", async () => {
    const api = restoresOf(await gatewayOn(broker, entryOf('tapline', { scope: ADMIN_SCOPES })));
    const { id } = await api.backUp({});
    for (const name of ['tapline', 'other']) await byHand('PUT', `users/${name}`, { password: 'p', tags: '' });
    expect(await api.restore({ backup: id, prune: true })).toMatchObject({ outcomes: { DELETED: ['other'] } });
  });

  test('doctor names the cause of each failure, and never the secret', async () => {
    await publisher();
    const reports = [];
    async function checksWith(overrides) {
      reports.push(await checksOf(entryOf('tapline', overrides)));
      return reports.at(-1);
    }
    expect(await checksWith({})).toMatchObject({
      ...{ token: PASSED, credentials: PASSED, rights: PASSED, amqp: PASSED, permissions: PASSED },
      queues: warned(/lacks .*write on "orders"/, 'ID.write:VHOST/QUEUE'),
    });
    expect(await checksWith({ tokenUrl: `http://127.0.0.1:${await freePort()}/token` })).toMatchObject({
      token: failed(/Cannot reach the identity provider .*ECONNREFUSED/, 'oauth.tokenUrl'),
      credentials: SKIPPED,
    });
    expect((await checksWith({ tokenUrl: `${provider.entry('').tokenUrl}s` })).token).toMatchObject(
      failed(/HTTP 404/, 'token endpoint'),
    );
    expect((await checksWith({ clientSecret: 'mistyped' })).token).toMatchObject(
      failed(/invalid_client/, 'oauth.clientSecret'),
    );
    expect((await checksWith({ resource: 'no uri' })).token).toMatchObject(failed(/invalid_target/, 'oauth.resource'));
    expect(await checksWith({ resource: 'urn:billing' })).toMatchObject({
      token: { ...PASSED, detail: expect.stringContaining('audience: "billing"') },
      credentials: failed(/client "tapline"/, /audience looks wrong: the scopes are for "rabbitmq"/),
    });
    expect((await checksWith({ resource: undefined })).credentials).toMatchObject(failed(/refused/, /only JWTs/));
    expect((await checksWith({ scope: QUEUE_SCOPES })).rights).toMatchObject(
      failed(/Not management user/, 'ID.tag:monitoring'),
    );
    expect((await checksWith({ scope: TAG_SCOPE })).permissions).toMatchObject(
      failed(/no vhost/, 'ID.configure:VHOST/tapline'),
    );
    expect((await checksOf(rabbitEntry(broker))).credentials).toMatchObject(
      failed(/refused/, /basic authentication off, so give `oauth`/),
    );
    provider.state.padding = 5000;
    const tooLong = await checksWith({}).finally(() => Object.assign(provider.state, { padding: 0 }));
    expect(tooLong.credentials).toMatchObject(failed(/refused/, /too long for a header/));
    expect(JSON.stringify(reports)).not.toMatch(/mistyped|eyJ/);
    expect(JSON.stringify(reports)).not.toContain(CLIENT_SECRET);

    const wrong = entryOf('tapline', { clientSecret: 'mistyped' });
    const [, second] = await nodesOf({ ...wrong, nodes: [...wrong.nodes, { ...wrong.nodes[0], name: 'two' }] });
    expect(second.token).toMatchObject(SKIPPED);
  });

  test('health names a wrong audience', async () => {
    const gateway = await gatewayOn(broker, entryOf('tapline', { resource: 'urn:billing' }));
    expect(await healthOf(gateway)).toEqual({
      state: 'UNAUTHORIZED',
      detail: expect.stringMatching(/audience: "billing".*audience looks wrong/),
    });
  });
});

describe('RabbitMQ that demands client certificates, and takes AMQP logins only by them', () => {
  let broker: RabbitMqServer;
  let ca: Awaited<ReturnType<typeof createAuthority>>;
  let entryWith: (pair: object) => object;

  beforeAll(async () => {
    ca = await createAuthority('broker CA');
    const [server, amqpPort, managementPort] = [await ca.issue('server'), await freePort(), await freePort()];
    const demanding = [
      ...[`cacertfile = ${ca.caFile}`, `certfile = ${server.certFile}`, `keyfile = ${server.keyFile}`],
      ...['verify = verify_peer', 'fail_if_no_peer_cert = true'],
    ];
    broker = await startRabbitMq({
      runtime: 'native',
      plugins: ['rabbitmq_auth_mechanism_ssl'],
      configuration: [
        ...[
          `listeners.ssl.1 = 127.0.0.1:${amqpPort}`,
          'auth_mechanisms.1 = EXTERNAL',
          'ssl_cert_login_from = common_name',
        ],
        ...['management.ssl.ip = 127.0.0.1', `management.ssl.port = ${managementPort}`],
        ...demanding.flatMap((line) => [`ssl_options.${line}`, `management.ssl.${line}`]),
      ],
    });
    const amqpUrl = `amqps://127.0.0.1:${amqpPort}`;
    const secure = { ...broker, amqpUrl, managementUrl: `https://127.0.0.1:${managementPort}` };
    entryWith = (pair) => rabbitEntry(secure, { tls: { caFile: ca.caFile, ...pair } });
  });
  afterAll(() => broker?.destroy());

  test('is tapped with a certificate whose key has a passphrase', async () => {
    const entry = entryWith({ ...(await ca.issue('admin', 'open sesame')), passphrase: 'open sesame' });
    expect(Object.values(await checksOf(entry))).toMatchObject(Array(7).fill(PASSED));
    const hand = rabbitByHand(broker);
    await hand.put(['exchanges', '/', 'orders'], { type: 'topic', durable: true });
    await hand.put(['queues', '/', 'orders'], { durable: true });
    await hand.post(['bindings', '/', 'e', 'orders', 'q', 'orders'], { routing_key: '#' });
    const gateway = await gatewayOn(broker, entry);
    const watch = await gateway.watch(await gateway.installTap('orders', ORDERS));
    const message = { routing_key: 'new', properties: {}, payload: 'one', payload_encoding: 'string' };
    await hand.post(['exchanges', '/', 'orders', 'publish'], message);
    await expect.poll(watch.texts).toEqual(['one']);
  });

  test('doctor and health tell a missing certificate from a foreign one, and blame no CA file', async () => {
    const missing = failed(/demands a client certificate/, /^Set `tls.certFile` and `tls.keyFile`/);
    expect(await checksOf(entryWith({}))).toMatchObject({ reachability: missing, amqp: missing });
    const stranger = entryWith(await (await createAuthority('another CA')).issue('admin'));
    const foreign = failed(/refused the client certificate .*\(unknown ca\)\.$/, /a CA that the broker trusts/);
    expect(await checksOf(stranger)).toMatchObject({ reachability: foreign, amqp: foreign });
    expect(await healthOf(await gatewayOn(broker, stranger))).toEqual({ state: 'DOWN', detail: foreign.detail });

    expect(await checksOf(entryWith(await ca.issue('nobody')))).toMatchObject({
      credentials: PASSED,
      amqp: failed(/refused/, /ssl_cert_login_from/),
    });
    expect((await checksOf(rabbitEntry(broker))).amqp).toMatchObject(failed(/SASL mechanism PLAIN/, /EXTERNAL/));
  });
});
