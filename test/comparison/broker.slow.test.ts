import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { ADDRESS_SETTINGS } from '../../src/vendors/artemis/settings/address-settings.ts';
import { exec, read } from '../support/clients/management.ts';
import {
  brokerEntry,
  clientOf,
  configFor,
  gatewayForTest,
  startTestGateway,
  type TestGateway,
} from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { ARTEMIS_VERSIONS } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';
import {
  COMPARE,
  change,
  compare,
  deadAddress,
  divertInput,
  divertJson,
  divertXml,
  effects,
  extended,
  settingXml,
  verdicts,
} from './support.ts';

const INCLUDE = '<xi:include href="more.xml"/>';
const placeholder = (name: string) => `\${${name}}`;
const attempts = (count) => `<max-delivery-attempts>${count}</max-delivery-attempts>`;
const securityXml = (match, roles, ...types) =>
  `<security-setting match="${match}">${types.map((type) => `<permission type="${type}" roles="${roles}"/>`).join('')}</security-setting>`;
const transformerXml = (value) =>
  `<transformer><class-name>org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer</class-name><property key="key" value="${value}"/></transformer>`;

// The tests of one version share a broker, and the last one changes it for good.
describe.each(ARTEMIS_VERSIONS)('compared with Artemis %s', (version) => {
  let broker: ArtemisServer;
  let gateway: TestGateway;
  let stock: string;
  beforeAll(async () => {
    const editBrokerXml = (xml) => {
      // A reload happens only when a test asks for it.
      stock = xml.replace('<name>', '<configuration-file-refresh-period>-1</configuration-file-refresh-period><name>');
      return stock;
    };
    broker = await startArtemis({ version, editBrokerXml });
    gateway = await startTestGateway(await configFor(broker));
  });
  afterAll(async () => {
    await gateway?.stop();
    await broker?.destroy();
  });

  async function load(xml: string) {
    await broker.editBrokerXml(() => xml);
    await exec(broker, 'reloadConfigurationFile');
  }
  const named = async (xml, name) => (await compare(gateway, xml)).differences.find((each) => each.name === name);

  it('the stock file has no difference, with a tap or 9 MB of comments too, and 11 MB are refused', async () => {
    const tap = await gateway.installTap(await newQueue(broker));
    expect(await compare(gateway, stock)).toMatchObject({
      isFragment: false,
      comparedNodes: ['primary'],
      differences: [],
      notes: [],
    });
    const padded = (bytes) => stock + '<!-- "a" -->\n'.repeat(bytes / 13);
    expect(await verdicts(gateway, padded(9e6))).toEqual([]);
    expect((await request(gateway.url, COMPARE, { xml: padded(11e6) })).errors).toMatchObject([
      { message: expect.stringContaining('10 MB'), extensions: { code: 'LIMIT_EXCEEDED' } },
    ]);
    await gateway.removeTap(tap);
  });

  it('a match that nobody names shows at the addresses that it covers', async () => {
    const hand = byHand(broker);
    for (const name of ['stray.a', 'stray.b']) await newQueue(broker, name);
    await hand.addSettings('stray.*', { maxDeliveryAttempts: 2 });
    await exec(
      broker,
      `addSecuritySettings(${Array(13).fill('java.lang.String')})`,
      'stray.b',
      'nobody',
      ...Array(11).fill(''),
    );
    expect((await compare(gateway, stock)).differences).toMatchObject([
      {
        kind: 'ADDRESS_SETTING',
        name: 'stray.a',
        state: 'ONLY_RUNNING',
        fields: [{ field: 'maxDeliveryAttempts', file: null, running: '2' }],
      },
      { kind: 'SECURITY_SETTING', name: 'stray.b', state: 'ONLY_RUNNING' },
    ]);
    await hand.removeSettings('stray.*');
    await hand.removeRoles('stray.b');
    expect(await verdicts(gateway, stock)).toEqual([]);
  });

  it('thousands of matches that each meet every other are refused', async () => {
    const xml = Array.from({ length: 9000 }, (_, index) => settingXml(`*x${index}`, attempts(1))).join('');
    const { errors } = await request(gateway.url, COMPARE, { xml });
    expect(errors).toMatchObject([
      { extensions: { code: 'LIMIT_EXCEEDED' }, message: expect.stringContaining('overlap') },
    ]);
  });

  it('an edit shows under the match that has it, and not under those that inherit', async () => {
    const { differences } = await compare(
      gateway,
      stock.replace('bytes>10M<', 'bytes>5 MiB<').replace(/<max-read-page-bytes.*/, ''),
    );
    expect(differences).toMatchObject([{ kind: 'ADDRESS_SETTING', name: '#', state: 'DIFFERENT', ownership: null }]);
    expect(differences[0].fields).toEqual([
      { field: 'pageSizeBytes', file: '5242880', running: '10485760', recorded: null },
      { field: 'maxReadPageBytes', file: null, running: '20971520', recorded: null },
    ]);
    expect(effects(differences[0])).toEqual(['UNKNOWN', 'UNKNOWN', 'FILE_APPLIES']);
    const added = { diverts: divertXml('new'), settings: settingXml('new.#', attempts(2)) };
    expect(await verdicts(gateway, extended(stock, { ...added, security: securityXml('new', 'x', 'send') }))).toEqual([
      'ONLY_IN_FILE new.#',
      'ONLY_IN_FILE new',
      'ONLY_IN_FILE new',
    ]);
    const bare = stock.replace(/<security-settings>.*<\/address-settings>/s, '');
    expect(await verdicts(gateway, bare)).toEqual(['ONLY_RUNNING #', 'ONLY_RUNNING #']);
    await load(bare);
    expect(await verdicts(gateway, bare)).toEqual([]);
  });

  it('a file agrees with the broker that loaded it: every key, quirk and order of matches', async () => {
    const samples = { boolean: ' true ', int: '2', long: '+2', double: '0.50', string: ' a&amp;b ' };
    const everyKey = Object.values(ADDRESS_SETTINGS)
      .filter(({ xml, since }) => xml && (version !== '2.40.0' || (since?.[1] ?? 0) <= 40))
      .map(({ xml, type, takesSize, enum: choice }) => {
        const value = choice ? Object.keys(choice.values).at(-1) : takesSize ? '2 MiB' : samples[type];
        return `<${xml}>${value}</${xml}>`;
      });
    const words = fc.array(fc.constantFrom('a', 'bb', '*', 'a*'), { minLength: 1, maxLength: 3 });
    const match = fc.tuple(words, fc.constantFrom('', '.#', '#')).map(([each, end]) => each.join('.') + end);
    const matches = [...new Set(fc.sample(match, { seed: 4, numRuns: 60 }))];
    const keys = ['max-delivery-attempts', 'expiry-delay', 'management-browse-page-size'];
    const xml = extended(stock, {
      diverts: divertXml('full', `<exclusive>true</exclusive><filter string=" a = '&lt;é' "/>${transformerXml('v')}`),
      settings: [
        settingXml('all.#', everyKey.join('')),
        settingXml('all.heir', '<last-value-queue>1</last-value-queue><expiry-address/>'),
        settingXml('all.heir', attempts(9)),
        ...matches.map((each, index) => settingXml(each, `<${keys[index % 3]}>${index + 1}</${keys[index % 3]}>`)),
      ].join(''),
      security: [
        securityXml('all.#', 'first', 'send'),
        securityXml('all.#', 'amq, other', 'view', 'createTempQueue', 'misspelt'),
        ...matches.map((each, index) => securityXml(each, `amq,role${index}`, 'send', 'consume')),
        '<role-mapping from="cn=admins" to="amq"/>',
      ].join(''),
    });
    await load(xml);
    await exec(broker, 'createAddress', 'all.retroactive', 'MULTICAST');
    expect(await read(broker, 'DivertNames')).toHaveLength(2);
    expect((await compare(gateway, xml)).differences).toEqual([]);
    expect(await verdicts(gateway, xml.replace('<expiry-address/>', ''))).toEqual(['DIFFERENT all.heir']);

    const tokens = ['viewer', 'operator'].map((role) => ({ name: role, token: role, role }));
    const { url } = await gatewayForTest(await configFor(broker, { auth: { tokens } }));
    const guess = (value) => xml.replace(transformerXml('v'), transformerXml(value));
    const seenByViewer = await compare(clientOf(url, 'viewer'), guess('hunter2'));
    expect(seenByViewer).toEqual(await compare(clientOf(url, 'viewer'), xml));
    expect(seenByViewer.differences).toMatchObject([{ name: 'full', state: 'UNVERIFIABLE' }]);
    expect((await compare(clientOf(url, 'operator'), guess('hunter2'))).differences).toMatchObject([
      { fields: [{ field: 'transformer.properties.key', file: 'hunter2', running: 'v' }] },
    ]);

    await exec(broker, 'destroyDivert', 'full');
    await byHand(broker).deleteAddress('all.retroactive');
    await load(stock);
    expect(await verdicts(gateway, stock)).toEqual([]);
  });

  it('what is ours is only running, until the file has it; then it masks the file', async () => {
    await change(gateway, 'installDivert', { ...divertInput('ours'), filter: "a = '<&é'" });
    await change(gateway, 'installDivert', divertInput('second'));
    await change(gateway, 'installAddressSetting', { match: 'ours.#', values: { maxDeliveryAttempts: 3 } });
    const grants = [
      { role: 'amq', permissions: ['SEND', 'VIEW'] },
      { role: 'amq-admin', permissions: ['MANAGE'] },
    ];
    const acceptHazards = ['LOCKS_OUT_ROLES', 'GRANT_WIDENED', 'VIEW_EDIT_LOST'];
    await change(gateway, 'installSecuritySetting', { match: 'ours.#', grants, acceptHazards });

    const { differences } = await compare(gateway, stock);
    expect(differences.map((each) => [each.state, each.ownership.name, ...effects(each)])).toEqual(
      ['ours.#', 'ours', 'second', 'ours.#'].map((name) => ['ONLY_RUNNING', name, 'UNCHANGED', 'UNCHANGED', 'LOST']),
    );
    const { broker: exported } = await gateway.data(
      '{ broker(name: "main") { ... on ArtemisBroker { brokerXml diverts { nodes { name brokerXml } } } } }',
    );
    expect(await compare(gateway, exported.brokerXml)).toMatchObject({
      differences: [],
      notes: Array(2).fill({ code: 'MASKS_FILE', name: 'ours.#' }),
    });
    const first = exported.diverts.nodes.find(({ name }) => name === 'ours');
    expect(await verdicts(gateway, first.brokerXml)).toEqual(['ONLY_RUNNING second']);
    expect(await verdicts(gateway, first.brokerXml, true)).toEqual([]);
    expect(await verdicts(gateway, divertXml('second'))).toEqual([]);

    const edited = extended(stock, { settings: settingXml('ours.#', attempts(4)) + settingXml('ours.eu', '') });
    await load(edited);
    const masked = await named(edited, 'ours.#');
    expect(masked.fields).toEqual([{ field: 'maxDeliveryAttempts', file: '4', running: '3', recorded: '3' }]);
    expect([masked.state, ...effects(masked)]).toEqual(['DIFFERENT', 'UNCHANGED', 'UNCHANGED', 'FILE_APPLIES']);
    expect(await named(edited, 'ours.eu')).toBeUndefined();
    await load(stock);
  });

  it('a match of ours that hides the probe of a wider one is no difference of that one', async () => {
    await change(gateway, 'installAddressSetting', {
      match: '*.*.#',
      values: { deadLetterAddress: 'other' },
      acceptHazards: ['REPLACES_ENTRY'],
    });
    expect(await verdicts(gateway, stock)).not.toContain('DIFFERENT #');
    expect(await named(stock.replaceAll('>DLQ<', '>edited<'), '#')).toMatchObject({ state: 'DIFFERENT' });
    await change(gateway, 'removeAddressSetting', { match: '*.*.#' });
  });

  it('placeholders, includes and other wildcards are unverifiable, and hide nothing else', async () => {
    const open = divertXml('second', '', placeholder('source:hunter2'));
    const { differences } = await compare(gateway, open);
    expect(differences).toMatchObject([{ state: 'UNVERIFIABLE', fields: [{ file: placeholder('source') }] }]);
    expect(await verdicts(gateway, open.replace('second.out', 'other'))).toEqual(['DIFFERENT second']);
    expect(await verdicts(gateway, `<diverts>${divertXml(`sec${placeholder('x')}`)}</diverts>`)).toEqual([
      'ONLY_RUNNING ours',
      `UNVERIFIABLE sec${placeholder('x')}`,
      'UNVERIFIABLE second',
    ]);
    expect(await verdicts(gateway, stock.replace('<addresses>', `${INCLUDE}<addresses>`))).toEqual([
      'ONLY_RUNNING ours.#',
      'UNVERIFIABLE <diverts>',
      'UNVERIFIABLE ours',
      'UNVERIFIABLE second',
      'ONLY_RUNNING ours.#',
    ]);
    expect(await named(stock.replace('bytes>10M<', `bytes>${placeholder('page')}<`), '#')).toMatchObject({
      state: 'UNVERIFIABLE',
    });
    const slashes = '<wildcard-addresses><delimiter>/</delimiter></wildcard-addresses>';
    expect(await verdicts(gateway, slashes + settingXml('a/#', attempts(1)))).toEqual(['UNVERIFIABLE a/#']);
  });

  it('a node that cannot be read is said, and a broker that cannot is an error', async () => {
    const address = await deadAddress();
    const dead = { name: 'dead', management: `http://${address}/jolokia`, amqp: `amqp://${address}` };
    const withNodes = async (...nodes) =>
      gatewayForTest(await configFor(broker, { brokers: [brokerEntry(broker, { nodes })] }));
    expect(await compare(await withNodes(...brokerEntry(broker).nodes, dead), divertXml('second'))).toMatchObject({
      comparedNodes: ['primary'],
      unreadNodes: [{ node: 'dead' }],
      differences: [{ name: '<diverts>', state: 'UNVERIFIABLE', node: 'dead' }],
    });
    expect(await request((await withNodes(dead)).url, COMPARE, { xml: stock })).toMatchObject({
      data: { compareBrokerXml: null },
      errors: [{ extensions: { code: 'BROKER_UNREACHABLE' } }],
    });
  });

  it('a reload and a restart do what was foretold', async () => {
    const source = await newQueue(broker);
    const tap = await gateway.installTap(source);
    for (const name of ['doomed', 'renamed']) await exec(broker, 'createDivert(java.lang.String)', divertJson(name));
    const force = '<config-delete-diverts>FORCE</config-delete-diverts>';
    const xml = extended(stock, {
      diverts: divertXml('second', '<filter string="b = 1"/>') + divertXml('renamed', '<routing-name>r</routing-name>'),
      settings: settingXml('doomed.#', force) + settingXml(source, force),
    });
    async function diverts(file) {
      const { differences } = await compare(gateway, file);
      const rows = differences.filter(({ kind }) => kind === 'DIVERT');
      return Object.fromEntries(rows.map((each) => [each.name, [each.state, ...effects(each)].join(' ')]));
    }
    const ours = 'ONLY_RUNNING UNCHANGED UNCHANGED LOST';
    const renamed = 'DIFFERENT FILE_APPLIES UNCHANGED FILE_APPLIES';
    const second = 'DIFFERENT FILE_APPLIES FILE_APPLIES FILE_APPLIES';
    expect(await diverts(xml)).toEqual({ doomed: 'ONLY_RUNNING LOST LOST LOST', ours, renamed, second });
    expect((await compare(gateway, xml)).notes).toEqual([{ code: 'FORCE_DELETES_TAP', name: tap }]);
    await gateway.removeTap(tap);

    await load(xml);
    expect(await diverts(xml)).toEqual({ ours, renamed, second });
    expect((await named(xml, 'second')).fields).toEqual([
      { field: 'filter', file: 'b = 1', running: 'b = 1', recorded: null },
    ]);

    const forgetful = xml.replace('<persistence-enabled>true', '<persistence-enabled>false');
    await broker.editBrokerXml(() => forgetful);
    await broker.restart();
    await expect.poll(() => diverts(forgetful)).toEqual({ second });
    await change(gateway, 'installDivert', {
      ...divertInput('brief'),
      acceptHazards: ['TARGET_MISSING', 'NO_PERSISTENCE'],
    });
    expect((await diverts(forgetful)).brief).toBe('ONLY_RUNNING LOST LOST LOST');
    expect((await compare(gateway, forgetful)).notes).toEqual([
      ...['ours', 'ours.#', 'ours.#'].map((name) => ({ code: 'RECORD_ONLY', name })),
      { code: 'NO_PERSISTENCE', name: null },
    ]);
  });
});
