import { expect, onTestFinished, test } from 'vitest';
import { read, readQueue } from '../support/clients/management.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, durableSubscription, prefixOf } from '../support/traffic.ts';

const SIZES =
  'subscription($tap: String!, $start: StreamStart) { capturedMessages(tap: $tap, start: $start) { gaps { reason missed accuracy } messages { body { sizeBytes } } } }';

// Without the guard, a 54-byte window of these sizes fails its producer. test/faults has the other protocols.
test.each(ARTEMIS_VERSIONS)(
  "on Artemis %s a tap fails no send near the journal's limit, and counts the narrow band that it skips",
  async (version) => {
    const broker = await sharedArtemis(version);
    const gateway = await gatewayForTest(await configFor(broker, { capture: { maxBodyBytes: 1024 } }));
    const address = uniqueName('sensor');
    await durableSubscription(broker, address);
    const name = await gateway.installTap(address, { filter: '"mqtt.content.type" IS NULL' });
    const wildcard = `${await prefixOf(gateway)}#`;
    await durableSubscription(broker, wildcard, `${address}.all`);
    onTestFinished(() => byHand(broker).deleteAddress(wildcard));
    const limit = await read(broker, 'JournalBufferSize');
    const sizes = Array.from({ length: 36 }, (_, step) => limit - 1700 + step * 40);

    await sendMqtt(broker, address, [
      ...sizes.map((size) => ({ payload: Buffer.alloc(size) })),
      { payload: Buffer.alloc(limit - 1100), properties: { contentType: 'unwanted' } },
    ]);

    const watch = await gateway.watch(name, { query: SIZES });
    await gateway.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    const copied = watch.messages().map(({ body }) => Number(body.sizeBytes));
    const skipped = sizes.filter((size) => !copied.includes(size));
    expect(copied).toEqual(expect.arrayContaining([sizes[0], sizes.at(-1)]));
    expect(skipped.at(-1) - skipped[0]).toBeLessThanOrEqual(512 + 3 * address.length);
    expect(watch.gaps().reduce((sum, gap) => sum + Number(gap.missed), 0)).toBe(skipped.length);
    for (const gap of watch.gaps()) expect(gap).toMatchObject({ reason: 'SKIPPED', accuracy: 'AT_MOST' });
    expect(await readQueue(broker, wildcard, `${address}.all`, 'MessagesAdded')).toBe(0);
  },
);
