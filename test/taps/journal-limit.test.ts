import { expect, test } from 'vitest';
import { read } from '../support/clients/management.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { durableSubscription } from '../support/traffic.ts';

const SIZES =
  'subscription($tap: String!, $start: StreamStart) { capturedMessages(tap: $tap, start: $start) { messages { body { sizeBytes } } } }';

// Without the guard, a 54-byte window of these sizes fails its producer.
test.each(ARTEMIS_VERSIONS)(
  "on Artemis %s a tap fails no send near the journal's limit, and skips only a narrow band",
  async (version) => {
    const broker = await sharedArtemis(version);
    const gateway = await gatewayForTest(await configFor(broker, { capture: { maxBodyBytes: 1024 } }));
    const address = uniqueName('sensor');
    await durableSubscription(broker, address);
    const name = await gateway.installTap(address);
    const limit = await read(broker, 'JournalBufferSize');
    const sizes = Array.from({ length: 36 }, (_, step) => limit - 1700 + step * 40);

    await sendMqtt(
      broker,
      address,
      sizes.map((size) => ({ payload: Buffer.alloc(size) })),
    );

    const watch = await gateway.watch(name, { query: SIZES });
    await gateway.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    const copied = watch.messages().map(({ body }) => Number(body.sizeBytes));
    const skipped = sizes.filter((size) => !copied.includes(size));
    expect(copied).toEqual(expect.arrayContaining([sizes[0], sizes.at(-1)]));
    expect(skipped.at(-1) - skipped[0]).toBeLessThanOrEqual(512 + 3 * address.length);
  },
);
