import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Membership } from '../../src/store/gateways/membership.ts';
import { encodeCursor } from '../../src/store/log/cursor.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { subscriptionId } from '../../src/store/subscriptions/subscription.ts';
import { assembleDurables } from '../../src/stream/assemble.ts';
import { backlogOf } from '../../src/stream/durable/backlogs.ts';
import { Feed } from '../../src/stream/feed.ts';
import { Retention } from '../../src/stream/retention.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { GAP, storedTap, textMessage } from '../support/logs.ts';
import { numbers } from '../support/traffic.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const ME = { id: 'token:billing', role: 'reader' };
const NAME = { name: 'feed' };

const textsOf = ({ messages }) => messages.map(({ body }) => body.toString());

test("a subscription's identity is pinned, and no two triples share one", () => {
  // sha256sum of ["subscription",1,"token:billing","abcdefghij","feed"]
  expect(subscriptionId('token:billing', 'abcdefghij', 'feed')).toBe('544ddc82fbe4ba0e95d66c43644845de');
  expect(subscriptionId('a', 'b', '","c')).not.toBe(subscriptionId('a', 'b","', 'c'));
});

describe.each(ENGINES)('durable subscriptions on the %s engine', (engine) => {
  let store: Store;
  let peers: Membership | undefined;
  beforeAll(async () => {
    store = await openStore(await freshStoreSettings(engine), silentLogger);
  });
  afterAll(() => store?.close());

  /** A gateway's parts, on a clock that moves only when told. */
  async function start(isRestart = true) {
    let now = 0;
    const feed = new Feed(store.reader);
    // Each start stands for a new process, so the last one leaves as if its lease had run out.
    if (isRestart) await peers?.leave();
    if (isRestart || !peers) peers = await store.join({ leaseTimeMs: 60_000 });
    const clock = { monotonic: () => now, longestStepMs: Number.POSITIVE_INFINITY };
    const parts = await assembleDurables(store, feed, peers, silentLogger, clock);
    async function pass(ms) {
      // A reader's leaving is recorded after what came before it.
      await parts.attachments.serially(async () => {});
      now += ms;
      await parts.attachments.poll();
    }
    return { ...parts, feed, pass };
  }

  async function setUp(retention = {}) {
    const [gateway, log] = await Promise.all([start(false), storedTap(store, retention)]);
    const { durables, feed } = gateway;
    const { tap } = log;
    return {
      ...gateway,
      ...log,
      find: () => durables.find(tap, NAME, ME),
      install: (input = {}) => durables.install(tap, { ...NAME, ...input }, ME),
      attach: (input = {}) => durables.attach(tap, { ...NAME, ...input }, ME),
      acknowledge: (position) => durables.acknowledge(tap, NAME.name, encodeCursor(tap, position), ME),
      async publish(texts, gaps = []) {
        await log.append(
          texts.map((text) => textMessage(text)),
          gaps,
        );
        feed.notify(tap.id);
      },
    };
  }

  test('one survives 6 idle days and is reclaimed after 7; a reader or a stopped gateway halts the clock', async () => {
    const { install, attach, find, pass, backlogs } = await setUp();
    await install();
    await pass(6 * DAY_MS);
    const { expiresAt } = backlogs.activity(await find());
    expect(Math.round((expiresAt.getTime() - Date.now()) / DAY_MS)).toBe(1);

    const stream = await attach();
    await pass(30 * DAY_MS);
    expect(backlogs.activity(await find())).toMatchObject({ isAttached: true, expiresAt: null });
    await stream.return();
    await pass(6 * DAY_MS);

    // However long the gateway was away, the next one's clock goes on from the last reading.
    const next = await start();
    await next.pass(DAY_MS - 1);
    expect(await find()).not.toBeNull();
    await next.pass(1);
    expect(await find()).toBeNull();
  });

  test('one whose reader was attached at a crash starts its timeout with the next gateway', async () => {
    const { attach, find, pass } = await setUp();
    await attach();
    await pass(30 * DAY_MS);
    const next = await start();
    await next.pass(0);
    await next.pass(6 * DAY_MS);
    expect(await find()).not.toBeNull();
    await next.pass(DAY_MS);
    expect(await find()).toBeNull();
  });

  test('a reclaimed one holds nothing back, and returns with its settings to what is left and a gap for the rest', async () => {
    const { install, attach, publish, acknowledge, find, pass, state } = await setUp({ maxAgeMs: 1000 });
    await install({ maxUnacknowledged: 600, inactiveTimeout: DAY_MS });
    await publish(numbers(1, 10));
    await acknowledge({ sequence: 10, messages: 10 });
    await publish(numbers(11, 510));
    await pass(DAY_MS);
    expect(await find()).toBeNull();
    const stream = await attach();
    const { value: whole } = await stream.next();
    expect([whole.gaps, textsOf(whole)]).toEqual([[], numbers(11, 510)]);
    expect(await find()).toMatchObject({ maxUnacknowledged: 600, inactiveTimeoutMs: DAY_MS });

    await stream.return();
    await pass(DAY_MS);
    await new Retention(store).runOnce(new Date(Date.now() + DAY_MS));
    expect((await state()).trimmed.messages).toBe(510);
    await publish(['511']);
    const later = await attach();
    const { value: rest } = await later.next();
    expect([rest.gaps, textsOf(rest)]).toMatchObject([
      [{ reason: 'RETENTION', missed: 500, accuracy: 'EXACT' }],
      ['511'],
    ]);
    await later.return();
  });

  test('a reclaimed one keeps its position under another filter or principal, and is forgotten once removed', async () => {
    const { tap, durables, install, publish, pass } = await setUp();
    const [admin, filter] = [{ id: 'token:root', role: 'admin' }, { bodyContains: 'x' }];
    await install({ filter: { bodyContains: 'a' } });
    await publish(['a', 'x']);
    await pass(7 * DAY_MS);
    expect(await install({ filter })).toMatchObject({ filter, acknowledged: { messages: 0 } });
    await pass(7 * DAY_MS);
    await durables.reassign(tap, { ...NAME, principal: ME.id }, admin.id, admin);
    expect(await install()).toMatchObject({ filter: null, acknowledged: { messages: 2 } });
    await pass(7 * DAY_MS);
    await expect(durables.reassign(tap, NAME, ME.id, admin)).rejects.toMatchObject({ code: 'CONFLICT' });
    await pass(7 * DAY_MS);
    expect(await durables.remove(tap, NAME, false, admin)).toMatchObject({ filter, acknowledged: { messages: 0 } });
    expect(await durables.install(tap, NAME, admin)).toMatchObject({ filter: null, acknowledged: { messages: 2 } });
  });

  test('a backlog outlasts the age limit but not the count limit, whose toll is an exact gap', async () => {
    const { tap, install, publish, acknowledge, attach, state, find, durables } = await setUp({
      maxMessages: 10,
      maxAgeMs: 1000,
    });
    const retain = () => new Retention(store).runOnce(new Date(Date.now() + DAY_MS));
    await install();
    await publish(numbers(1, 8));
    await acknowledge({ sequence: 3, messages: 3 });
    await retain();
    expect((await state()).trimmed.messages).toBe(3);

    await publish(numbers(9, 20));
    await retain();
    expect(backlogOf(await find(), await state())).toEqual({ waiting: 10, lost: 7 });
    const stream = await attach();
    const { value } = await stream.next();
    expect([value.gaps, textsOf(value)]).toMatchObject([
      [{ reason: 'RETENTION', missed: 7, accuracy: 'EXACT' }],
      numbers(11, 20),
    ]);

    await durables.remove(tap, NAME, true, ME);
    await expect(stream.next()).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await retain();
    expect((await state()).trimmed.messages).toBe(20);
  });

  test('what a filter passes over is acknowledged for the reader, but never past a message or gap that it owes', async () => {
    const { attach, publish, find, acknowledge } = await setUp();
    const stream = await attach({ filter: { bodyContains: 'x' } });
    const acknowledged = async () => (await find()).acknowledged.sequence;
    await stream.next();
    const read = async (texts, gaps) => {
      const next = stream.next();
      await publish(texts, gaps);
      return (await next).value;
    };
    expect(await read(['a', 'b'])).toMatchObject({ messages: [], to: { sequence: 2 } });
    const owed = await read(['x', 'c']);
    await read(['d']);
    expect(await acknowledged()).toBe(2);

    const lost = await read([], [GAP]);
    await read(['e']);
    await acknowledge(owed.messages[0].position);
    expect(await acknowledged()).toBe(3);
    await read(['f']);
    await acknowledge(lost.to);
    expect(await acknowledged()).toBe(7);
    await stream.return();
  });

  const command = fc.oneof(
    { weight: 3, arbitrary: fc.record({ do: fc.constant('publish'), count: fc.integer({ min: 1, max: 9 }) }) },
    { weight: 4, arbitrary: fc.constant({ do: 'read' }) },
    { weight: 3, arbitrary: fc.record({ do: fc.constant('acknowledge'), back: fc.nat(6) }) },
    ...['disconnect', 'take over', 'trim'].map((name) => ({ weight: 1, arbitrary: fc.constant({ do: name }) })),
  );

  test('under any order of events, every number is delivered or covered by a gap, and none acknowledged comes again', async () => {
    const seen = { gaps: 0, repeats: 0, throttles: 0 };
    const run = async (commands, cap) => {
      const world = await setUp({ maxMessages: 8 });
      await world.install({ maxUnacknowledged: cap });
      const accounted = new Set();
      let [published, acknowledged, at, stream, unanswered, sent] = [0, 0, 0, null, [], [0]];

      async function connect() {
        stream = await world.attach();
        [at, unanswered] = [acknowledged, []];
        take((await stream.next()).value);
      }
      function take(batch) {
        at = Math.max(at, acknowledged);
        expect(batch.from.sequence).toBe(at);
        for (const { missed, accuracy } of batch.gaps) {
          expect(accuracy).toBe('EXACT');
          for (let lost = 0; lost < missed; lost++) accounted.add(++at);
          seen.gaps++;
        }
        for (const text of textsOf(batch)) {
          expect(Number(text)).toBe(++at);
          if (accounted.has(at)) seen.repeats++;
          accounted.add(at);
          unanswered.push(at);
          sent.push(at);
        }
        expect(batch.to.sequence).toBe(at);
        expect(unanswered.length).toBeLessThanOrEqual(cap);
      }
      async function read() {
        if (!stream) return connect();
        if (unanswered.length === cap) seen.throttles++;
        else if (Math.max(at, acknowledged) < published) take((await stream.next()).value);
      }
      async function acknowledge(number) {
        const stored = await world.acknowledge({ sequence: number, messages: number });
        acknowledged = Math.max(acknowledged, number);
        unanswered = unanswered.filter((each) => each > acknowledged);
        expect(stored.acknowledged.sequence).toBe(acknowledged);
      }

      for (const each of commands) {
        if (each.do === 'publish') {
          await world.publish(numbers(published + 1, published + each.count));
          published += each.count;
        } else if (each.do === 'read') await read();
        else if (each.do === 'acknowledge') await acknowledge(sent.at(-1 - each.back) ?? 0);
        else if (each.do === 'trim') await new Retention(store).runOnce(new Date());
        else if (each.do === 'take over') await connect();
        else {
          await stream?.return();
          stream = null;
        }
      }
      while (acknowledged < published) {
        await read();
        await acknowledge(at);
      }
      await stream?.return();
      expect([accounted.size, world.feed.readers(world.tap)]).toEqual([published, 0]);
      await store.resources.forget(world.tap);
    };
    const commands = fc.array(command, { minLength: 25, maxLength: 40 });
    const numRuns = engine === 'postgres' ? 30 : 8;
    await fc.assert(fc.asyncProperty(commands, fc.integer({ min: 1, max: 12 }), run), { seed: 5, numRuns });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
  });
});
