import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { parseExact } from '../../src/vendors/artemis/jolokia/protocol.ts';
import { ALL_PERMISSIONS, permissionKey } from '../../src/vendors/artemis/settings/grant.ts';
import { ignoredKeys, settingsFromBroker } from '../../src/vendors/artemis/settings/jolokia.ts';
import { exec, jolokia, read } from '../support/clients/management.ts';
import { configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';
import { EXPORTS, install } from './install.ts';
import { schemaErrors } from './java.ts';
import { everySetting, PLACEHOLDER, TRANSFORMER } from './samples.ts';

const ODD = `&amp;<"'\\/:=é漢`;
const MATCH = `m.&amp;<"'/:=, é漢.#`;
const COVERED = MATCH.replace('#', 'x');
const ROLE = `r.&<"'\\/:=é漢`;
const GRANTS = [
  { role: 'amq', permissions: ALL_PERMISSIONS },
  { role: ROLE, permissions: ['SEND', 'BROWSE', 'VIEW'] },
];

const INSTALLED = [
  { name: 'plain', address: 'in', forwardingAddress: 'out' },
  {
    name: 'Übergabe.漢-1',
    address: `in.${ODD}`,
    forwardingAddress: `out.${ODD}`,
    filter: `a = '&amp;<"''\\/:=,é漢😀]]>--'\n\tAND b > 1`,
    exclusive: true,
    routingType: 'ANYCAST',
    routingName: `route ${ODD},`,
    transformer: {
      className: TRANSFORMER,
      properties: [
        { name: `a.b[1] ${ODD},`, value: ` ${ODD},\n` },
        { name: 'empty', value: '' },
        { name: 'kind', value: 'first.class' },
      ],
    },
  },
];

/** Diverts that another tool made. */
const FOREIGN = { name: 'foreign', address: 'wild.#', 'forwarding-address': 'one,two' };
const NOT_IN_XML = [
  { name: `1 ${ODD},(-->.[`, address: 'in', 'forwarding-address': 'out' },
  { name: 'padded', address: 'in', 'forwarding-address': ' out ' },
  { name: 'control', address: 'in', 'forwarding-address': 'out', 'filter-string': "a = '\u0001'" },
];
const NOT_IN_PROPERTIES = [{ name: 'dash', address: 'in', 'forwarding-address': '-' }];
const IN_NEITHER = [{ name: 'placeholder', address: 'in', 'forwarding-address': PLACEHOLDER }];

const EVERYTHING = `{
  broker(name: "main") { ... on ArtemisBroker { ${EXPORTS} diverts { nodes { name ${EXPORTS} } } } }
  ownedResources { nodes {
    ... on OwnedDivert { ${EXPORTS} } ... on OwnedAddressSetting { ${EXPORTS} } ... on OwnedSecuritySetting { ${EXPORTS} }
  } }
}`;

const COMPARE = `query ($xml: String!) {
  compareBrokerXml(broker: "main", xml: $xml) { differences { kind name state message } }
}`;

/** As the document's comment tells an operator to. The stock file has both kinds of settings, and no diverts. */
function merged(stock: string, generated: string): string {
  const entries = (section) => new RegExp(`<${section}>(.*)</${section}>`, 's').exec(generated)[1];
  return stock
    .replace(/<\/((?:address|security)-settings)>/g, (end, section) => entries(section) + end)
    .replace('</core>', (end) => `<diverts>${entries('diverts')}</diverts>${end}`);
}

/** By name, straight from the broker. A routing name that nobody chose is blanked. */
async function divertsOf(broker) {
  const mbean = 'org.apache.activemq.artemis:subcomponent=diverts,*';
  return Object.fromEntries(
    Object.values(await jolokia(broker, { type: 'read', mbean })).map(({ TransformerPropertiesAsJSON: _, ...row }) => {
      const isChosen = row.RoutingName !== row.UniqueName && !/^[\da-f-]{36}$/.test(row.RoutingName);
      return [row.UniqueName, { ...row, RoutingName: isChosen ? row.RoutingName : null }];
    }),
  );
}

async function settingsOf(broker, address) {
  return settingsFromBroker(parseExact(await exec(broker, 'getAddressSettingsAsJSON(java.lang.String)', address)));
}

const leftOut = (notes) =>
  notes.flatMap((note) => /^Left out: the [\w ]+ (".*?")\. /.exec(note)?.[1] ?? []).map(JSON.parse);
const namesOf = (...lists) => lists.flat().map(({ name }) => name);

describe.each(ARTEMIS_VERSIONS)('what Artemis %s runs, exported', (version) => {
  const values = everySetting((key, { xml }) => xml !== null && ignoredKeys({ [key]: true }, version).length === 0);
  const running = [];
  let source: ArtemisServer;
  let gateway: TestGateway;
  let exported: Awaited<ReturnType<TestGateway['data']>>;
  let fromXml: ArtemisServer;
  let fromProperties: ArtemisServer;
  let file: string;

  async function start(options = {}) {
    const broker = await startArtemis({ version, ...options });
    running.push(broker.destroy);
    return broker;
  }

  beforeAll(async () => {
    source = await start();
    gateway = await startTestGateway(await configFor(source));
    running.push(gateway.stop);
    for (const divert of INSTALLED) await install(gateway, 'Divert', divert);
    await install(gateway, 'AddressSetting', { match: MATCH, values });
    await install(gateway, 'AddressSetting', { match: 'open.wire', values: { queuePrefetch: 0 } });
    await install(gateway, 'SecuritySetting', { match: MATCH, grants: GRANTS });
    await gateway.installTap(await newQueue(source));
    // The broker makes a divert of its own for this address.
    await newQueue(source, COVERED.replace('x', 'retroactive'));
    for (const divert of [FOREIGN, ...NOT_IN_XML, ...NOT_IN_PROPERTIES, ...IN_NEITHER]) {
      await byHand(source).createDivert(divert);
    }

    exported = await gateway.data(EVERYTHING);
    // What XML cannot hold goes beside it, as properties.
    const { brokerProperties } = exported.ownedResources.nodes.find(({ brokerXml }) => brokerXml === null);
    [fromXml, fromProperties] = await Promise.all([
      start({ brokerProperties, editBrokerXml: (stock) => (file = merged(stock, exported.broker.brokerXml)) }),
      start({ brokerProperties: exported.broker.brokerProperties }),
    ]);
  });

  afterAll(async () => {
    for (const stop of running.reverse()) await stop();
  });

  async function expectSameRouting(fresh, alsoThere) {
    const diverts = await divertsOf(source);
    const names = namesOf(INSTALLED, FOREIGN, alsoThere);
    expect(await divertsOf(fresh)).toEqual(Object.fromEntries(names.map((name) => [name, diverts[name]])));
    expect(await settingsOf(fresh, COVERED)).toEqual({ ...(await settingsOf(source, COVERED)), ...values });
    expect(await settingsOf(fresh, 'open.wire')).toEqual({
      ...(await settingsOf(source, 'open.wire')),
      queuePrefetch: 0,
    });
    // With `view` and `edit`, which a broker keeps only from a file.
    expect(await byHand(fresh).roles(COVERED)).toEqual(
      GRANTS.map(({ role, permissions }) => ({
        name: role,
        ...Object.fromEntries(ALL_PERMISSIONS.map((each) => [permissionKey(each), permissions.includes(each)])),
      })),
    );
  }

  it("validates against the broker's own schema, whole and object by object", async () => {
    const { broker, ownedResources } = exported;
    const documents = [broker, ...broker.diverts.nodes, ...ownedResources.nodes].flatMap(
      (each) => each.brokerXml ?? [],
    );
    expect(documents).toHaveLength(1 + 4 + 4);
    expect(await schemaErrors(version, [file, ...documents])).toEqual([null, ...documents.map(() => null)]);
  });

  it('boots a broker from XML with the same diverts, settings and grants', async () => {
    await expectSameRouting(fromXml, NOT_IN_PROPERTIES);
  });

  it('boots a broker from properties with the same diverts, settings and grants', async () => {
    const { properties } = JSON.parse(await read(fromProperties, 'Status')).configuration;
    expect(properties['broker.properties'].errors).toEqual([]);
    await expectSameRouting(fromProperties, NOT_IN_XML);
  });

  it('names what it leaves out, in the notes and in the file', () => {
    const { brokerXml, brokerXmlNotes, brokerProperties, brokerPropertiesNotes } = exported.broker;
    expect(leftOut(brokerXmlNotes).sort()).toEqual([...namesOf(NOT_IN_XML, IN_NEITHER), 'open.wire'].sort());
    expect(leftOut(brokerPropertiesNotes)).toEqual(namesOf(NOT_IN_PROPERTIES, IN_NEITHER));
    for (const text of [brokerXml, brokerProperties]) expect(text).toContain('Left out: the divert "placeholder".');
  });

  it("has no text for a tap's diverts or the broker's own, and says why", () => {
    const managed = exported.broker.diverts.nodes.filter(({ name }) => /^(?:tapline\.|\$)/.test(name));
    expect(managed).toMatchObject(
      [/retroactive/, /taps/, /taps/, /taps/].map((reason) => ({
        brokerXml: null,
        brokerProperties: null,
        brokerXmlNotes: [expect.stringMatching(reason)],
      })),
    );
  });

  it('is no different from the broker that was booted from it', async () => {
    const { data } = await gatewayForTest(await configFor(fromXml));
    for (const xml of [file, exported.broker.brokerXml]) {
      expect((await data(COMPARE, { xml })).compareBrokerXml.differences).toEqual([]);
    }
  });

  it('gives the same document again from the broker that was booted from it', async () => {
    const { data } = await gatewayForTest(await configFor(fromXml));
    const diverts = (xml) => /<diverts>.*<\/diverts>/s.exec(xml)[0];
    const { broker } = await data(EVERYTHING);
    expect(diverts(broker.brokerXml)).toBe(diverts(exported.broker.brokerXml));
  });
});
