import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { jolokia } from '../support/clients/management.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, uniqueName } from '../support/servers.ts';
import { byHand, sendNumbers } from '../support/traffic.ts';
import { ask, type CountingProxy, codesIn, countingProxy, S, see } from './support.ts';

const ADDRESSES = 120;

describe.each(ARTEMIS_VERSIONS)('Artemis %s', (version) => {
  const root = uniqueName('many');
  const names = Array.from({ length: ADDRESSES }, (_, index) => `${root}.${index}`);
  const ours = `(first: 1000, filter: { nameStartsWith: "${root}" })`;
  let broker: ArtemisServer;
  let proxy: CountingProxy;
  let gateway: TestGateway;
  let mbean: string;
  const call = (operation, ...args) => jolokia(broker, { type: 'exec', mbean, operation, arguments: args });

  beforeAll(async () => {
    // Its own, because a listing is read again when another test's object goes in mid-read.
    broker = await startArtemis({ version });
    [mbean] = await jolokia(broker, { type: 'search', mbean: 'org.apache.activemq.artemis:broker=*' });
    for (const name of names) {
      const queue = { name, address: name, 'routing-type': 'ANYCAST', durable: false, 'auto-create-address': true };
      await call(`createQueue(${S})`, JSON.stringify(queue));
    }
    await byHand(broker).createDivert({ name: `${root}-d`, address: `${root}.*`, 'forwarding-address': `${root}-out` });
    await byHand(broker).addSettings(names[7], { maxDeliveryAttempts: 77 });
    proxy = await countingProxy(broker);
    // After its first pass the reconciler rests, so that every call is the query's.
    const settings = { reconcileInterval: '1h' };
    gateway = await startTestGateway(await configFor({ ...broker, ...proxy }, settings));
    const metrics = async () => (await fetch(new URL('/metrics', gateway.url))).text();
    await vi.waitUntil(async () => (await metrics()).includes('tapline_reconcile_seconds_count{'), 30_000);
  });
  afterAll(async () => {
    await gateway?.stop();
    proxy?.close();
    await broker?.destroy();
  });

  test('a request costs a few calls, and reads nothing twice, however many objects it nests', async () => {
    const effective = 'settings { maxDeliveryAttempts } grants { role }';
    proxy.bulks.length = 0;
    const { addresses } = await see(
      gateway,
      `health { state }
      addresses${ours} { nodes {
        name ${effective} taps { name } ownedAddressSettings { name } divertsIn { totalCount }
        queues { nodes { name bridges { totalCount } address { name ${effective} } } }
        divertsOut { nodes { sources(first: 3) { nodes { ${effective} queues { totalCount } } } } }
      } }`,
    );
    expect(addresses.nodes).toHaveLength(ADDRESSES);
    for (const { name, settings, queues, divertsOut } of addresses.nodes) {
      expect(settings.maxDeliveryAttempts === 77).toBe(name === names[7]);
      expect(queues.nodes).toMatchObject([{ name, address: { name, settings } }]);
      expect(divertsOut.nodes[0].sources.nodes).toHaveLength(3);
    }
    // Who is active; the addresses; all that hangs on them; the queues' bridges.
    expect(proxy.bulks.length).toBeLessThanOrEqual(5);
    const operations = proxy.bulks.flat().flatMap(({ operation }) => operation?.replace(/\(.*/, '') ?? []);
    const count = (name) => operations.filter((each) => each === name).length;
    expect(['listQueues', 'getAddressSettingsAsJSON', 'getRolesAsJSON'].map(count)).toEqual([1, ADDRESSES, ADDRESSES]);
    expect(proxy.bulks.flat().length - operations.length).toBeLessThan(20);
  });

  test('when `listQueues` fails, as on 2.40 while a queue is being deleted, the MBeans give the same rows', async () => {
    await sendNumbers(broker, names[3], 1, 2);
    const { __type } = await gateway.data('{ __type(name: "ArtemisQueueOnNode") { fields { name } } }');
    const selection = `queues${ours} { nodes { name perNode { ${__type.fields.map(({ name }) => name)} } } }`;
    const listed = await see(gateway, selection);
    expect(listed.queues.nodes).toHaveLength(ADDRESSES);
    expect(JSON.stringify(proxy.bulks)).not.toContain('MessagesKilled');
    proxy.rewrite = (body) => body.replace('listQueues', 'noSuchOperation');
    proxy.bulks.length = 0;
    expect(await see(gateway, selection).finally(() => Object.assign(proxy, { rewrite: String }))).toEqual(listed);
    expect(JSON.stringify(proxy.bulks)).toContain('MessagesKilled');
  });

  test.each([
    ['objects', 'first: 1000', 'first: 1000', 'asks for more than 50000 objects'],
    ['rows searched', 'first: 80', 'first: 0', 'searches lists of more than 1000000 rows'],
  ])('a query that circles is stopped at the limit on %s, with one error', async (_, outer, inner, message) => {
    const around = (args, within) => `nodes { divertsOut { nodes { sources(${args}) { ${within} } } } }`;
    proxy.bulks.length = 0;
    const result = await ask(gateway, `addresses${ours} { ${around(outer, around(inner, 'nodes { name }'))} }`);
    expect(codesIn(result)).toEqual(['LIMIT_EXCEEDED']);
    expect(result.errors[0].message).toContain(message);
    expect(proxy.bulks.length).toBeLessThanOrEqual(3);
    expect((await see(gateway, `addresses${ours} { totalCount }`)).addresses.totalCount).toBe(ADDRESSES);
  });
});
