import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { artemisDefinitions } from '../../src/vendors/artemis/definitions/facet.ts';
import { ArtemisNode } from '../../src/vendors/artemis/node.ts';
import { parserErrors, schemaErrors } from '../export/java.ts';
import { readQueue } from '../support/clients/management.ts';
import { brokerEntry, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { ARTEMIS_VERSIONS } from '../support/servers.ts';
import { byHand, sendNumbers } from '../support/traffic.ts';
import { BIG, createQueue, fill, grant, ODD, observe, SECRET } from './artemis-broker.ts';

const CREATE = `mutation ($input: CreateBackupInput!) { createBackup(input: $input) {
  ... on Failure { code message } ... on CreateBackupSuccess { backup { id summary omitted containsCredentials } } } }`;
const PLAN = `query ($input: RestorePlanInput!) { restorePlan(input: $input) {
  digest hazards { code severity message } objects(first: 1000) { nodes { section name action detail } } } }`;
const START = `mutation ($input: RestoreBackupInput!) { restoreBackup(input: $input) {
  ... on Failure { code message } ... on RestoreBackupSuccess { restore { id } } } }`;
const RESTORE = `query ($id: ID!) { restore(id: $id) {
  state finishedAt report(first: 1000) { nodes { section name outcome detail } } } }`;

const nameOf = (version: string) => `v${version.split('.')[1]}`;
const servers = {};
let gateway: TestGateway;

beforeAll(async () => {
  await Promise.all(
    ARTEMIS_VERSIONS.map(async (version) => {
      servers[version] = await startArtemis({ version });
    }),
  );
  const brokers = ARTEMIS_VERSIONS.map((version) => brokerEntry(servers[version], { name: nameOf(version) }));
  const settings = { brokers, secretKey: 'ab'.repeat(32), reconcileInterval: '1m' };
  gateway = await startTestGateway(await configFor(servers['2.40.0'], settings));
});

afterAll(async () => {
  await gateway?.stop();
  await Promise.all(Object.values(servers).map((server) => server.destroy()));
});

const backUp = async (input) =>
  (await gateway.data(CREATE, { input: { acceptHazards: ['SHRUNKEN_BACKUP'], ...input } })).createBackup;
const download = async (id: string, query = '') => (await fetch(new URL(`/backups/${id}${query}`, gateway.url))).text();
const plan = async (input) => (await gateway.data(PLAN, { input })).restorePlan;

async function upload(document: object): Promise<string> {
  const headers = { 'content-type': 'application/json' };
  const body = JSON.stringify(document);
  return (await (await fetch(new URL('/backups', gateway.url), { method: 'POST', headers, body })).json()).id;
}

/** Accepts every hazard of its plan. */
async function restore(input) {
  const { digest, hazards } = await plan(input);
  const acceptHazards = hazards.map(({ code }) => code);
  const { restoreBackup } = await gateway.data(START, { input: { ...input, digest, acceptHazards } });
  if (!restoreBackup.restore) return restoreBackup;
  const read = async () => (await gateway.data(RESTORE, restoreBackup.restore)).restore;
  await expect.poll(async () => (await read()).finishedAt).not.toBeNull();
  return read();
}

/** A line for each object of a plan or report that is not unchanged. */
const lines = ({ nodes }) =>
  nodes
    .map(({ section, name, action, outcome }) => `${action ?? outcome} ${section} ${name}`)
    .filter((line) => !line.startsWith('UNCHANGED'));

describe.each([ARTEMIS_VERSIONS, ARTEMIS_VERSIONS.toReversed()])('from Artemis %s onto %s', (from, onto) => {
  const p = `from${nameOf(from)}`;
  const broker = nameOf(onto);
  /** The other direction's objects are on both brokers too. */
  const ours = (objects) => lines(objects).filter((line) => line.includes(` ${p}.`));
  let backup: { id: string };
  let input: object;

  beforeAll(async () => {
    await fill(servers[from], p);
    const { installAddressSetting, installSecuritySetting } = routingOf(gateway);
    const owned = { broker: nameOf(from), match: `${p}.owned.#`, acceptHazards: ['LOCKS_OUT_ROLES'] };
    expect(await installAddressSetting({ ...owned, values: { maxDeliveryAttempts: 7 } })).toMatchObject(READY);
    const grants = [{ role: 'app', permissions: ['SEND'] }];
    expect(await installSecuritySetting({ ...owned, grants })).toMatchObject(READY);
    await createQueue(servers[from], `${p}.fleeting`, { address: `${p}.topic`, durable: false });
    const tap = await gateway.installTap(`${p}.orders.in`, { broker: nameOf(from) });
    ({ backup } = await backUp({ broker: nameOf(from) }));
    input = { backup: backup.id, broker };
    await gateway.removeTap(tap);
    await byHand(servers[from]).destroyQueue(`${p}.fleeting`);
  });

  it('takes a backup without taps or non-durable queues, and says what it lacks', async () => {
    expect(backup).toMatchObject({
      containsCredentials: true,
      summary: expect.stringMatching(/^addresses=\d+ queues/),
    });
    expect(backup.omitted.join()).toMatch(/Messages.*cannot list.*Bridges.*Users/);
    const text = await download(backup.id);
    expect(text).toContain(`"redeliveryDelay": "${BIG}"`);
    expect(text).not.toMatch(/tapline\.|fleeting|activemq\.notifications/);
    expect(await backUp({ broker, vhost: '/' })).toMatchObject({ code: 'INVALID_INPUT' });
  });

  it('gives a broker that has none of it the same topology and effective settings', async () => {
    expect(await observe(servers[onto], p)).toEqual({ addresses: {}, queues: {}, diverts: {} });
    const planned = await plan(input);
    expect(codesOf(planned)).toEqual(
      expect.arrayContaining(['NOTICE REPLACES_ENTRY', 'HARMFUL LOCKS_OUT_ROLES', 'HARMFUL TAKES_FROM_CONSUMERS']),
    );
    expect(JSON.stringify(planned)).not.toContain(SECRET);
    const { state, report } = await restore(input);
    expect(report.nodes.filter(({ outcome }) => !['RESTORED', 'UNCHANGED'].includes(outcome))).toEqual([]);
    expect(state).toBe('SUCCEEDED');
    const restored = await observe(servers[onto], p);
    expect(restored).toEqual(await observe(servers[from], p));
    expect(restored.queues[`${p}.sub`].RingSize).toBe(BIG);
    expect(ours((await plan(input)).objects)).toEqual([]);
  });

  it('writes no entry for an address that a restored match covers', async () => {
    const hand = byHand(servers[onto]);
    await hand.addSettings(`${p}.owned.#`, { maxDeliveryAttempts: 8 });
    expect(await hand.settings(`${p}.owned.a`)).toMatchObject({ maxDeliveryAttempts: 8 });
    await hand.addSettings(`${p}.owned.#`, { maxDeliveryAttempts: 7 });
  });

  it('gives a broker.xml that the schema and the parser take', async () => {
    const xml = await download(backup.id, '?format=xml');
    expect(xml).toMatch(new RegExp(`<queue name="${p}.sub" max-consumers="3" ring-size="${BIG}"`));
    expect(xml).not.toContain('Left out');
    const core = /<core.*<\/core>/s.exec(xml)[0];
    expect(await Promise.all([schemaErrors(from, [xml]), parserErrors(from, [core])])).toEqual([[null], [null]]);
  });

  it('overwrites what it can, and names a conflict', async () => {
    const [target, hand] = [servers[onto], byHand(servers[onto])];
    await hand.destroyQueue(`${p}.sub`);
    await createQueue(target, `${p}.sub`, {
      address: `${p}.topic`,
      'routing-type': 'MULTICAST',
      'filter-string': "colour = 'r&d'",
    });
    await hand.destroyQueue(`${p}.orders.in`);
    await createQueue(target, `${p}.orders.in`, { 'last-value-key': 'other', 'filter-string': 'size > 2' });
    await hand.destroyDivert(`${p}.take`);
    await hand.createDivert({ name: `${p}.take`, address: `${p}.${ODD}`, 'forwarding-address': 'DLQ' });
    await hand.destroyDivert(`${p}.copy`);
    await hand.addSettings(`${p}.topic`, { expiryDelay: 5 });
    await grant(target, `${p}.topic`, 'amq', 'amq');

    const planned = await plan(input);
    expect(codesOf(planned)).toEqual(
      expect.arrayContaining(['HARMFUL QUEUE_DROPS_MESSAGES', 'HARMFUL DIVERT_RECREATED']),
    );
    expect(ours(planned.objects).sort()).toEqual([
      `CONFLICT queues ${p}.orders.in`,
      `CREATE diverts ${p}.copy`,
      `OVERWRITE diverts ${p}.take`,
      `OVERWRITE effectiveGrants ${p}.topic`,
      `OVERWRITE effectiveSettings ${p}.topic`,
      `OVERWRITE queues ${p}.sub`,
    ]);
    const { state, report } = await restore(input);
    expect(report.nodes.filter(({ outcome }) => !['RESTORED', 'UNCHANGED'].includes(outcome))).toMatchObject([
      { name: `${p}.orders.in`, outcome: 'CONFLICT', detail: expect.stringMatching(/filter.*lastValueKey/) },
    ]);
    expect(state).not.toBe('SUCCEEDED');

    await hand.destroyQueue(`${p}.orders.in`);
    expect(await restore(input)).toMatchObject({ state: 'SUCCEEDED' });
    expect(await observe(target, p)).toEqual(await observe(servers[from], p));
  });

  it("prunes extras, but nothing of Tapline's, and a queue with messages only by force", async () => {
    const target = servers[onto];
    const before = { backup: (await backUp({ broker })).backup.id, broker };
    for (const name of ['new', 'full', 'tapped', 'fed']) await createQueue(target, `${p}.${name}`);
    await sendNumbers(target, `${p}.full`, 1, 2);
    await byHand(target).createDivert({ name: `${p}.extra`, address: `${p}.new`, 'forwarding-address': `${p}.full` });
    const tap = await gateway.installTap(`${p}.tapped`, { broker });
    const divert = { broker, name: `${p}.ours`, address: `${p}.topic`, forwardingAddress: `${p}.fed` };
    expect(await routingOf(gateway).installDivert(divert)).toMatchObject(READY);

    expect(lines((await plan(before)).objects).filter((line) => !line.startsWith('EXTRA'))).toEqual([]);
    expect(await restore({ ...before, prune: true })).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining(`${p}.full`),
    });
    expect(await readQueue(target, `${p}.full`, `${p}.full`, 'MessageCount')).toBe(2);

    const { state, report } = await restore({ ...before, prune: true, force: true });
    expect(lines(report).sort()).toEqual([
      `DELETED addresses ${p}.full`,
      `DELETED addresses ${p}.new`,
      `DELETED diverts ${p}.extra`,
      `DELETED queues ${p}.full`,
      `DELETED queues ${p}.new`,
    ]);
    expect(state).toBe('SUCCEEDED');
    const { queues, diverts } = await observe(target, p);
    expect(
      Object.keys({ ...queues, ...diverts })
        .filter((name) => /new|full|tapped|fed|extra|ours/.test(name))
        .sort(),
    ).toEqual([`${p}.fed`, `${p}.ours`, `${p}.tapped`]);
    expect(await gateway.stateOf(tap)).toBe('READY');
    await gateway.removeTap(tap);
  });

  it('leaves what Tapline owns, refuses a loop, and reports a write that the broker refuses', async () => {
    const document = JSON.parse(await download((await backUp({ broker })).backup.id));
    const owned = document.diverts.find(({ name }) => name === `${p}.ours`);
    const edited = async (change) => ({ backup: await upload({ ...document, ...change }), broker });

    const back = { ...owned, name: `${p}.back`, address: `${p}.fed`, forwardingAddress: `${p}.topic` };
    expect(codesOf(await plan(await edited({ diverts: [back] })))).toContain('BLOCKING DIVERT_LOOP');

    const queue = { ...document.queues.find(({ name }) => name === `${p}.fed`), name: `${p}.bad`, filter: 'a = = 1' };
    const diverts = [
      { ...owned, filter: 'a = 1' },
      { ...owned, name: `${p}.feeder` },
    ];
    const { state, report } = await restore(await edited({ queues: [queue], diverts }));
    expect(lines(report).sort()).toEqual([
      `FAILED diverts ${p}.feeder`,
      `FAILED queues ${p}.bad`,
      `SKIPPED diverts ${p}.ours`,
    ]);
    expect(state).not.toBe('SUCCEEDED');
    expect((await observe(servers[onto], p)).diverts[`${p}.ours`].Filter).toBeNull();
  });
});

it('backs up the union of several active nodes, and restores it onto each', async () => {
  const [first, second] = ARTEMIS_VERSIONS.map((version) => servers[version]);
  await createQueue(second, 'cluster.lone');
  const entries = [first, second].map((server) => ({ ...brokerEntry(server).nodes[0], name: nameOf(server.version) }));
  // Each private broker has a password of its own, which one broker's entry cannot express.
  const nodes = [first, second].map((server, index) => {
    const brokers = [brokerEntry(server, { nodes: [entries[index]] })];
    const [settings] = parseConfig({ brokers }).brokers;
    return new ArtemisNode(settings.nodes[0], settings);
  });
  onTestFinished(() => Promise.all(nodes.map((node) => node.close())));
  const names = nodes.map(({ name }) => name);
  const definitions = artemisDefinitions((name) => nodes[names.indexOf(name)]);

  const bytes = await definitions.export(names, null, []);
  const request = { bytes, text: bytes.toString(), vhost: null, prune: false, force: false, owned: [] };
  const prepared = await definitions.prepare(names, request);
  expect(codesOf(prepared)).toContain('HARMFUL SEVERAL_NODES');
  const writes = [];
  const report = await prepared.apply({
    write: (node, description, work) => work().then(() => writes.push(`${node} ${description}`)),
    progress: () => undefined,
    signal: new AbortController().signal,
  });
  expect(lines({ nodes: report }).filter((line) => line.includes('cluster.'))).toEqual([
    'RESTORED addresses cluster.lone (node v40)',
    'RESTORED queues cluster.lone (node v40)',
  ]);
  expect(writes).toContain('v40 restore queues "cluster.lone"');
  expect(await observe(first, 'cluster')).toEqual(await observe(second, 'cluster'));
});

it.each(ARTEMIS_VERSIONS)(
  "brings Tapline's own diverts and settings back to Artemis %s, as they are recorded",
  async (version) => {
    const [server, broker, p] = [servers[version], nameOf(version), `lost${nameOf(version)}`];
    const [hand, routing] = [byHand(server), routingOf(gateway)];
    await hand.addSettings(`${p}.#`, { redeliveryDelay: 5 });
    for (const name of ['in', 'out', 'a.deep']) await createQueue(server, `${p}.${name}`);
    const divert = { broker, name: `${p}.audit`, address: `${p}.in`, forwardingAddress: `${p}.out` };
    const setting = (match, maxDeliveryAttempts) =>
      routing.installAddressSetting({ broker, match: `${p}.${match}`, values: { maxDeliveryAttempts } });
    const grants = [{ role: 'app', permissions: ['SEND'] }];
    const installed = [
      await routing.installDivert(divert),
      await setting('a.#', 3),
      await setting('in', 4),
      await routing.installSecuritySetting({ broker, match: `${p}.a.#`, grants, acceptHazards: ['LOCKS_OUT_ROLES'] }),
    ];
    const { backup } = await backUp({ broker });
    installed.push(await routing.installDivert({ ...divert, filter: 'n = 1' }), await setting('a.#', 6));
    installed.push(await routing.installDivert({ ...divert, name: `${p}.newer` }), await setting('out', 2));
    expect(installed).toMatchObject(Array(8).fill(READY));
    const before = await observe(server, p);

    for (const name of ['audit', 'newer']) await hand.destroyDivert(`${p}.${name}`);
    for (const name of ['in', 'out', 'a.deep']) await hand.deleteAddress(`${p}.${name}`);
    for (const match of ['#', 'a.#', 'in', 'out']) await hand.removeSettings(`${p}.${match}`);
    await hand.removeRoles(`${p}.a.#`);

    const { state, report } = await restore({ backup: backup.id, broker });
    expect(state).toBe('SUCCEEDED');
    expect(lines(report)).toEqual(
      expect.arrayContaining(
        [`diverts ${p}.audit`, `addressSettings ${p}.a.#`, `addressSettings ${p}.in`, `securitySettings ${p}.a.#`].map(
          (object) => `RESTORED ${object}`,
        ),
      ),
    );
    expect(await observe(server, p)).toEqual(before);
    expect(await setting('a.#', 9)).toMatchObject(READY);
    expect(await hand.settings(`${p}.a.deep`)).toMatchObject({ maxDeliveryAttempts: 9, redeliveryDelay: 5 });
  },
);
