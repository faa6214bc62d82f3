// released-store.json has the rows that commit b792904 stored while it captured from Artemis, and its answers to queries.
import { readFileSync } from 'node:fs';
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../src/sandbox/server.ts';
import { openStore } from '../../src/store/store.ts';
import { CONTRACT } from '../support/contract.ts';
import { ENGINES, silentLogger } from '../support/engines.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { subscribeWs } from '../support/graphql.ts';
import { releasedStore } from './released.ts';

const { tables, answers } = JSON.parse(readFileSync(new URL('released-store.json', import.meta.url), 'utf8'));

async function load(driver) {
  for (const [name, rows] of Object.entries(tables)) {
    const source = `select * from json_populate_recordset(null::tapline.${name}, $1::text::json)`;
    await driver.query(`insert into tapline.${name} overriding system value ${source}`, [JSON.stringify(rows)]);
  }
  // The rows get older, and retention must not take them.
  await driver.query(`update tapline.resources set spec = jsonb_set(spec, '{retention,maxAgeMs}', '1e13')`);
}

test.each(ENGINES)('on %s, a store that the last release wrote gives the answers that it gave', async (engine) => {
  const store = await releasedStore(engine, load);
  const away = `127.0.0.1:${await freePort()}`;
  const nodes = [{ name: 'primary', management: `http://${away}`, amqp: `amqp://${away}` }];
  const brokers = [{ name: 'main', kind: 'artemis', username: 'a', password: 'b', nodes }];
  const gateway = await gatewayForTest({ listen: { port: 0 }, store, brokers });

  for (const { query, data } of answers) expect(await gateway.data(query), query).toEqual(data);
  const reader = subscribeWs(gateway.url, CONTRACT.Durable, { tap: 'orders', name: 'reader' });
  onTestFinished(reader.close);
  await expect
    .poll(() => reader.results.flatMap(({ data }) => data.durableMessages.messages.map(({ cursor }) => cursor)))
    .toEqual(answers[0].data.tap.messages.nodes.slice(5).map(({ cursor }) => cursor));
});

test.each(ENGINES)('on %s, ingest finds its checkpoints and the ids that it has stored', async (engine) => {
  const store = await openStore(await releasedStore(engine, load), silentLogger);
  onTestFinished(() => store.close());
  for (const { log, node, scope, state } of tables.checkpoints) {
    const ids = tables.receipts
      .filter((row) => row.log === log && row.scope === scope)
      .flatMap((row) => row.ids.split(','));
    expect(ids.length).toBeGreaterThan(3);
    expect(await store.writer.storedIds({ log }, scope)).toEqual(ids);
    expect(await store.writer.checkpoints({ log })).toEqual(new Map([[node, state]]));
  }
});

test.each([
  ['has a lease', '1 hour', 'another session'],
  ['is frozen with its lease run out', '-1 hour', 'frozen'],
])('nothing is converted while an older gateway %s', async (_, lease, session) => {
  const settings = await releasedStore('postgres', load);
  const older = postgres(settings.url, { max: 1, connection: { application_name: 'frozen' } });
  onTestFinished(() => older.end());
  await older`insert into tapline.gateways values ('g', 'old-host', ${session}, now(), now() + ${lease}::text::interval, '[]', '[]')`;

  await expect(openStore(settings, silentLogger)).rejects.toThrow(/older gateway .* "old-host"/);
  expect(await older`select from tapline.entries`).toHaveLength(tables.entries.length);
  expect(await older`select from tapline.migrations`).toHaveLength(7);

  await older`update tapline.gateways set expires_at = now(), session = 'gone'`;
  await (await openStore(settings, silentLogger)).close();
});

test.each(ENGINES)("on %s, a released safety backup's age counts from the upgrade", async (engine) => {
  const settings = await releasedStore(engine, (driver) =>
    driver.query(`
      insert into tapline.backups (id, source, kind, contents, names, sha256, size, key_id, seal_version, created_at, created_by)
      select source, source, 'artemis', '{}', '[]', '', 0, 'key', 1, '2020-01-01T00:00Z', 'admin'
      from unnest(array['SAFETY', 'TAKEN']) source`),
  );
  const store = await openStore(settings, silentLogger);
  onTestFinished(() => store.close());

  const [safety, taken] = [await store.backups.find('SAFETY'), await store.backups.find('TAKEN')];
  expect(safety.keptSince.getTime()).toBeGreaterThan(safety.createdAt.getTime());
  expect([safety.createdAt, taken.keptSince]).toEqual([new Date('2020-01-01T00:00Z'), null]);
});
