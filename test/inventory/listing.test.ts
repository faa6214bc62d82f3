import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { HAZARD_CODES } from '../../src/model/hazard.ts';
import { consumeAmqp } from '../support/clients/amqp.ts';
import { exec, readQueue } from '../support/clients/management.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, execOnQueue, namesOf, newQueue, sendNumbers } from '../support/traffic.ts';
import { ask, codesIn, createQueue, namesIn, S, see } from './support.ts';

const text = JSON.stringify;

describe.each(ARTEMIS_VERSIONS)('Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let gateway: TestGateway;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    gateway = await startTestGateway(await configFor(broker));
  });
  afterAll(() => gateway?.stop());

  async function divert(address, target, fields = {}) {
    const made = { name: uniqueName('divert'), address, 'forwarding-address': target, ...fields };
    await byHand(broker).createDivert(made);
    onTestFinished(() => byHand(broker).destroyDivert(made.name));
    return made.name;
  }

  test('a search finds names in any case, and `skip` reaches a page by its number', async () => {
    const prefix = uniqueName('pay');
    for (const name of ['A', 'B', 'C']) await newQueue(broker, `${prefix}.PAYMENTS.${name}`);
    const listing = (skip) =>
      `queues(filter: { search: " ${prefix}.payments " }, skip: ${skip}, first: 1) { totalCount nodes { name } pageInfo { hasNextPage hasPreviousPage } }`;
    expect(await see(gateway, `second: ${listing(1)} past: ${listing(3)}`)).toMatchObject({
      second: {
        totalCount: 3,
        nodes: [{ name: `${prefix}.PAYMENTS.B` }],
        pageInfo: { hasNextPage: true, hasPreviousPage: true },
      },
      past: { totalCount: 3, nodes: [], pageInfo: { hasNextPage: false } },
    });
    expect(codesIn(await ask(gateway, listing(-1)))).toEqual(['INVALID_INPUT']);
  });

  test("another tool's divert shows every attribute, and no ownership", async () => {
    const [source, target] = [await newQueue(broker), await newQueue(broker)];
    const className = 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer';
    const full = await divert(source, target, {
      'filter-string': "colour = 'red'",
      exclusive: true,
      'routing-type': 'PASS',
      'routing-name': `${source}.turns`,
      'transformer-configuration': { 'class-name': className, properties: { tag: 'x' } },
    });
    const plain = await divert(source, target);
    const fields = `address forwardingAddress filter exclusive routingType routingName retroactive nodes differingNodes
      transformer { className properties { name value } } ownership { name }`;
    const seen = await see(
      gateway,
      `full: divert(name: "${full}") { ${fields} } plain: divert(name: "${plain}") { ${fields} }
      exclusive: diverts(filter: { address: "${source}", exclusive: true }) { nodes { name } unreadNodes }
      none: divert(name: "${source}") { name }`,
    );
    const common = { address: source, forwardingAddress: target, retroactive: false, ownership: null };
    const placed = { ...common, nodes: ['primary'], differingNodes: [] };
    expect(seen).toEqual({
      full: {
        ...placed,
        filter: "colour = 'red'",
        exclusive: true,
        routingType: 'PASS',
        routingName: `${source}.turns`,
        transformer: { className, properties: [{ name: 'tag', value: 'x' }] },
      },
      plain: { ...placed, filter: null, exclusive: false, routingType: 'STRIP', routingName: null, transformer: null },
      exclusive: { nodes: [{ name: full }], unreadNodes: [] },
      none: null,
    });
  });

  // Such an address could deadlock the shared 2.40.
  test.each(version !== '2.57.0' ? [] : [version])("a retroactive address's divert is told apart", async () => {
    const address = uniqueName('retro');
    await byHand(broker).addSettings(address, { retroactiveMessageCount: 5 });
    await newQueue(broker, address);
    onTestFinished(() => byHand(broker).deleteAddress(address));
    const { diverts } = await see(gateway, `diverts(filter: { address: "${address}" }) { nodes { retroactive } }`);
    expect(diverts.nodes).toEqual([{ retroactive: true }]);
  });

  test('a queue and its address show their attributes and counters', async () => {
    const [name, address] = [uniqueName('queue'), uniqueName('address')];
    await createQueue(broker, name, address, { 'filter-string': 'n IS NULL', 'ring-size': 50, 'max-consumers': 2 });
    await sendNumbers(broker, address, 1, 5);
    const consumer = await consumeAmqp(broker, `${address}::${name}`);
    await expect.poll(() => readQueue(broker, address, name, 'MessagesAcknowledged')).toBe(5);
    await consumer.close();
    await expect.poll(() => readQueue(broker, address, name, 'ConsumerCount')).toBe(0);
    await sendNumbers(broker, address, 1, 3);
    await execOnQueue(broker, name, 'pause()');
    const { queue } = await see(
      gateway,
      `queue(name: "${name}") {
        addressName routingType filter durable temporary paused enabled ringSize maxConsumers lastValueKey
        ... on Queue { messageCount consumerCount deliveringCount } messagesAdded messagesAcknowledged
        ownership { name }
        address { name routingTypes messageCount routedMessageCount unroutedMessageCount paging sizeBytes }
      }`,
    );
    expect(queue).toEqual({
      ...{ addressName: address, routingType: 'ANYCAST', filter: 'n IS NULL', durable: true, temporary: false },
      ...{ paused: true, enabled: true, ringSize: '50', maxConsumers: 2, lastValueKey: null, ownership: null },
      ...{ messageCount: '3', consumerCount: '0', deliveringCount: '0', messagesAdded: '8', messagesAcknowledged: '5' },
      address: {
        ...{ name: address, routingTypes: ['ANYCAST'], messageCount: '3', paging: false },
        ...{ routedMessageCount: '8', unroutedMessageCount: '0', sizeBytes: expect.stringMatching(/^[1-9]\d+$/) },
      },
    });
  });

  test('a bridge links to its queue and back, and its password shows nowhere', async () => {
    const [name, queue] = [uniqueName('bridge'), await newQueue(broker)];
    const { username: user, password } = broker.users.app;
    await exec(broker, `addConnector(${S},${S})`, name, `tcp://127.0.0.1:${broker.port}`);
    const target = await newQueue(broker);
    const bridge = { name, 'queue-name': queue, 'forwarding-address': target, 'static-connectors': [name] };
    await exec(broker, `createBridge(${S})`, text({ ...bridge, user, password, 'retry-interval': 1500 }));
    onTestFinished(() => exec(broker, `destroyBridge(${S})`, name));
    await sendNumbers(broker, queue, 1, 2);

    const { __type } = await gateway.data('{ __type(name: "BridgeOnNode") { fields { name } } }');
    const fields = __type.fields.map(({ name }) => (name === 'transformer' ? 'transformer { className }' : name));
    const read = () =>
      see(gateway, `bridge(name: "${name}") { perNode { ${fields} } queue { name bridges { nodes { name } } } }`);
    await expect.poll(async () => (await read()).bridge.perNode[0].messagesAcknowledged).toBe('2');
    const seen = await read();
    expect(seen.bridge.queue).toEqual({ name: queue, bridges: { nodes: [{ name }] } });
    expect(seen.bridge.perNode[0]).toMatchObject({
      ...{ queueName: queue, forwardingAddress: target, staticConnectors: [name], retryInterval: 'PT1.5S' },
      ...{ messagesSent: '2', started: true, connected: version !== '2.57.0' ? null : true },
    });
    expect(text(seen)).not.toContain(password);
  });

  test('diverts link to the addresses that they really take from and send to', async () => {
    const root = uniqueName('links');
    const [source, first, second] = [`${root}.in.eu`, `${root}.first`, `${root}.second`];
    for (const address of [source, first, `${root}.in.eu.deeper`]) await newQueue(broker, address);
    await createQueue(broker, `${second}.q`, second);
    const name = await divert(`${root}.in.*`, `${first}, ${second}::${second}.q`);
    await sendNumbers(broker, source, 1, 1);

    const list = '{ nodes { name } }';
    const seen = await see(
      gateway,
      `divert(name: "${name}") { sources ${list} targets { nodes { name messageCount } } }
      addresses(filter: { nameStartsWith: "${root}" }) { nodes { name divertsOut ${list} divertsIn ${list} queues ${list} } }`,
    );
    expect(namesIn(seen.divert.sources)).toEqual([source]);
    expect(seen.divert.targets.nodes).toEqual([first, second].map((name) => ({ name, messageCount: '1' })));
    const links = seen.addresses.nodes.map((each) => [
      each.name,
      ...[each.divertsOut, each.divertsIn, each.queues].map(namesIn),
    ]);
    expect(links).toEqual([
      [first, [], [name], [first]],
      [source, [name], [], [source]],
      [`${source}.deeper`, [], [], [`${source}.deeper`]],
      [second, [], [name], [`${second}.q`]],
    ]);
  });

  test("a tap links to its address and back, and owns its own objects but not its source's", async () => {
    const address = await newQueue(broker);
    const name = await gateway.installTap(address);
    onTestFinished(() => gateway.removeTap(name));
    const owner = 'ownership { name }';
    const { tap } = await gateway.data(`{ tap(name: "${name}") { sourceAddress {
      name ${owner} taps { name }
      divertsOut { nodes { name ${owner} targets { nodes { ${owner} queues { nodes { ${owner} } } } } } }
    } } }`);
    const ours = { ownership: { name } };
    // The counting divert's target has no queue.
    const targetsOf = (divert) => ({ nodes: [{ ...ours, queues: { nodes: divert.endsWith('.c') ? [] : [ours] } }] });
    const diverts = namesOf(await gateway.tap(name)).diverts.sort();
    expect(tap.sourceAddress).toEqual({
      name: address,
      ownership: null,
      taps: [{ name }],
      divertsOut: { nodes: diverts.map((name) => ({ name, ...ours, targets: targetsOf(name) })) },
    });
  });

  test('effective settings and grants answer for any address, existing or not', async () => {
    const root = uniqueName('effective');
    await newQueue(broker, `${root}.real`);
    await byHand(broker).addSettings(`${root}.#`, { maxDeliveryAttempts: 3 });
    await byHand(broker).addSettings(`${root}.real`, { maxDeliveryAttempts: 4 });
    await exec(broker, `addSecuritySettings(${Array(8).fill(S)})`, `${root}.absent`, 'a,b', 'b', '', '', '', '', '');
    const seen = await see(
      gateway,
      `addressSettings(address: "${root}.absent") { maxDeliveryAttempts }
      grants(address: "${root}.absent") { role permissions }
      address(name: "${root}.real") { settings { maxDeliveryAttempts } grants { role } }
      absent: address(name: "${root}.absent") { name }`,
    );
    expect(seen).toEqual({
      addressSettings: { maxDeliveryAttempts: 3 },
      grants: [
        { role: 'a', permissions: ['SEND'] },
        { role: 'b', permissions: expect.arrayContaining(['SEND', 'CONSUME']) },
      ],
      address: { settings: { maxDeliveryAttempts: 4 }, grants: expect.arrayContaining([{ role: 'app' }]) },
      absent: null,
    });
  });

  test('an address links to the owned settings whose match covers it', async () => {
    const root = uniqueName('owned');
    await newQueue(broker, `${root}.a`);
    const grants = [{ role: 'amq', permissions: ['SEND', 'CONSUME', 'MANAGE'] }];
    const acceptHazards = Object.keys(HAZARD_CODES);
    const install = (kind, input) =>
      gateway.data(
        `mutation ($input: Install${kind}SettingInput!) { install${kind}Setting(input: $input) { __typename } }`,
        { input: { broker: 'main', acceptHazards, ...input } },
      );
    for (const end of ['#', 'a', 'b'])
      await install('Address', { match: `${root}.${end}`, values: { expiryDelay: 9 } });
    await install('Security', { match: `${root}.*`, grants });
    const owned = 'ownedAddressSettings { match } ownedSecuritySettings { match }';
    expect((await see(gateway, `address(name: "${root}.a") { ${owned} }`)).address).toEqual({
      ownedAddressSettings: [{ match: `${root}.a` }, { match: `${root}.#` }],
      ownedSecuritySettings: [{ match: `${root}.*` }],
    });
  });

  test('odd names are listed, filtered and looked up exactly', async () => {
    const root = uniqueName('odd');
    const oddities = ['&<"\'', '\\', '\\"', '/:=', ',', ',x=y', 'ü 日本😀', '1234567890123456789'];
    const names = oddities.map((odd) => `${root}.${odd}`).sort();
    // In an address, `*` is a wildcard and `?` starts options.
    const starred = ['*', '?', '\\*'].map((odd) => `${root}.q${odd}`);
    for (const name of names) await createQueue(broker, name);
    for (const name of starred) await createQueue(broker, name, names[0]);
    const diverts = [...names, ...starred].map((name) => `${name}.d`).sort();
    for (const name of diverts) await divert(names[0], names[1], { name });

    const all = `(filter: { nameContains: "${root}" }) { nodes { name } }`;
    const listed = await see(gateway, `queues${all} addresses${all} diverts${all}`);
    const queues = [...names, ...starred].sort();
    expect([listed.queues, listed.addresses, listed.diverts].map(namesIn)).toEqual([queues, names, diverts]);
    for (const name of queues) {
      const seen = await see(
        gateway,
        `queue(name: ${text(name)}) { name } address(name: ${text(name)}) { name } divert(name: ${text(`${name}.d`)}) { name }`,
      );
      expect(seen).toEqual({
        queue: { name },
        address: names.includes(name) ? { name } : null,
        divert: { name: `${name}.d` },
      });
    }
  });

  test('pages follow a sort in both directions, and a cursor serves no other sort or list', async () => {
    const root = uniqueName('sorted');
    const held = { a: 2, b: 10, c: 0, d: 2 };
    for (const [name, count] of Object.entries(held)) {
      await newQueue(broker, `${root}.${name}`);
      if (count > 0) await sendNumbers(broker, `${root}.${name}`, 1, count);
    }
    const page = (list, args, filter = '') =>
      `page: ${list}(filter: { nameStartsWith: "${root}" ${filter} } ${args}) { nodes { name } totalCount pageInfo { endCursor hasNextPage } }`;
    async function walk(list, sort, filter?) {
      const pages = [];
      do {
        const after = text(pages.at(-1)?.pageInfo.endCursor ?? null);
        pages.push((await see(gateway, page(list, `${sort} first: 1 after: ${after}`, filter))).page);
      } while (pages.at(-1).pageInfo.hasNextPage && pages.length < 10);
      expect(pages[0].totalCount).toBe(pages.length);
      return pages.flatMap(namesIn).reduce((letters, name) => letters + name.at(-1), '');
    }
    expect(await walk('queues', 'direction: DESC')).toBe('dcba');
    expect(await walk('queues', 'sortBy: MESSAGE_COUNT')).toBe('cadb');
    expect(await walk('addresses', 'sortBy: MESSAGE_COUNT direction: DESC')).toBe('bdac');
    expect(await walk('queues', '', 'minMessageCount: 2 hasConsumers: false routingType: ANYCAST')).toBe('abd');

    const after = `after: "${(await see(gateway, page('queues', 'first: 1'))).page.pageInfo.endCursor}"`;
    for (const [selection, code] of [
      [page('queues', `${after} direction: DESC`), 'INVALID_CURSOR'],
      [page('queues', `${after} sortBy: MESSAGE_COUNT`), 'INVALID_CURSOR'],
      [page('addresses', after), 'INVALID_CURSOR'],
      [page('queues', 'first: 10001'), 'LIMIT_EXCEEDED'],
      ['page: grants(address: "") { role }', 'INVALID_INPUT'],
      ['page: grants(address: "a", node: "other") { role }', 'NOT_FOUND'],
    ]) {
      const result = await ask(gateway, selection);
      expect([result.page, codesIn(result)]).toEqual([null, [code]]);
    }
  });
});
