import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { restoreKind } from '../../src/backup/run.ts';
import { Jobs } from '../../src/jobs/jobs.ts';
import { replayKind } from '../../src/queues/replay/run.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { History } from '../../src/stream/history/history.ts';
import { allPages } from '../history/support.ts';
import { ENGINES, silentLogger } from '../support/engines.ts';
import { releasedStore } from './released.ts';

const characters = [...'au"\\\0\b\f\n\r\t\x1f\x7féह😀', '\ud800', '\udfff', '"correlationId":"'];
const ids = [...new Set(fc.sample(fc.string({ unit: fc.constantFrom(...characters) }), { seed: 1, numRuns: 40 }))];
/** Each has one id, and a header that imitates the other. */
const envelopes = ids.map((id, index) => ({
  headers: [{ name: 'messageId', type: 'STRING', value: '{"messageId":"x","correlationId":"x"}' }],
  [index % 2 ? 'messageId' : 'correlationId']: id,
}));

describe.each(ENGINES)('a store that the last release had not finished upgrading, on the %s engine', (engine) => {
  let store: Store;
  beforeAll(async () => {
    const entries = envelopes.map((envelope, index) => {
      const hex = Buffer.from(JSON.stringify(envelope)).toString('hex');
      return `(${index + 1}, ${index + 1}, 0, now(), 1, 1, false, 'node', decode('${hex}', 'hex'), '')`;
    });
    const rows = [
      `installation values (true, 'abc', 5000)`,
      `resources values ('old', 'main', 'TAP', 'old', '{}', 1, 'present', '[]', '{}', now(), 'local', now())`,
      `logs (tap_id, head_sequence, head_messages, unkeyed_sequence) select 'old', n, n, n from abs(${ids.length}) n`,
      `entries values ${entries}`,
      `subscriptions values ('s', 'old', 'local', 's', null, 'MANUAL', 10, 1000, 0, 0, null, now())`,
      `restores (id, turn, backup_id, broker, mode, force, digest, state, progress, started_at, started_by)
         values ('r', 1, 'b', 'main', 'MERGE', false, 'd', 'RUNNING', '{"phase":"a","done":0,"total":1}', now(), 'local')`,
      `restores (id, turn, backup_id, broker, mode, force, digest, state, progress, summary, counts, started_at, started_by, gateway)
         values ('ended', 2, 'b', 'main', 'PRUNE', true, 'd', 'SUCCEEDED', '{"phase":"b","done":1,"total":1}', 'restored=1', '{"RESTORED":1}', now(), 'local', 'gone')`,
      `replays (id, tap_id, broker, node, destination, per_second, total, skipped, sent, cursor, through, state, started_by, gateway)
         select id, 'old', 'main', 'n', '{"artemis":{"address":"a","routingType":null}}', 0.5, 9, 1, 4, 'c', 't', state, 'token:a', 'gone'
         from (values ('cancelled', 'CANCELLED'), ('running', 'RUNNING')) old (id, state)`,
    ];
    const settings = await releasedStore(engine, async (driver) => {
      for (const values of rows) await driver.query(`insert into tapline.${values}`);
    });
    store = await openStore(settings, silentLogger);
  });
  afterAll(() => store.close());

  test('has every message in the index of ids', async () => {
    const tap = await store.resources.tap('old');
    for (const { headers: _, ...filter } of envelopes) {
      const [page] = await allPages(new History(store), { tap, filter });
      expect(page).toMatchObject({ messages: [{ envelope: filter }], scanned: 1 });
    }
  });

  test('starts the clock of a subscription whose reader names no gateway', async () => {
    expect(await store.subscriptions.reclaim(5999)).toEqual([]);
    expect(await store.subscriptions.reclaim(6000)).toMatchObject([{ name: 's' }]);
  });

  test('has its jobs whole, and ends those that were running where they stopped', async () => {
    const jobs = new Jobs({ peers: await store.join({ leaseTimeMs: 60_000 }), logger: silentLogger }, null);
    jobs.add(restoreKind({ store }));
    jobs.add(replayKind({ records: store.replays }));
    await jobs.runOnce();

    const replay = {
      destination: { artemis: { address: 'a' } },
      total: 9,
      sent: 4,
      cursor: 'c',
      possibleDuplicates: 0,
    };
    await expect
      .poll(async () => (await store.replays.list({ tapId: 'old' })).map(({ replay }) => replay))
      .toMatchObject([
        { ...replay, state: 'INTERRUPTED', detail: expect.stringContaining('may have been sent') },
        { ...replay, state: 'CANCELLED', detail: null },
      ]);
    await expect
      .poll(() => store.restores.list({}, { limit: 10 }))
      .toMatchObject([
        { number: 2, state: 'SUCCEEDED', summary: 'restored=1', counts: { RESTORED: 1 } },
        { state: 'INTERRUPTED', progress: { phase: 'a', done: 0 }, detail: expect.stringContaining('may hold a part') },
      ]);
  });
});
