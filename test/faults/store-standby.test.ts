import { expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../src/store/engines/postgres.ts';
import { silentLogger } from '../support/engines.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { subscribeWs } from '../support/graphql.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { execute, setForServer, startPair, throughPooler, urlOf } from './store-pair.ts';
import { wireTo } from './suite/wire.ts';

async function capturing(url: string) {
  const broker = await sharedArtemis('2.57.0');
  const gateway = await gatewayForTest(await configFor(broker, { store: { url } }));
  const address = await newQueue(broker);
  const name = await gateway.installTap(address);
  const watch = await gateway.watch(name);
  const statuses = subscribeWs(
    gateway.url,
    'subscription { statusChanged(initial: true) { resource { status { state } } } }',
  );
  onTestFinished(statuses.close);
  const streamed = () => statuses.results.at(-1)?.data.statusChanged.resource.status.state;
  await expect.poll(streamed).toBe('READY');
  const readiness = async () => (await fetch(new URL('/readyz', gateway.url))).status;
  const state = () => gateway.stateOf(name).catch(() => 'unknown');
  let sent = 0;
  return {
    status: async () => (await gateway.tap(name)).status,
    streamed,
    async send() {
      await sendNumbers(broker, address, sent + 1, sent + 10);
      sent += 10;
    },
    expectStalled: (shown) => expect.poll(async () => [await readiness(), await state()]).toEqual([503, shown]),
    async expectCaughtUp() {
      await expect.poll(() => watch.texts()).toEqual(numbers(1, sent));
      await expect.poll(async () => [await readiness(), await state()]).toEqual([200, 'READY']);
      expect(await watch.settledGaps()).toEqual([]);
    },
  };
}

test('sessions leave a standby alone, and return to the primary', async () => {
  const { primary, standby } = await startPair();
  const tap = await capturing(urlOf(primary, standby));
  await primary.stop();
  await tap.send();
  await tap.expectStalled('unknown');
  await expect(capturing(standby.url)).rejects.toThrow(/standby/);
  await primary.start();
  await tap.expectCaughtUp();
});

test('a tap is not ready while its store is read-only, and follows the writable server', async () => {
  const { primary, standby } = await startPair();
  const tap = await capturing(urlOf(primary, standby));

  // A database's default stays with the sessions that began under it.
  const endSessions = `select pg_terminate_backend(pid) from pg_stat_activity where application_name like 'tapline %'`;
  await execute(primary, 'alter database postgres set default_transaction_read_only = on', endSessions);
  await tap.send();
  await tap.expectStalled('DEGRADED');
  await expect.poll(tap.status).toMatchObject({ detail: expect.stringContaining('read-only') });
  await expect.poll(tap.streamed).toBe('DEGRADED');
  await expect(capturing(primary.url)).rejects.toThrow(/read-only/);
  await execute(primary, 'alter database postgres reset default_transaction_read_only');
  await tap.expectCaughtUp();
  await expect.poll(tap.streamed).toBe('READY');

  await setForServer(primary, 'default_transaction_read_only = on');
  await tap.expectStalled('DEGRADED');
  await tap.send();
  const lag = 'select from pg_stat_replication where replay_lsn = pg_current_wal_lsn()';
  await expect.poll(() => execute(primary, lag)).toHaveLength(1);
  await execute(standby, 'select pg_promote()');
  await tap.expectCaughtUp();
});

test("a pooler that does not answer keeps nobody from the promoted standby's", async () => {
  const { primary, standby } = await startPair();
  const [first, second] = await Promise.all([primary, standby].map(throughPooler));
  const wire = await wireTo(first.url);
  // Longer than the test, so no time-out can end the wait for the first.
  const limits = { connections: 1, connectMs: 600_000, silenceMs: 600_000 };
  const driver = await openPostgres(urlOf(wire, second), silentLogger, limits);
  onTestFinished(() => driver.close());
  const broken = driver.query('select pg_sleep(60)').catch((error) => error);
  await expect
    .poll(() => execute(primary, `select from pg_stat_activity where wait_event = 'PgSleep'`))
    .toHaveLength(1);

  wire.silence();
  wire.cut();
  expect(await broken).toMatchObject({ code: 'CONNECTION_CLOSED' });
  await primary.kill();
  await execute(standby, 'select pg_promote()');
  const port = Number(new URL(standby.url).port);
  await expect.poll(() => driver.query('select inet_server_port() as port')).toEqual([{ port }]);
});

test('a tap is not ready while commits wait for a synchronous standby', async () => {
  const { primary, standby } = await startPair();
  await setForServer(primary, `synchronous_standby_names = '*'`);
  const tap = await capturing(primary.url);
  await standby.stop();
  await tap.send();
  await tap.expectStalled('DEGRADED');
  await standby.start();
  await tap.expectCaughtUp();
});
