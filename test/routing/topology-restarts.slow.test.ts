import { expect, onTestFinished, test, vi } from 'vitest';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { codesOf, READY } from '../support/routing.ts';
import { ARTEMIS_VERSIONS } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';
import { onBroker, topologyOf } from './topology-api.ts';

function withConnector(xml: string) {
  const [url] = /tcp:\/\/[\d.]+:\d+/.exec(xml);
  const connectors = `<connectors><connector name="self">${url}</connector></connectors>`;
  return xml.replace(
    '</core>',
    `${connectors}<configuration-file-refresh-period>-1</configuration-file-refresh-period>$&`,
  );
}

test.each(ARTEMIS_VERSIONS)(
  'on Artemis %s the topology outlasts a restart, its XML loads, and a removal made meanwhile loses nothing',
  { timeout: 180_000 },
  async (version) => {
    const broker = await startArtemis({ version, editBrokerXml: withConnector });
    onTestFinished(() => broker.destroy());
    // The broker inherits it at its next start.
    vi.stubEnv('BRIDGE_PASSWORD', broker.users.admin.password);
    const brokers = [brokerEntry(broker, { bridgePasswords: ['BRIDGE_PASSWORD'] })];
    const api = topologyOf(await gatewayForTest(await configFor(broker, { brokers })));
    const queue = (name) => onBroker(broker, 'queue', name);
    const bridge = async (name) => ({
      ...{ name, queue: await newQueue(broker), forwardingAddress: await newQueue(broker), filter: 'a IS NULL' },
      ...{ staticConnectors: ['self'], user: broker.users.admin.username, passwordEnv: 'BRIDGE_PASSWORD' },
      acceptHazards: ['MAY_STOP_BRIDGES'],
    });

    await api.installAddress({ name: 'topic' });
    await api.installAddress({ name: 'topic', routingTypes: ['MULTICAST'] });
    await api.installQueue({ name: 'kept', filter: 'a = 1', ringSize: 5 });
    await api.installQueue({ name: 'kept', filter: 'a = 2', ringSize: 5, acceptHazards: ['QUEUE_RECREATED'] });
    expect(await api.installQueue({ name: 'kept', filter: 'a = 2', maxConsumers: 2 })).toMatchObject(READY);
    await api.pauseQueue({ name: 'kept' });
    await api.installQueue({ name: 'full', acceptHazards: ['MESSAGES_LOST'] });
    await sendNumbers(broker, 'full', 1, 3);
    const [changed, removed, filed] = [await bridge('changed'), await bridge('removed'), await bridge('filed')];
    await api.installBridge({ ...changed, filter: 'a = 1' });
    await api.installBridge(changed);
    await api.installBridge(removed);
    await api.removeBridge({ name: 'removed' });

    const inFile = { name: 'q&1', address: 'filed.q', filter: "a <> 'é'", lastValueKey: 'k', maxConsumers: 2 };
    const [ofQueue, ofBridge] = [await api.installQueue(inFile), await api.installBridge(filed)];
    await api.removeBridge({ name: filed.name });
    await api.removeQueue({ name: inFile.name });
    await broker.stop();
    await broker.editBrokerXml((xml) =>
      xml
        .replace('<addresses>', () => ofQueue.resource.brokerXml.replace('</addresses>', ''))
        .replace('</core>', () => `${ofBridge.resource.brokerXml}</core>`),
    );
    expect(await api.removeQueue({ name: 'full' })).toMatchObject({ removed: [], pending: [{ name: 'full' }] });
    await broker.start();

    await expect
      .poll(() => api.statusOf('full'))
      .toMatchObject({ state: 'REMOVING', detail: expect.stringContaining('3 messages') });
    expect(await queue('full')).toMatchObject({ MessageCount: 3 });
    await api.removeQueue({ name: 'full', acceptHazards: ['MESSAGES_LOST'] });
    expect(await queue('full')).toBeNull();

    await expect.poll(api.owned).toMatchObject([READY.resource, READY.resource, READY.resource]);
    expect(await queue('kept')).toMatchObject({ Paused: true, Filter: 'a = 2', RingSize: -1, MaxConsumers: 2 });
    expect(await onBroker(broker, 'bridge', 'removed')).toBeNull();
    expect((await api.plan('installQueue', { ...inFile, adopt: true })).steps).toEqual([]);
    const { user: _, passwordEnv: __, ...shown } = filed;
    expect((await api.plan('installBridge', { ...shown, adopt: true })).steps).toEqual([]);
    expect(await onBroker(broker, 'bridge', 'filed')).not.toBeNull();
    for (const { queue: source, forwardingAddress } of [changed, filed]) {
      await sendNumbers(broker, source, 1, 2);
      await expect.poll(() => queue(forwardingAddress)).toMatchObject({ MessageCount: 2 });
    }

    const refused = { ...(await bridge('refused')), user: 'nobody' };
    const { hazards } = await api.plan('installBridge', refused);
    const stopsAll = version === '2.57.0';
    expect(codesOf({ hazards })).toEqual(stopsAll ? ['HARMFUL MAY_STOP_BRIDGES'] : []);
    await api.installBridge(refused);
    await expect.poll(broker.log).toContain(stopsAll ? 'AMQ224058' : 'AMQ224091');
    await expect.poll(() => api.statusOf(changed.name)).toMatchObject({ state: stopsAll ? 'DEGRADED' : 'READY' });
  },
);
