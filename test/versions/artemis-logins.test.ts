import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { jdkTool } from '../../src/sandbox/java.ts';
import { freePort } from '../../src/sandbox/server.ts';
import { createAuthority } from '../support/certificates.ts';
import { checksOf, failed, healthOf, nodesOf, PASSED, withNode } from '../support/doctor.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

const JAAS = 'org.apache.activemq.artemis.spi.core.security.jaas';
const LOGIN_CONFIG = `activemq {
  ${JAAS}.PropertiesLoginModule sufficient
    org.apache.activemq.jaas.properties.user="artemis-users.properties"
    org.apache.activemq.jaas.properties.role="artemis-roles.properties";
  ${JAAS}.TextFileCertificateLoginModule sufficient
    org.apache.activemq.jaas.textfiledn.user="subjects.properties"
    org.apache.activemq.jaas.textfiledn.role="artemis-roles.properties";
};`;

let broker: Awaited<ReturnType<typeof startArtemis>>;
let ca: Awaited<ReturnType<typeof createAuthority>>;
let urls: { management: string; amqp: string; external: string };

// The newest version that comes with its web console. Its usual ports stay as they are, for the test's own clients.
beforeAll(async () => {
  ca = await createAuthority('clients');
  const trust = { trustStorePath: `${ca.caFile}.p12`, trustStorePassword: 'public' };
  const store = ['-keystore', trust.trustStorePath, '-storepass', trust.trustStorePassword];
  await promisify(execFile)(jdkTool('keytool'), ['-importcert', '-noprompt', '-file', ca.caFile, ...store]);
  const [web, plain, external] = [await freePort(), await freePort(), await freePort()];
  const trusting = `trustStorePath=${trust.trustStorePath};trustStorePassword=${trust.trustStorePassword}`;
  const acceptor = (port, rest) =>
    `<acceptor name="p${port}">tcp://127.0.0.1:${port}?needClientAuth=true;${trusting};${rest}</acceptor>`;
  const binding = `uri="https://127.0.0.1:${web}" clientAuth="true" ${trusting.replace(/=([^;]*);?/g, '="$1" ')}`;
  broker = await startArtemis({
    version: '2.40.0',
    runtime: 'native',
    tls: true,
    editEtc: (files) => ({
      'broker.xml': files['broker.xml'].replace(
        /<acceptor name="artemis">[^?]*\?([^<]*)<\/acceptor>/,
        (usual, rest) => usual + acceptor(plain, rest) + acceptor(external, `saslMechanisms=EXTERNAL;${rest}`),
      ),
      'bootstrap.xml': files['bootstrap.xml'].replace(
        /<binding .*<\/binding>/s,
        (usual) => usual + usual.replace(/name="\w+"/, 'name="demanding"').replace(/uri="[^"]*"/, binding),
      ),
      'login.config': LOGIN_CONFIG,
      'subjects.properties': 'gateway = CN=known\n',
    }),
  });
  const [amqp, onlyExternal] = [plain, external].map((port) => `amqps://127.0.0.1:${port}`);
  urls = { management: `https://127.0.0.1:${web}/console/jolokia`, amqp, external: onlyExternal };
});
afterAll(() => broker?.destroy());

function entryWith(pair, overrides = {}) {
  const entry = brokerEntry(broker, { tls: { caFile: broker.caFile, ...pair }, ...overrides });
  return withNode(entry, { management: urls.management, amqp: urls.amqp });
}
const gatewayOn = async (entry) => gatewayForTest(await configFor(broker, { brokers: [entry] }));

test.each([
  ['a certificate and a password', async () => entryWith(await ca.issue('unknown'))],
  [
    'a certificate alone, over SASL EXTERNAL',
    async () => withNode(entryWith(await ca.issue('known'), { password: undefined }), { amqp: urls.external }),
  ],
  ['a certificate alone', async () => entryWith(await ca.issue('known'), { password: undefined })],
])('Artemis that demands client certificates is tapped with %s', async (_, makeEntry) => {
  const entry = await makeEntry();
  expect(Object.values(await checksOf(entry))).toMatchObject(Array(8).fill(PASSED));
  const [gateway, address] = [await gatewayOn(entry), await newQueue(broker)];
  const watch = await gateway.watch(await gateway.installTap(address));
  await sendNumbers(broker, address, 1, 10);
  await expect.poll(watch.texts).toEqual(numbers(1, 10));
});

test('doctor and health tell a missing certificate from a foreign one, and blame no CA file', async () => {
  const missing = failed(/demands a client certificate/, /^Set `tls.certFile` and `tls.keyFile`/);
  expect(await checksOf(entryWith({}))).toMatchObject({ reachability: missing, amqp: missing });
  expect(await healthOf(await gatewayOn(entryWith({})))).toEqual({ state: 'DOWN', detail: missing.detail });
  const stranger = entryWith(await (await createAuthority('another CA')).issue('known'));
  const foreign = failed(/refused the client certificate .*\(certificate unknown\)\.$/, /a CA that the broker trusts/);
  expect(await checksOf(stranger)).toMatchObject({ reachability: foreign, amqp: foreign });

  const untrusting = failed(/tls.caFile/, /tls.caFile/);
  expect(await checksOf(entryWith({ caFile: undefined }))).toMatchObject({
    reachability: untrusting,
    amqp: untrusting,
  });
});

test("a node's origin goes before the broker's", async () => {
  const entry = entryWith(await ca.issue('known'), { origin: 'http://elsewhere.example' });
  const own = { ...entry.nodes[0], name: 'own', origin: 'http://localhost' };
  expect(await nodesOf({ ...entry, nodes: [own, ...entry.nodes] })).toMatchObject([
    { origin: PASSED, rights: PASSED },
    { origin: failed(/Origin http:\/\/elsewhere.example/, /for this node/) },
  ]);
  expect(await healthOf(await gatewayOn({ ...entry, nodes: [own] }))).toEqual({ state: 'UP', detail: null });
});

test('doctor says so when a certificate without a password names no user', async () => {
  const unmapped = failed(/refused the credentials/, /Set `password`, or .*login.config/);
  const entry = withNode(entryWith(await ca.issue('unknown'), { password: undefined }), { amqp: urls.external });
  expect(await checksOf(entry)).toMatchObject({ credentials: unmapped, amqp: unmapped });
});
