import { expect, test } from 'vitest';
import { ALL_PERMISSIONS } from '../../src/vendors/artemis/settings/grant.ts';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';

const PLAN =
  'query ($change: ChangeInput!) { plan(change: $change) { steps { description } hazards { code severity } } }';
const WRITES = '{ auditEvents(filter: { action: BROKER_WRITE }, first: 200) { nodes { description node } } }';

/** A plan has a stand-in for a new tap's id. */
const withoutIds = (steps: string[]) => steps.map((step) => step.replace(/(tapline\.\w+\.)\w+/g, '$1id'));

/** Plans each change with nothing accepted, accepts what the plan names, and compares it with the audit trail. */
async function expectPlansToBeRun(config, changes) {
  const { data } = await gatewayForTest(config);
  const writes = async () =>
    (await data(WRITES)).auditEvents.nodes.map(({ description, node }) => `${description} on node ${node}`).reverse();
  const brief = (steps) => withoutIds(steps).map((step) => step.replace(/^(Change [^:]+):.*/, '$1'));
  for (const [mutation, input] of changes) {
    const { plan } = await data(PLAN, { change: { [mutation]: input } });
    const acceptHazards = plan.hazards.filter(({ severity }) => severity === 'HARMFUL').map(({ code }) => code);
    const before = (await writes()).length;
    const type = `${mutation[0].toUpperCase()}${mutation.slice(1)}`;
    const query = `mutation ($input: ${type}Input!) { result: ${mutation}(input: $input) { ... on Failure { message } } }`;
    expect(await data(query, { input: { ...input, ...(acceptHazards.length > 0 && { acceptHazards }) } })).toEqual({
      result: {},
    });
    const planned = brief(plan.steps.map(({ description }) => description));
    expect(planned).not.toEqual([]);
    await expect.poll(async () => brief((await writes()).slice(before)), { message: mutation }).toEqual(planned);
  }
}

const broker = 'main';

test('on RabbitMQ, a plan lists every step that accepting runs', async () => {
  const server = await sharedRabbitMq();
  const { vhost, declare, source } = await productionOn(server);
  await declare('orders', 'topic', ['eu.#']);
  const tap = { broker, name: 'orders' };
  const policy = { broker, vhost, name: 'ttl' };
  const binding = { broker, vhost, source: 'amq.direct', destination: 'orders' };
  await expectPlansToBeRun(await rabbitConfigFor(server), [
    ['installTap', { ...tap, ...source('orders', ['#']) }],
    ['installTap', { ...tap, ...source('orders', ['us.#']) }],
    ['installTap', { ...tap, ...source('orders'), buffer: { maxMessages: 5 } }],
    ['removeTap', { name: tap.name }],
    ['installPolicy', { ...policy, pattern: '^orders', definition: { 'max-length': 5 } }],
    ['installPolicy', { ...policy, pattern: '^orders', definition: { 'max-length': 6 } }],
    ['removePolicy', policy],
    ['installExchangeBinding', binding],
    ['removeExchangeBinding', binding],
  ]);
});

test('on Artemis, a plan lists every step that accepting runs', async () => {
  const server = await sharedArtemis('2.57.0');
  const [address, forwardingAddress] = [await newQueue(server), await newQueue(server)];
  const tap = { broker, name: 'orders' };
  const divert = { broker, name: uniqueName('divert') };
  const setting = { broker, match: uniqueName('match') };
  await expectPlansToBeRun(await configFor(server), [
    ['installTap', { ...tap, source: { artemis: { address } } }],
    ['installTap', { ...tap, source: { artemis: { address, filter: 'a = 1' } }, buffer: { maxMessages: 5 } }],
    ['removeTap', { name: tap.name }],
    ['installDivert', { ...divert, address, forwardingAddress }],
    ['installDivert', { ...divert, address, forwardingAddress, exclusive: true }],
    ['removeDivert', divert],
    ['installAddressSetting', { ...setting, values: { maxDeliveryAttempts: 3 } }],
    ['removeAddressSetting', setting],
    ['installSecuritySetting', { ...setting, grants: [{ role: 'amq', permissions: ALL_PERMISSIONS }] }],
    ['removeSecuritySetting', setting],
  ]);
});
