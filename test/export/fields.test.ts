import { describe, expect, it, onTestFinished } from 'vitest';
import { freePort } from '../../src/sandbox/server.ts';
import { exec } from '../support/clients/management.ts';
import { brokerEntry, clientOf, configFor, gatewayForTest } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';
import { EXPORTS, install } from './install.ts';
import { TRANSFORMER } from './samples.ts';

const S = 'java.lang.String';

const QUERY = `query ($name: String!) {
  broker(name: "main") {
    ... on ArtemisBroker { ${EXPORTS} diverts(filter: { nameStartsWith: $name }) { nodes { ${EXPORTS} } } }
  }
  ownedResources(name: $name) { nodes { ... on OwnedDivert { ${EXPORTS} } ... on OwnedAddressSetting { ${EXPORTS} } } }
}`;

async function exportsOf(client, name: string) {
  const { broker, ownedResources } = await client.data(QUERY, { name });
  return { whole: broker, divert: broker.diverts.nodes[0], record: ownedResources.nodes[0] };
}

async function deadNode() {
  const host = `127.0.0.1:${await freePort()}`;
  return { name: 'dead', management: `http://${host}/console/jolokia`, amqp: `amqp://${host}` };
}

describe.each(ARTEMIS_VERSIONS)('the export fields on Artemis %s', (version) => {
  async function setUp(overrides = {}) {
    const broker = await sharedArtemis(version);
    const config = await configFor(broker, overrides);
    const name = uniqueName('export');
    const divert = { name, address: `${name}.in`, forwardingAddress: `${name}.out` };
    onTestFinished(() =>
      byHand(broker)
        .destroyDivert(name)
        .catch(() => {}),
    );
    return { broker, config, name, divert, gateway: await gatewayForTest(config) };
  }

  it('give a divert as an operator would write it', async () => {
    const { gateway, name, divert } = await setUp();
    await install(gateway, 'Divert', { ...divert, filter: "size < 3 AND region = 'EU'" });
    const exported = await exportsOf(gateway, name);
    expect(exported.divert).toEqual({
      brokerXml: `<diverts xmlns="urn:activemq:core">
   <divert name="${name}">
      <address>${name}.in</address>
      <forwarding-address>${name}.out</forwarding-address>
      <filter string="size &lt; 3 AND region = 'EU'"/>
      <exclusive>false</exclusive>
      <routing-type>STRIP</routing-type>
   </divert>
</diverts>
`,
      brokerProperties: `divertConfigurations."${name}".address=${name}.in
divertConfigurations."${name}".forwardingAddress=${name}.out
divertConfigurations."${name}".filterString=size < 3 AND region = 'EU'
divertConfigurations."${name}".exclusive=false
divertConfigurations."${name}".routingType=STRIP
`,
      brokerXmlNotes: [],
      brokerPropertiesNotes: [],
    });
    expect(exported.record).toEqual(exported.divert);
  });

  it("keep a transformer's properties from callers below operator", async () => {
    const tokens = ['reader', 'operator'].map((role) => ({ name: role, role, token: role.padEnd(40, '0') }));
    const { gateway, name, divert } = await setUp({ auth: { tokens } });
    const [reader, operator] = tokens.map(({ token }) => clientOf(gateway.url, token));
    const secret = uniqueName('secret');
    const transformer = { className: TRANSFORMER, properties: [{ name: 'key', value: secret }] };
    await install(operator, 'Divert', { ...divert, transformer });

    for (const each of Object.values(await exportsOf(operator, name))) {
      expect(each.brokerXml).toContain(secret);
      expect(each.brokerProperties).toContain(secret);
    }
    const withheld = await exportsOf(reader, name);
    expect(JSON.stringify(withheld)).not.toContain(secret);
    expect(withheld.divert).toMatchObject({ brokerXml: null, brokerXmlNotes: [expect.stringContaining('`operator`')] });
    expect(withheld.whole.brokerXmlNotes).toContainEqual(expect.stringMatching(`"${name}".*\`operator\``));
  });

  it('say when a divert is not as its record has it, or is gone', async () => {
    const { broker, gateway, name, divert } = await setUp();
    await install(gateway, 'Divert', divert);
    const notes = async () =>
      (await exportsOf(gateway, name)).whole.brokerXmlNotes.filter((note) => note.includes(name));

    await byHand(broker).updateDivert({ name, address: divert.address, 'forwarding-address': `${name}.elsewhere` });
    await expect.poll(notes).toEqual([expect.stringContaining('is written as it runs')]);
    const { whole, record } = await exportsOf(gateway, name);
    expect(whole.brokerXml).toContain(`>${name}.elsewhere<`);
    expect(record.brokerXml).toContain(`>${name}.out<`);

    await byHand(broker).destroyDivert(name);
    expect(await notes()).toEqual([expect.stringContaining('did not find it running')]);
  });

  it("keep a divert that has a bridge's name out of XML", async () => {
    const { broker, gateway, name, divert } = await setUp();
    await install(gateway, 'Divert', divert);
    await exec(broker, `addConnector(${S},${S})`, name, `tcp://127.0.0.1:${broker.port}`);
    const { username: user, password } = broker.users.admin;
    const bridge = { name, 'queue-name': await newQueue(broker), 'static-connectors': [name], user, password };
    await exec(
      broker,
      `createBridge(${S})`,
      JSON.stringify({ ...bridge, 'forwarding-address': await newQueue(broker) }),
    );
    onTestFinished(() => exec(broker, `destroyBridge(${S})`, name));

    const exported = await exportsOf(gateway, name);
    expect(exported.divert).toMatchObject({ brokerXml: null, brokerXmlNotes: [expect.stringContaining('A bridge')] });
    expect(exported.whole.brokerXml).not.toContain(`<divert name="${name}"`);
    expect(exported.divert.brokerProperties).toContain(`divertConfigurations."${name}"`);
  });

  it('say that a node could not be read, and have only the records when none can', async () => {
    const { broker, config, gateway, name } = await setUp();
    await install(gateway, 'AddressSetting', { match: name, values: { maxDeliveryAttempts: 3 } });
    onTestFinished(() => byHand(broker).removeSettings(name));
    await gateway.stop();
    const withNodes = (nodes) => gatewayForTest({ ...config, brokers: [brokerEntry(broker, { nodes })] });

    const partial = await withNodes([...brokerEntry(broker).nodes, await deadNode()]);
    const { whole } = await exportsOf(partial, name);
    for (const text of [whole.brokerXml, whole.brokerProperties, whole.brokerXmlNotes[0]]) {
      expect(text).toContain('Incomplete: node "dead" could not be read');
    }
    await partial.stop();

    const { data, errors } = await request((await withNodes([await deadNode()])).url, QUERY, { name });
    expect(data.broker).toMatchObject({ brokerXml: null, brokerXmlNotes: null, brokerProperties: null });
    expect(errors).toContainEqual(
      expect.objectContaining({ path: ['broker', 'brokerXml'], extensions: { code: 'BROKER_UNREACHABLE' } }),
    );
    expect(data.ownedResources.nodes[0].brokerXml).toContain('<max-delivery-attempts>3</max-delivery-attempts>');
  });
});
