import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { randomId } from '../../src/model/random-id.ts';
import { DEFAULT_RETENTION } from '../../src/model/tap.ts';
import { LostClaimError } from '../../src/store/log/writer.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { frameOf, Rates } from '../../src/stream/rates.ts';
import { Retention } from '../../src/stream/retention.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { clientOf, configFor, gatewayForTest } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const START = Date.UTC(2030, 0, 1);
const MESSAGE = { envelope: { headers: [] }, body: Buffer.from('12345') };
const MESSAGE_BYTES = JSON.stringify(MESSAGE.envelope).length + 5;
const gap = (missed) => ({ reason: 'OVERFLOW', missed, accuracy: 'EXACT', from: 1, to: 2, detail: 'Full.' });
const column = (buckets, key) => buckets.map((bucket) => bucket[key]);

afterEach(() => void vi.useRealTimers());

describe.each(ENGINES)('rates on the %s engine', (engine) => {
  let store: Store;
  beforeAll(async () => {
    store = await openStore(await freshStoreSettings(engine), silentLogger);
  });
  afterAll(() => store?.close());

  /** Its times are counted from `START`. */
  async function newLog() {
    const id = randomId(10);
    await store.resources.create({
      ...{ id, broker: 'main', kind: 'TAP', name: id, generation: 1, intent: 'present', acceptedHazards: [] },
      ...{ createdAt: new Date(), installedAt: new Date(), installedBy: 'local', reason: null, adoptedAt: null },
      spec: { retention: DEFAULT_RETENTION },
      status: { state: 'READY', detail: null, hazards: [], nodes: [] },
    });
    const claim = await store.writer.claim(id);
    return {
      id,
      append(at, messages, gaps = []) {
        vi.setSystemTime(START + at);
        return store.writer.append(claim, { node: 'a', gaps, messages: Array(messages).fill(MESSAGE) });
      },
      buckets: async (now, asked) => (await new Rates(store).series(id, frameOf(asked, START + now))).buckets,
      slots: async () =>
        [...(await store.tallies.sums(id, START, START + 200 * DAY, 10 * SECOND)).keys()].sort((a, b) => a - b),
    };
  }

  test('buckets add up what one tap stored, are filled with zeros, and rate the last by its elapsed time', async () => {
    const [log, other] = [await newLog(), await newLog()];
    await log.append(0, 2);
    await log.append(10 * SECOND - 1, 3, [gap(4), gap(null)]);
    await log.append(10 * SECOND, 1);
    await other.append(10 * SECOND, 9);
    await log.append(31 * SECOND, 6);
    const buckets = await log.buckets(32 * SECOND, { from: new Date(START + SECOND), to: new Date(START + DAY) });
    expect(buckets[0]).toEqual({
      ...{ from: START, to: START + 10 * SECOND, isPartial: false, messagesPerSecond: 0.5 },
      ...{ messages: 5, bytes: 5 * MESSAGE_BYTES, gaps: 2, missed: 4 },
    });
    expect(column(buckets, 'messagesPerSecond')).toEqual([0.5, 0.1, 0, 3]);
    expect(column(buckets, 'isPartial')).toEqual([false, false, false, true]);
    expect(column(await log.buckets(MINUTE, { last: MINUTE, step: 30 * SECOND }), 'messages')).toEqual([6, 6]);
  });

  test('an append that is empty, or refused, leaves no tally', async () => {
    const log = await newLog();
    await log.append(0, 0);
    await store.writer.claim(log.id);
    await expect(log.append(0, 1)).rejects.toThrow(LostClaimError);
    expect(await log.slots()).toEqual([]);
  });

  test('counts outlast the messages, become hours after two days, and go after ninety', async () => {
    const log = await newLog();
    for (const at of [0, MINUTE, HOUR - 1, HOUR + MINUTE, 8 * DAY + MINUTE]) await log.append(at, 2, [gap(1)]);
    const hours = () => log.buckets(9 * DAY, { from: new Date(START), step: HOUR });
    const before = await hours();
    expect(column(before.slice(0, 3), 'messages')).toEqual([6, 2, 0]);
    await new Retention(store).runOnce(new Date(START + 9 * DAY));
    expect((await store.reader.state(log.id)).trimmed.messages).toBe(8);
    expect(await log.slots()).toEqual([0, HOUR, 8 * DAY + MINUTE].map((at) => at / (10 * SECOND)));
    expect(await hours()).toEqual(before);

    await store.tallies.prune(new Date(START + 90 * DAY + HOUR));
    expect(await log.slots()).toEqual([HOUR, 8 * DAY].map((at) => at / (10 * SECOND)));
    const [oldest] = await log.buckets(90 * DAY + HOUR, { from: new Date(0), step: DAY });
    expect(oldest.from).toBe(START + DAY);
  });
});

test.each([
  [{}, 10 * SECOND, 360],
  [{ last: DAY }, 5 * MINUTE, 288],
  [{ last: 3 * DAY }, HOUR, 72],
  [{ last: Number.MAX_SAFE_INTEGER }, 6 * HOUR, 360],
  [{ from: new Date(START + DAY) }, 10 * SECOND, 0],
  [{ to: new Date(0) }, HOUR, 0],
])('%j is framed in steps of %i ms', (asked, stepMs, count) => {
  expect(frameOf(asked, START)).toMatchObject({ stepMs, count });
});

test.each([
  [{ step: 0 }, 'INVALID_INPUT', 'step'],
  [{ step: 15 * SECOND }, 'INVALID_INPUT', 'step'],
  [{ step: 31 * DAY }, 'INVALID_INPUT', 'step'],
  [{ last: 3 * DAY, step: 30 * MINUTE }, 'INVALID_INPUT', 'step'],
  [{ last: DAY, step: 10 * SECOND }, 'LIMIT_EXCEEDED', 'step'],
  [{ last: 0 }, 'INVALID_INPUT', 'last'],
  [{ last: HOUR, from: new Date(0) }, 'INVALID_INPUT', 'last'],
  [{ from: new Date(START), to: new Date(START) }, 'INVALID_INPUT', 'from'],
])('%j is refused', (asked, code, field) => {
  expect(() => frameOf(asked, START)).toThrow(expect.objectContaining({ code, field }));
});

test("a viewer sees a real tap's traffic", async () => {
  const broker = await sharedArtemis('2.57.0');
  const tokens = ['viewer', 'admin'].map((role) => ({ name: role, role, token: role.repeat(8) }));
  const { url } = await gatewayForTest(await configFor(broker, { auth: { tokens } }));
  const admin = clientOf(url, tokens[1].token);
  const address = await newQueue(broker);
  const name = await admin.installTap(address);
  onTestFinished(() => admin.removeTap(name));
  await sendNumbers(broker, address, 1, 25);
  const ask = (args) =>
    request(
      url,
      `{ tap(name: "${name}") { name rates(${args}) { step buckets { from messages } } } }`,
      {},
      tokens[0].token,
    );
  const total = async () =>
    (await ask('last: "5m"')).data.tap.rates.buckets.reduce((sum, each) => sum + Number(each.messages), 0);
  await expect.poll(total).toBe(25);
  expect(await ask('step: "1s"')).toMatchObject({
    data: { tap: { name, rates: null } },
    errors: [{ extensions: { code: 'INVALID_INPUT', field: 'step' } }],
  });
});
