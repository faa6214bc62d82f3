import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { eraOf } from '../../src/store/log/forks.ts';
import { LostClaimError } from '../../src/store/log/writer.ts';
import { openStore } from '../../src/store/store.ts';
import { silentLogger } from '../support/engines.ts';
import { GAP, storedTap, textMessage } from '../support/logs.ts';
import { freshDatabase } from '../support/servers.ts';

// Real failovers are in the fault suite. These are the cases that it cannot bring about at will.

/** A log of one message, which is set back to that after `lost` was appended. */
async function setBack(lost: Parameters<Awaited<ReturnType<typeof storedTap>>['append']>) {
  const url = await freshDatabase();
  const [store, sql] = [await openStore({ url }, silentLogger), postgres(url, { max: 1 })];
  onTestFinished(() => Promise.all([store.close(), sql.end()]));
  const log = await storedTap(store);
  await log.append([textMessage('kept')]);
  await log.append(...lost);
  await sql`delete from tapline.segments where first_sequence > 1`;
  await sql`update tapline.logs set head_sequence = 1, head_messages = 1`;
  return { store, sql, log };
}

test('a loss that took a gap with it has no count', async () => {
  const { store, log } = await setBack([[textMessage('lost')], [GAP]]);
  await store.writer.claim(log.tap.id, null, log.claim, 'one');
  expect(await store.reader.after(log.claim.log, 1, { entries: 9, bytes: 1e6 })).toMatchObject([
    { reason: 'STORE_FAILOVER', accuracy: 'UNKNOWN', missed: null, node: 'one' },
  ]);
});

test('a claim that another server gave stores neither entries nor a checkpoint', async () => {
  const { log } = await setBack([[textMessage('lost')]]);
  log.claim.server = '2020-01-01 00:00:00+00';
  await expect(log.append([textMessage('late')])).rejects.toThrow(LostClaimError);
  await expect(log.append([], [], { scope: 's', checkpoint: {}, ids: [] })).rejects.toThrow(LostClaimError);
});

test('a change of the tap keeps its forks', async () => {
  const { store, log } = await setBack([[textMessage('lost')]]);
  const stale = await store.reader.tap(log.tap.id);
  await store.writer.claim(log.tap.id, null, log.claim);
  await store.resources.replace({ ...stale, generation: 2 });
  expect(await store.reader.tap(log.tap.id)).toMatchObject({ generation: 2, forks: [{ sequence: 1, messages: 1 }] });
});

test('a reader that was sent lost entries acknowledges none of those that take their numbers', async () => {
  const { store, sql, log } = await setBack([[textMessage('lost')]]);
  const limits = { maxUnacknowledged: 10, inactiveTimeoutMs: 1e6, idleSince: 0, acknowledgement: 'AUTOMATIC' };
  const names = { id: 'reader', name: 'reader', principal: 'local', tapId: log.tap.id, createdAt: new Date() };
  await store.subscriptions.create({ ...names, ...limits, filter: null, acknowledged: { sequence: 0, messages: 0 } });
  await sql`update tapline.subscriptions set reader = 'token'`;
  const settle = (era: number) =>
    store.subscriptions.settle('reader', 'token', { sequence: 2, messages: 1 }, 'AUTOMATIC', era);

  expect(await settle(0)).toBeNull();
  await store.writer.claim(log.tap.id, null, log.claim);
  expect(await settle(0)).toBeNull();
  expect(await settle(eraOf(await store.reader.tap(log.tap.id)))).toMatchObject({ acknowledged: { sequence: 2 } });
});

test('a server that keeps its timeline to itself can still be written to', async () => {
  const url = new URL(await freshDatabase());
  const sql = postgres(url.href, { max: 1 });
  const role = url.pathname.slice(1);
  await sql.unsafe(`create role ${role} login password 'secret'; create schema tapline authorization ${role};
    revoke execute on function pg_current_wal_lsn from public`);
  await sql.end();
  const store = await openStore({ url: Object.assign(url, { username: role, password: 'secret' }).href }, silentLogger);
  onTestFinished(store.close);
  expect(await (await storedTap(store)).append([textMessage('1')])).toHaveLength(1);
});
