import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { countingProxy } from '../inventory/support.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { readQueue } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest, spawnGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { execOnQueue, namesOf, newQueue, numbers, sendNumbers } from '../support/traffic.ts';

describe.each(ARTEMIS_VERSIONS)('losses on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
  });

  /** Installs a tap, runs `whileAway` with the gateway stopped, and gives all that a new gateway then stores. */
  async function afterAbsence(options, whileAway, source) {
    const config = await configFor(broker);
    const first = await gatewayForTest(config);
    const address = await newQueue(broker, source);
    const name = await first.installTap(address, options);
    const names = namesOf(await first.tap(name));
    await first.stop();

    const count = (attribute) => readQueue(broker, names.address, names.queue, attribute);
    const sentFrom = Date.now();
    await whileAway({ ...names, source: address, count });
    const sentTo = Date.now();

    const second = await gatewayForTest(config);
    const watch = await second.watch(name);
    await second.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    for (const { from, to } of watch.gaps()) {
      expect(Date.parse(from)).toBeLessThanOrEqual(sentFrom);
      expect(Date.parse(to)).toBeGreaterThanOrEqual(sentTo);
    }
    return watch;
  }

  test('1,000 messages into a ring of 100 give a gap of exactly 900, then the last 100', async () => {
    const watch = await afterAbsence({ buffer: { maxMessages: 100 } }, async ({ source, count }) => {
      await sendNumbers(broker, source, 1, 1000);
      expect(await readQueue(broker, source, source, 'MessageCount')).toBe(1000);
      await expect.poll(() => count('MessageCount')).toBe(100);
    });

    expect(watch.texts()).toEqual(numbers(901, 1000));
    expect(watch.gaps()).toMatchObject([{ reason: 'OVERFLOW', missed: '900', accuracy: 'EXACT', node: 'primary' }]);
    expect(watch.batches().find(({ messages }) => messages.length > 0).gaps).toHaveLength(1);
  });

  test('old copies expire whatever their own time to live, into no expiry queue, as an exact gap', async () => {
    const source = uniqueName('aging');
    const watch = await afterAbsence(
      { buffer: { maxAge: '1s' } },
      async ({ queue }) => {
        await sendNumbers(broker, source, 1, 7, { ttl: 86_400_000 });
        // The broker scans only every 30 s, and otherwise expires a copy when it is due for delivery.
        const listed = JSON.parse(await execOnQueue(broker, queue, 'listMessagesAsJSON', ''));
        const lastExpiry = Math.max(...listed.map(({ expiration }) => expiration));
        await expect.poll(() => Date.now()).toBeGreaterThan(lastExpiry);
      },
      source,
    );

    expect(watch.texts()).toEqual([]);
    expect(watch.gaps()).toMatchObject([{ reason: 'EXPIRED', missed: '7', accuracy: 'EXACT' }]);
    expect(await readQueue(broker, source, source, 'MessageCount')).toBe(7);
    const spilled = await execOnQueue(broker, 'ExpiryQueue', 'listMessagesAsJSON', '');
    expect(spilled).not.toContain('tapline.');
  });

  test('a buffer at its size limit drops the newest, fails no producer, and reports how many at most', async () => {
    const watch = await afterAbsence({ buffer: { maxBytes: 50_000 } }, async ({ source }) => {
      await sendNumbers(broker, source, 1, 300, { application_properties: { padding: 'x'.repeat(1000) } });
      expect(await readQueue(broker, source, source, 'MessageCount')).toBe(300);
    });

    const kept = watch.texts().length;
    expect(kept).toBeLessThan(50);
    expect(watch.texts()).toEqual(numbers(1, kept));
    expect(watch.gaps()).toMatchObject([{ reason: 'OVERFLOW', missed: String(300 - kept), accuracy: 'AT_MOST' }]);
  });

  test('copies that an operator purges are an exact gap', async () => {
    const watch = await afterAbsence({}, async ({ source, queue }) => {
      await sendNumbers(broker, source, 1, 20);
      await execOnQueue(broker, queue, 'removeAllMessages');
      await sendNumbers(broker, source, 21, 22);
    });

    expect(watch.texts()).toEqual(['21', '22']);
    expect(watch.gaps()).toMatchObject([{ reason: 'TAKEN', missed: '20', accuracy: 'EXACT' }]);
  });

  test("overflow that a reset of the queue's counters would hide is still a gap", async () => {
    const config = await configFor(broker);
    const first = await gatewayForTest(config);
    const address = await newQueue(broker);
    const name = await first.installTap(address, { buffer: { maxMessages: 10 } });
    const { queue } = namesOf(await first.tap(name));
    const { texts } = await first.watch(name);
    for (let last = 5; last <= 50; last += 5) {
      await sendNumbers(broker, address, last - 4, last);
      await expect.poll(texts, { interval: 5 }).toHaveLength(last);
    }
    await first.stop();
    await execOnQueue(broker, queue, 'resetMessagesAdded');
    await sendNumbers(broker, address, 51, 90);

    const watch = await (await gatewayForTest(config)).watch(name);

    await expect.poll(() => watch.texts().slice(50)).toEqual(numbers(81, 90));
    await expect.poll(watch.gaps).toMatchObject([{ reason: 'OVERFLOW' }]);
  });

  test('messages that pass no divert are a gap: those moved in, and on 2.40 those sent straight to a queue', async () => {
    const from = await newQueue(broker);
    await sendNumbers(broker, from, 1, 4);
    const watch = await afterAbsence({}, async ({ source }) => {
      await sendNumbers(broker, source, 5, 6);
      await execOnQueue(broker, from, 'moveMessages(java.lang.String,java.lang.String)', '', source);
      await sendNumbers(broker, `${source}::${source}`, 7, 9);
    });

    const isCopied = version === '2.57.0';
    expect(watch.texts()).toEqual(numbers(5, isCopied ? 9 : 6));
    expect(watch.gaps()).toMatchObject([{ reason: 'SKIPPED', missed: isCopied ? '4' : '7' }]);
  });

  test('they are a gap too while another configured node has never answered', async () => {
    const silent = await countingProxy(broker);
    silent.drops = () => true;
    onTestFinished(silent.close);
    const entry = brokerEntry(broker);
    entry.nodes.push({ ...entry.nodes[0], name: 'backup', management: silent.managementUrl });
    const gateway = await gatewayForTest(await configFor(broker, { brokers: [entry] }));
    const [from, source] = [await newQueue(broker), await newQueue(broker)];
    const { name } = (await gateway.tryInstallTap(source)).tap;
    const watch = await gateway.watch(name);

    await sendNumbers(broker, from, 1, 4);
    await execOnQueue(broker, from, 'moveMessages(java.lang.String,java.lang.String)', '', source);
    await gateway.removeTap(name);
    await expect.poll(watch.gaps).toMatchObject([{ reason: 'SKIPPED', missed: '4' }]);
  });

  test('a buffer that cannot be read is not removed with its copies', async () => {
    const config = await configFor(broker);
    const first = await gatewayForTest(config);
    const address = await newQueue(broker);
    const name = await first.installTap(address);
    await first.stop();
    await sendNumbers(broker, address, 1, 5);

    const roleless = await gatewayForTest({ ...config, brokers: [brokerEntry(broker, broker.users.admin)] });
    expect(await roleless.removeTap(name)).toMatchObject({ removed: { length: 3 }, pending: { length: 7 } });
    expect((await roleless.tap(name)).status).toEqual({
      state: 'REMOVING',
      detail: expect.stringContaining('tapRole'),
    });
    await roleless.stop();

    const watch = await (await gatewayForTest(config)).watch(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(watch.texts()).toEqual(numbers(1, 5));
  });

  test('a removal reads the copies of messages that are not due yet', async () => {
    const delayed = { body: 'later', message_annotations: { 'x-opt-delivery-time': Date.now() + 3_600_000 } };
    const watch = await afterAbsence({}, ({ source }) => sendAmqp(broker, source, [delayed, { body: 'now' }]));

    expect(watch.texts().sort()).toEqual(['later', 'now']);
    expect(watch.gaps()).toEqual([]);
  });

  test("messages that are due after the buffer's age limit are captured, and stay scheduled in production", async () => {
    const gateway = await gatewayForTest(await configFor(broker, { reconcileInterval: '10m' }));
    const address = await newQueue(broker);
    const watch = await gateway.watch(await gateway.installTap(address, { buffer: { maxAge: '9s' } }));
    const dueAt = Date.now() + 3_600_000;

    await sendNumbers(broker, address, 1, 5, { message_annotations: { 'x-opt-delivery-time': dueAt } });
    await expect.poll(() => watch.texts().sort()).toEqual(numbers(1, 5));
    const messages = [{ text: '6', properties: { _AMQ_SCHED_DELIVERY: { long: String(dueAt) } } }];
    await sendJava(broker, [{ client: 'core-api', address, messages }]);

    await expect.poll(() => watch.messages().length).toBe(6);
    expect(await watch.settledGaps()).toEqual([]);
    expect(await readQueue(broker, address, address, 'ScheduledCount')).toBe(6);
  });

  test('more scheduled copies than the ring holds are all captured', async () => {
    const gateway = await gatewayForTest(await configFor(broker));
    const address = await newQueue(broker);
    const watch = await gateway.watch(await gateway.installTap(address, { buffer: { maxMessages: 100 } }));

    await sendNumbers(broker, address, 1, 450, { message_annotations: { 'x-opt-delivery-delay': 3_600_000 } });

    await expect.poll(() => watch.texts().sort()).toEqual(numbers(1, 450).sort());
    expect(await watch.settledGaps()).toEqual([]);
  });

  test('unreadable copies are a gap, counted once, and do not stall the tap', async () => {
    const config = await configFor(broker);
    const first = await gatewayForTest(config);
    const address = await newQueue(broker);
    const name = await first.installTap(address);
    const live = await first.watch(name);
    const unreadable = Array(100).fill({ stream: [{ bytes: Buffer.from('x') }] });

    await sendJava(broker, [
      { client: 'core-jms', address, messages: [...unreadable, { text: '1' }], transaction: 'commit' },
    ]);

    const missed = (watch) => watch.gaps().reduce((sum, gap) => sum + Number(gap.missed), 0);
    await expect.poll(live.texts).toEqual(['1']);
    await expect.poll(() => missed(live)).toBe(100);
    await first.stop();
    await sendNumbers(broker, address, 2, 3);
    const second = await gatewayForTest(config);
    const watch = await second.watch(name);
    await expect.poll(watch.texts).toEqual(numbers(1, 3));
    await second.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(new Set(watch.gaps().map(({ reason, accuracy }) => `${reason} ${accuracy}`))).toEqual(
      new Set(['UNREADABLE EXACT']),
    );
    expect(missed(watch)).toBe(100);
  });

  test('overflow in mid-stream is counted, so that messages and gaps add up to what was sent', async () => {
    const gateway = await spawnGateway(await configFor(broker));
    const address = await newQueue(broker);
    const name = await gateway.installTap(address, { buffer: { maxMessages: 50 } });

    void gateway.signal('SIGSTOP');
    await sendNumbers(broker, address, 1, 1000);
    void gateway.signal('SIGCONT');

    const watch = await gateway.watch(name);
    await expect.poll(() => watch.texts().at(-1)).toBe('1000');
    await expect
      .poll(watch.gaps)
      .toMatchObject([{ reason: 'OVERFLOW', missed: String(1000 - watch.texts().length), accuracy: 'EXACT' }]);
    expect(await gateway.signal('SIGTERM')).toBe(0);
    expect(gateway.log.at(-1)).toMatchObject({ level: 'info', msg: 'stopped' });
  });
});
