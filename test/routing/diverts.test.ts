import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { jolokia, readQueue } from '../support/clients/management.ts';
import { CONTRACT } from '../support/contract.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';

const ADD_HEADERS = 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer';

describe.each(ARTEMIS_VERSIONS)('diverts on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let gateway: TestGateway;
  let api: ReturnType<typeof routingOf>;
  let hand: ReturnType<typeof byHand>;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    gateway = await startTestGateway(await configFor(broker));
    api = routingOf(gateway);
    hand = byHand(broker);
  });
  afterAll(async () => {
    for (const { kind, name } of await api.owned()) if (kind === 'DIVERT') await api.removeDivert({ name });
    await gateway.stop();
  });

  const newDivert = async (fields = {}) => ({
    name: uniqueName('divert'),
    address: await newQueue(broker),
    forwardingAddress: await newQueue(broker),
    ...fields,
  });
  const asJson = ({ name, address, forwardingAddress }, fields = {}) => ({
    name,
    address,
    'forwarding-address': forwardingAddress,
    ...fields,
  });
  const count = (queue) => () => readQueue(broker, queue, queue, 'MessageCount');
  async function onBroker(name) {
    const [mbean] = await jolokia(broker, { type: 'search', mbean: `org.apache.activemq.artemis:divert="${name}",*` });
    return mbean ? jolokia(broker, { type: 'read', mbean }) : null;
  }

  test("the contract's operations install a divert that routes, list it and remove it", async () => {
    const input = await newDivert({ broker: 'main', filter: "region = 'EU'" });
    const { name, address, forwardingAddress } = input;
    expect(await api.plan('installDivert', input)).toEqual({
      steps: [`Create divert ${name} on node primary`],
      hazards: [],
    });
    expect(await onBroker(name)).toBeNull();

    const { installDivert } = await gateway.data(CONTRACT.InstallDivert, { input });
    expect(installDivert.divert).toMatchObject({
      name,
      brokerXml: expect.stringContaining(`<divert name="${name}">`),
      ownership: { driftNotice: expect.stringContaining('outlives broker restarts'), status: { state: 'READY' } },
    });
    await sendNumbers(broker, address, 1, 3, { application_properties: { region: 'EU' } });
    await sendNumbers(broker, address, 4, 5);
    await expect.poll(count(address)).toBe(5);
    await expect.poll(count(forwardingAddress)).toBe(3);
    expect((await gateway.data(CONTRACT.Owned, { broker: 'main' })).ownedResources.nodes).toMatchObject([
      { kind: 'DIVERT', name, status: { state: 'READY' } },
    ]);

    const { removeDivert } = await gateway.data(CONTRACT.RemoveDivert, { input: { broker: 'main', name } });
    expect(removeDivert).toEqual({ __typename: 'RemoveDivertSuccess' });
    expect([await onBroker(name), await api.owned()]).toEqual([null, []]);
  });

  test('awkward addresses and filters work exactly', async () => {
    const odd = (extra) => newQueue(broker, uniqueName(`a&b<c"d'e\\f/g:h=i ü€${extra}`));
    const filter = `note = 'a&b<c"d''e\\f/g:h=i,ü€'`;
    const input = { name: uniqueName('dïvert_é'), address: await odd(','), forwardingAddress: await odd(''), filter };
    expect(await api.installDivert(input)).toMatchObject(READY);
    await sendNumbers(broker, input.address, 1, 2, { application_properties: { note: `a&b<c"d'e\\f/g:h=i,ü€` } });
    await sendNumbers(broker, input.address, 3, 3);
    await expect.poll(count(input.forwardingAddress)).toBe(2);
    expect(await api.removeDivert({ name: input.name })).toMatchObject({ removed: { length: 1 }, pending: [] });
  });

  test('what the broker or its XML would mangle is refused, and nothing is recorded', async () => {
    const bad = [
      ...[...`&<"'\\/:=, `].map((character) => ['name', `a${character}b`]),
      ...['1st', '', 'tapline.mine', 'a\0'].map((name) => ['name', name]),
      ...['a.*', 'a::b', ' a', '', 'tapline.x', 'a?b', `\${a}`, '\ud800'].map((address) => ['address', address]),
      ...['a,b', 'a.#', '[null]', 'activemq.management'].map((address) => ['forwardingAddress', address]),
      ...['a =', `a = '\${b}'`, "a = '\u0001'", "a = '\0'"].map((filter) => ['filter', filter]),
    ];
    for (const [field, text] of bad) {
      const input = { name: 'refused', address: 'A', forwardingAddress: 'B', [field]: text };
      expect(await api.installDivert(input), text).toMatchObject({ code: 'INVALID_INPUT', field });
    }
    expect(await api.owned('refused')).toEqual([]);
  });

  test("control characters in somebody's filter are read exactly, and blind nothing", async () => {
    const input = await newDivert();
    const filter = `a = '${String.fromCharCode(...Array.from({ length: 31 }, (_, code) => code + 1))}\u007f\u0085 \\u001;'`;
    await hand.createDivert(asJson(input, { 'filter-string': filter }));
    try {
      const query = `{ broker(name: "main") { ... on ArtemisBroker { divert(name: "${input.name}") { filter } } } }`;
      expect((await gateway.data(query)).broker.divert).toEqual({ filter });
    } finally {
      await hand.destroyDivert(input.name);
    }
  });

  test('a name that another divert or a queue has is a conflict, until the divert is adopted', async () => {
    const input = await newDivert();
    const { name } = input;
    await hand.createDivert(asJson(input, { 'filter-string': 'a = 1', exclusive: true }));
    const theirs = await onBroker(name);

    expect(await api.installDivert(input)).toMatchObject({
      code: 'CONFLICT',
      message: expect.stringContaining('adoptDivert'),
    });
    expect(await api.installDivert({ ...input, name: input.address })).toMatchObject({ code: 'CONFLICT' });
    expect(await api.removeDivert({ name })).toMatchObject({ code: 'NOT_FOUND' });
    expect(await api.adoptDivert({ name: 'nobody' })).toMatchObject({ code: 'NOT_FOUND' });
    expect((await api.plan('adoptDivert', { name })).steps).toEqual([]);
    expect([await onBroker(name), await api.owned(name)]).toEqual([theirs, []]);

    const adopted = await api.adoptDivert({ name, reason: 'ours now' });
    expect(adopted).toMatchObject(READY);
    expect(adopted.resource).toMatchObject({ generation: 1, reason: 'ours now', adoptedAt: expect.any(String) });
    expect((await api.adoptDivert({ name })).resource.reason).toBe('ours now');
    expect((await api.adoptDivert({ name, reason: '' })).resource.reason).toBeNull();
    expect(await api.release({ kind: 'DIVERT', name })).toEqual({ runtimeEntryCleared: false });
    expect([await onBroker(name), await api.owned(name)]).toEqual([theirs, []]);

    await api.adoptDivert({ name });
    await api.removeDivert({ name });
    expect(await onBroker(name)).toBeNull();
  });

  test('concurrent installs give one divert, and ifGeneration lets one of two editors through', async () => {
    const input = await newDivert();
    const installs = await Promise.all(Array.from({ length: 5 }, () => api.installDivert(input)));
    expect(new Set(installs.map(({ resource }) => `${resource.id} ${resource.generation}`)).size).toBe(1);
    expect(await api.installDivert({ ...input, ifGeneration: 0 })).toMatchObject({ code: 'CONFLICT' });

    const edits = await Promise.all(
      ['a = 1', 'a = 2'].map((filter) => api.installDivert({ ...input, filter, ifGeneration: 1 })),
    );
    expect(edits.map(({ code, resource }) => code ?? resource.generation).sort()).toEqual([2, 'CONFLICT']);
    expect((await onBroker(input.name)).Filter).toBe(edits[0].resource ? 'a = 1' : 'a = 2');
    expect(await api.removeDivert({ name: input.name, ifGeneration: 1 })).toMatchObject({ code: 'CONFLICT' });
  });

  test('a change is made in place where the broker can, and otherwise needs the gap accepted', async () => {
    const input = await newDivert({ filter: 'a = 1' });
    await api.installDivert(input);
    const retargeted = { ...input, filter: null, forwardingAddress: await newQueue(broker), routingType: 'ANYCAST' };
    expect(await api.installDivert(retargeted)).toMatchObject({ ...READY, hazards: [] });
    await sendNumbers(broker, input.address, 1, 2);
    await expect.poll(count(retargeted.forwardingAddress)).toBe(2);

    const moved = { ...retargeted, address: await newQueue(broker) };
    const refusal = await api.installDivert(moved);
    expect([refusal.code, codesOf(refusal)]).toEqual(['CONFIRMATION_REQUIRED', ['HARMFUL DIVERT_RECREATED']]);
    expect(await api.installDivert({ ...moved, acceptHazards: ['DIVERT_RECREATED'] })).toMatchObject(READY);
    expect((await onBroker(input.name)).Address).toBe(moved.address);
  });

  test('a transformer is installed, its values stay out of plans, and a failed replace leaves it running', async () => {
    const transformer = (className, value) => ({ className, properties: [{ name: 'key', value }] });
    const input = await newDivert({
      transformer: transformer(ADD_HEADERS, 's3cret'),
      acceptHazards: ['DIVERT_RECREATED'],
    });
    expect(await api.installDivert(input)).toMatchObject(READY);
    const plan = await api.plan('installDivert', { ...input, transformer: transformer(ADD_HEADERS, 's3cret2') });
    expect(plan.steps).toEqual([expect.stringContaining('transformerProperties')]);
    expect(JSON.stringify(plan)).not.toContain('s3cret');

    const placeholder = await api.installDivert({ ...input, transformer: transformer(ADD_HEADERS, `\${s3cret}`) });
    expect([placeholder.field, placeholder.message]).toEqual([
      'transformer.properties',
      expect.not.stringContaining('s3cret'),
    ]);

    const broken = { ...input, transformer: transformer('no.such.Class', 's3cret') };
    expect(await api.installDivert(broken)).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('stays as it was'),
    });
    expect(await api.owned(input.name)).toMatchObject([{ generation: 1, ...READY.resource }]);
    expect(await onBroker(input.name)).toMatchObject({ TransformerProperties: { key: 's3cret' } });

    const fresh = { ...broken, name: uniqueName('divert') };
    expect(await api.installDivert(fresh)).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('undone'),
    });
    expect([await onBroker(fresh.name), await api.owned(fresh.name)]).toEqual([null, []]);
  });

  test('a failed replace puts the old divert back, even if a hazard has come over it', async () => {
    const input = await newDivert({ routingType: 'ANYCAST', reason: 'why' });
    await api.installDivert(input);
    await api.installDivert({ ...input, reason: null });
    await hand.destroyQueue(input.forwardingAddress);
    const broken = { forwardingAddress: await newQueue(broker), transformer: { className: 'no.such.Class' } };
    const refusal = await api.installDivert({ ...input, ...broken, acceptHazards: ['DIVERT_RECREATED'] });
    expect(refusal.message).toContain('stays as it was');
    expect((await onBroker(input.name)).ForwardingAddress).toBe(input.forwardingAddress);
    expect(await api.owned(input.name)).toMatchObject([{ generation: 1, reason: 'why' }]);
  });

  test("a divert that takes the name of a deleted one of ours, on another source, is somebody else's", async () => {
    const input = await newDivert();
    const { name } = input;
    await api.installDivert(input);
    await hand.destroyDivert(name);
    await expect.poll(() => api.statusOf(name)).toMatchObject({ drift: [{ field: 'exists' }] });
    await hand.createDivert(asJson({ ...input, address: await newQueue(broker) }));
    await expect.poll(async () => codesOf(await api.statusOf(name))).toEqual(['BLOCKING NAME_TAKEN']);
    const query = `{ broker(name: "main") { ... on ArtemisBroker { divert(name: "${name}") { ownership { id } } } } }`;
    expect((await gateway.data(query)).broker.divert).toEqual({ ownership: null });
    expect(await api.removeDivert({ name })).toMatchObject({ removed: [], pending: [] });
    expect(await onBroker(name)).not.toBeNull();
    await hand.destroyDivert(name);
  });

  test('the plan finds what a divert would do to production', async () => {
    const input = await newDivert();
    const { address, forwardingAddress } = input;
    const hazardsOf = async (fields) => codesOf(await api.plan('installDivert', { ...input, ...fields }));
    const nowhere = uniqueName('nowhere');

    expect(await hazardsOf({ exclusive: true })).toEqual(['HARMFUL TAKES_FROM_CONSUMERS']);
    expect(await hazardsOf({ routingName: address })).toEqual(['HARMFUL TAKES_FROM_CONSUMERS']);
    expect(await hazardsOf({ address: nowhere })).toEqual(['NOTICE SOURCE_MISSING']);
    expect(await hazardsOf({ forwardingAddress: nowhere })).toEqual(['NOTICE TARGET_MISSING']);
    expect(await hazardsOf({ forwardingAddress: nowhere, routingType: 'PASS' })).toEqual(['HARMFUL TARGET_MISSING']);
    expect(await hazardsOf({ routingType: 'MULTICAST' })).toEqual(['HARMFUL TARGET_MISSING']);
    expect(await hazardsOf({ forwardingAddress: address })).toEqual(['BLOCKING DIVERT_LOOP']);

    expect(await hazardsOf({ name: nowhere, address: nowhere })).toContain('HARMFUL NAMED_LIKE_ADDRESS');
    await hand.addSettings(nowhere, { addressFullMessagePolicy: 'FAIL' });
    expect(await hazardsOf({ forwardingAddress: nowhere })).toContain('HARMFUL TARGET_CAN_BLOCK');

    const tap = await gateway.installTap(address);
    expect(await hazardsOf({ exclusive: true })).toEqual(['HARMFUL STARVES_TAP', 'HARMFUL TAKES_FROM_CONSUMERS']);
    await gateway.removeTap(tap, { deleteMessages: true });

    const between = await newQueue(broker);
    await api.installDivert({ name: uniqueName('divert'), address: forwardingAddress, forwardingAddress: between });
    await api.installDivert({ name: uniqueName('divert'), address: between, forwardingAddress: address });
    expect(await hazardsOf({ filter: 'hops = 0' })).toEqual(['HARMFUL DIVERT_LOOP']);
    expect(await api.installDivert({ ...input, acceptHazards: ['DIVERT_LOOP'] })).toMatchObject({ code: 'REFUSED' });
  });

  test('a change by hand is reported field by field and left alone, until the divert is installed again', async () => {
    const input = await newDivert({ filter: 'a = 1' });
    const { name } = input;
    await api.installDivert(input);
    const events = await api.watchStatus(name);
    const drifted = (drift) => ({
      state: 'DEGRADED',
      drift: drift.map((each) => ({ node: 'primary', name, ...each })),
    });

    await hand.updateDivert(asJson(input, { 'filter-string': 'a = 2', 'routing-type': 'ANYCAST' }));
    await expect
      .poll(() => events().at(-1))
      .toMatchObject(
        drifted([
          { field: 'filter', expected: 'a = 1', actual: 'a = 2' },
          { field: 'routingType', expected: 'STRIP', actual: 'ANYCAST' },
        ]),
      );
    expect((await onBroker(name)).Filter).toBe('a = 2');
    expect((await api.adoptDivert({ name })).resource).toMatchObject({
      generation: 2,
      adoptedAt: null,
      ...READY.resource,
    });
    await api.installDivert(input);

    await hand.destroyDivert(name);
    await expect.poll(() => events().at(-1)).toMatchObject(drifted([{ field: 'exists', actual: 'false' }]));
    expect(await onBroker(name)).toBeNull();
    expect((await api.installDivert(input)).resource).toMatchObject({ generation: 3, ...READY.resource });

    await api.removeDivert({ name });
    await expect.poll(() => events().at(-1)).toMatchObject({ forgotten: true, state: 'STOPPED' });
  });

  test('with REPAIR a divert is put back, as a tap always is, and the repair is told', async () => {
    const input = await newDivert({ onDrift: 'REPAIR' });
    await api.installDivert(input);
    const tap = await gateway.installTap(input.address);
    const tapDivert = (await gateway.tap(tap)).brokerObjects.at(-1).name;

    for (const [owner, name] of [
      [input.name, input.name],
      [tap, tapDivert],
    ]) {
      const events = await api.watchStatus(owner);
      await hand.destroyDivert(name);
      await expect
        .poll(() => events().at(-1))
        .toMatchObject({ state: 'READY', drift: [], lastRepair: { drift: [{ name, field: 'exists' }] } });
      expect(await onBroker(name)).not.toBeNull();
    }
    await gateway.removeTap(tap, { deleteMessages: true });
  });

  test('a divert whose source was deleted by force is repaired, and can be removed', async () => {
    const input = await newDivert({ onDrift: 'REPAIR' });
    await api.installDivert(input);
    await hand.deleteAddress(input.address);
    await newQueue(broker, input.address);
    await expect
      .poll(async () => {
        await sendNumbers(broker, input.address, 1, 1);
        return count(input.forwardingAddress)();
      })
      .toBeGreaterThan(0);
    await hand.deleteAddress(input.address);
    await api.removeDivert({ name: input.name });
    expect([await onBroker(input.name), await api.owned(input.name)]).toEqual([null, []]);
  });
});
