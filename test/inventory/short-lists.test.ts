import fc from 'fast-check';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { diagnoseArtemis } from '../../src/vendors/artemis/doctor/checks.ts';
import { readWhole } from '../../src/vendors/artemis/inventory/patterns.ts';
import { consumeAmqp } from '../support/clients/amqp.ts';
import { read } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, namesOf, newQueue } from '../support/traffic.ts';
import { ask, countingProxy, namesIn, S, see } from './support.ts';

// The proxy changes what is asked, so that a real broker gives the answers of an older or a guarded one.
const emptyPages = (body: string) => body.replaceAll(',1,2147483647]', ',2,1000000]');
const hiding = (ending: string) => (body: string) => body.replaceAll(`${ending}=*"`, `${ending}=hidden*"`);

test('objects that keep coming and going under the same names are not taken for hidden', async () => {
  // Each of 100 is there half of the time, so one reading in four names it and then finds it gone.
  const draws = fc.sample(fc.array(fc.noBias(fc.nat(3)), { minLength: 100, maxLength: 100 }), {
    seed: 1,
    numRuns: 1000,
  });
  const attempt = async () => ({ value: 'rows', missing: draws.pop().flatMap((n, name) => (n ? [] : [`${name}`])) });
  for (let listing = 0; listing < 50; listing++) expect(await readWhole({}, 'queues', attempt)).toBe('rows');
});

describe.each(ARTEMIS_VERSIONS)('short lists on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let queue: string;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    queue = await newQueue(broker);
    await byHand(broker).createDivert({ name: uniqueName('d'), address: queue, 'forwarding-address': 'DLQ' });
  });

  async function behindProxy() {
    const proxy = await countingProxy(broker);
    onTestFinished(proxy.close);
    const nodes = [{ name: 'primary', management: proxy.managementUrl, amqp: broker.amqpUrl }];
    const config = await configFor(broker, { brokers: [brokerEntry(broker, { nodes })], secretKey: 'ab'.repeat(32) });
    const [settings] = parseConfig(config).brokers;
    const rights = async () =>
      (await diagnoseArtemis(settings.nodes[0], settings, null)).checks.find(({ name }) => name === 'rights');
    return { proxy, rights, gateway: await gatewayForTest(config) };
  }

  const short = (what: string) => expect.stringMatching(new RegExp(`leaves \\d+ of its ${what} out`));

  test('a page with fewer rows than its count is never taken for the whole', async () => {
    const { proxy, gateway } = await behindProxy();
    onTestFinished((await consumeAmqp(broker, queue)).close);
    proxy.rewrite = emptyPages;

    const found = `queues(filter: { nameStartsWith: "${queue}" }) { nodes { name } }`;
    expect(namesIn((await see(gateway, found)).queues)).toEqual([queue]);
    for (const list of ['connections', 'consumers']) {
      expect((await ask(gateway, `${list} { nodes { name } }`)).errors).toMatchObject([{ message: short(list) }]);
    }
  });

  test.each([
    ['queues', (body) => hiding('queue')(emptyPages(body))],
    ['diverts', hiding('divert')],
    ['addresses', (body) => body.replaceAll('address=\\"*\\""', 'address=\\"DL*\\""')],
  ])('hidden %s fail the inventory, a backup and the doctor', async (list, rewrite) => {
    const { proxy, gateway, rights } = await behindProxy();
    proxy.rewrite = rewrite;

    expect(await ask(gateway, `${list} { nodes { name } }`)).toMatchObject({
      [list]: null,
      errors: [{ message: short(list) }],
    });
    const { createBackup } = await gateway.data(
      'mutation { createBackup(input: { broker: "main" }) { ... on Failure { message } } }',
    );
    expect(createBackup).toEqual({ message: short(list) });
    expect(await rights()).toMatchObject({ state: 'FAILED', detail: short(list) });
  });

  test('a tap whose diverts are hidden is not taken for removed', async () => {
    const { proxy, gateway } = await behindProxy();
    const name = await gateway.installTap(queue);
    const { diverts, address } = namesOf(await gateway.tap(name));
    proxy.rewrite = hiding('divert');

    expect(await gateway.removeTap(name)).toMatchObject({ removed: [] });
    expect((await gateway.tap(name)).status).toEqual({ state: 'REMOVING', detail: short('diverts') });
    expect(await read(broker, 'AddressNames')).toContain(address);

    proxy.rewrite = (body) => body;
    await expect.poll(() => gateway.stateOf(name)).toBe('STOPPED');
    expect((await read(broker, 'DivertNames')).filter((each) => diverts.includes(each))).toEqual([]);
  });

  test('an operation that the broker lacks is not taken for an allowed one', async () => {
    const { proxy, gateway, rights } = await behindProxy();
    proxy.rewrite = (body) =>
      body
        .replaceAll(`"createQueue(${S})","arguments":[`, `"createQueue(int,${S})","arguments":[0,`)
        .replaceAll('"destroyDivert(', '"absent(');
    const lacks = expect.stringContaining('lacks createQueue, destroyDivert');

    const capabilities = async () => (await see(gateway, 'capabilities { name available reason }')).capabilities;
    await expect.poll(capabilities).toContainEqual({ name: 'TAPS', available: false, reason: lacks });
    expect(await gateway.tryInstallTap(queue)).toMatchObject({ code: 'REFUSED', message: lacks });
    expect(await rights()).toMatchObject({ state: 'FAILED', detail: lacks });
  });
});
