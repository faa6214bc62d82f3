import { describe, expect, it, onTestFinished } from 'vitest';
import { GatewayClient } from '../../src/cli/client.ts';
import { change, deadAddress, divertInput, divertJson, divertXml, tapline } from '../comparison/support.ts';
import { exec, read } from '../support/clients/management.ts';
import { brokerEntry, clientOf, configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';

const auth = { tokens: ['viewer', 'operator', 'admin'].map((role) => ({ name: role, token: `${role}-secret`, role })) };
const ended = (status, stream, words) => ({ status, [stream]: expect.stringContaining(words) });

async function start(config) {
  const { url, stop } = await gatewayForTest({ ...config, auth });
  const as = (role, args, input?) =>
    tapline(args, { env: { TAPLINE_URL: url, TAPLINE_TOKEN: `${role}-secret` }, input });
  return { ...clientOf(url, 'admin-secret'), as, stop };
}

async function ownedNames(gateway) {
  const { ownedResources } = await gateway.data('{ ownedResources { nodes { name } } }');
  return ownedResources.nodes.map(({ name }) => name);
}

describe.each(ARTEMIS_VERSIONS)('on Artemis %s', (version) => {
  it('drift passes until the file or the broker departs', async () => {
    const broker = await sharedArtemis(version);
    const gateway = await start(await configFor(broker));
    const name = uniqueName('drift');
    await change(gateway, 'installDivert', { ...divertInput(name), filter: "a = 'é'" });
    onTestFinished(() => exec(broker, 'destroyDivert', name));
    const drift = (input?, ...flags) =>
      gateway.as('viewer', ['drift', '--broker', 'main', ...(input ? ['--file', '-'] : []), ...flags], input);
    const filtered = (filter) => divertXml(name, `<filter string="${filter}"/>`);
    const open = filtered(`\${filter}`);

    expect(
      await Promise.all([
        drift(),
        drift(Buffer.from(`\ufeff${filtered("a = 'é'")}`, 'utf16le')),
        drift(filtered('b = 1')),
        drift(open),
        drift(open, '--allow-unverifiable'),
        drift('<diverts>\n<divert>'),
      ]),
    ).toMatchObject([
      ended(0, 'stdout', `READY divert "${name}"`),
      ended(0, 'stdout', 'No difference in what the text covers.'),
      ended(1, 'stdout', `filter: file "b = 1", running "a = 'é'"`),
      ended(1, 'stdout', 'Cannot tell.'),
      ended(0, 'stdout', 'Compared in part'),
      ended(1, 'stderr', 'line 2'),
    ]);

    const filter = "a = '\x9b2J\r'";
    await exec(broker, 'updateDivert(java.lang.String)', divertJson(name, { 'filter-string': filter }));
    const states = async () =>
      (await gateway.data('{ ownedResources { nodes { status { drift { field } } } } }')).ownedResources.nodes;
    await expect.poll(states).toEqual([{ status: { drift: [{ field: 'filter' }] } }]);
    const [text, json] = await Promise.all([drift(), drift(undefined, '--json')]);
    expect(text).toMatchObject(ended(1, 'stdout', 'found "a = \'\\u009b2J\\r\'"'));
    expect(text.stdout + json.stdout).not.toMatch(/[^\P{Cc}\n]/u);
    expect(JSON.parse(json.stdout)).toMatchObject({
      verdict: 'DRIFT',
      owned: [{ status: { drift: [{ actual: filter }] } }],
    });
  });

  it('uninstall removes what was made, once it may and is confirmed, and leaves what was adopted', async () => {
    const broker = await sharedArtemis(version);
    const gateway = await start(await configFor(broker));
    const [made, adopted, match] = ['made', 'adopted', 'match'].map(uniqueName);
    await gateway.installTap(await newQueue(broker));
    await change(gateway, 'installDivert', divertInput(made));
    await exec(broker, 'createDivert(java.lang.String)', divertJson(adopted));
    onTestFinished(() => exec(broker, 'destroyDivert', adopted));
    await change(gateway, 'adoptDivert', { name: adopted });
    await change(gateway, 'installAddressSetting', { match, values: { maxDeliveryAttempts: 77 } });
    const grants = [{ role: 'lonely', permissions: ['SEND'] }];
    await change(gateway, 'installSecuritySetting', { match, grants, acceptHazards: ['LOCKS_OUT_ROLES'] });
    const owned = await ownedNames(gateway);

    const paged = `query ($after: String) { page: ownedResources(first: 2, after: $after) { nodes { name } pageInfo { hasNextPage endCursor } } }`;
    expect(await new GatewayClient(gateway.url, 'viewer-secret').all(paged)).toEqual(owned.map((name) => ({ name })));
    expect(
      await Promise.all([
        gateway.as('operator', ['uninstall', '--yes']),
        gateway.as('admin', ['uninstall'], 'yes\n'),
        gateway.as('admin', ['uninstall', '--dry-run', '--yes']),
      ]),
    ).toMatchObject([
      ended(1, 'stderr', 'needs the role admin'),
      ended(2, 'stderr', 'Add --yes'),
      ended(0, 'stdout', `release divert "${adopted}" on broker "main": it was adopted`),
    ]);
    expect(await ownedNames(gateway)).toEqual(owned);

    expect(await gateway.as('admin', ['uninstall', '--yes', '--broker', 'main'])).toMatchObject(
      ended(0, 'stdout', 'Done.'),
    );
    expect(await ownedNames(gateway)).toEqual([]);
    const diverts = await read<string[]>(broker, 'DivertNames');
    expect([diverts.includes(made), diverts.includes(adopted)]).toEqual([false, true]);
    expect(await exec(broker, 'getAddressSettingsAsJSON', match)).not.toContain(':77');
    expect(await exec(broker, 'getRolesAsJSON', match)).not.toContain('lonely');
  });
});

it('takes a broker that is down neither for free of drift nor for clean', async () => {
  const broker = await sharedArtemis('2.57.0');
  const config = await configFor(broker);
  const before = await start(config);
  const name = uniqueName('stranded');
  await change(before, 'installDivert', divertInput(name));
  onTestFinished(() => exec(broker, 'destroyDivert', name));
  await before.stop();

  const address = await deadAddress();
  const nodes = [{ name: 'primary', management: `http://${address}/jolokia`, amqp: `amqp://${address}` }];
  const brokers = ['main', 'empty'].map((each) => brokerEntry(broker, { name: each, nodes }));
  const gateway = await start({ ...config, brokers });
  expect(
    await Promise.all([
      gateway.as('viewer', ['drift', '--broker', 'empty']),
      gateway.as('viewer', ['drift', '--broker', 'main', '--file', '-', '--allow-unverifiable'], '<diverts/>'),
    ]),
  ).toMatchObject(Array(2).fill(ended(1, 'stdout', 'Cannot tell. The broker is DOWN.')));
  const { status, stdout } = await gateway.as('operator', ['uninstall', '--yes']);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^Pending: divert .*^Incomplete: 1 resource/ms)]);
});

it('names what is wrong with the call, the token or the gateway', async () => {
  const gateway = await start(await configFor(await sharedArtemis('2.57.0')));
  const drift = ['drift', '--broker', 'main'];
  const results = await Promise.all([
    gateway.as('viewer', ['drift']),
    gateway.as('viewer', [...drift, '--file', 'absent.xml']),
    gateway.as('viewer', [...drift, '--url', gateway.url.replace('//', '//me:url-secret@')]),
    gateway.as('two\nlines', drift),
    gateway.as('viewer', ['uninstall', '--broker', 'mian']),
    gateway.as('stranger', drift),
    tapline([...drift, '--url', gateway.url]),
    gateway.as('viewer', [...drift, '--url', gateway.url.replace('graphql', 'healthz')]),
    gateway.as('viewer', [...drift, '--url', `http://${await deadAddress()}`]),
  ]);
  expect(results).toMatchObject([
    ended(2, 'stderr', '--broker'),
    ended(2, 'stderr', 'Cannot read absent.xml'),
    ended(2, 'stderr', 'must not hold credentials'),
    ended(2, 'stderr', 'TAPLINE_TOKEN must be'),
    ended(1, 'stderr', 'No broker is named "mian". The gateway has: "main".'),
    ended(1, 'stderr', 'refused the token'),
    ended(1, 'stderr', 'needs a token'),
    ended(1, 'stderr', 'without GraphQL'),
    ended(1, 'stderr', 'Cannot reach the gateway'),
  ]);
  expect(JSON.stringify(results)).not.toContain('secret');
});
