import { randomBytes } from 'node:crypto';
import { readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'drizzle-orm';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SEAL_VERSION, Seal } from '../../src/backup/seal.ts';
import { SealedBackups } from '../../src/backup/sealed.ts';
import { BackupRecords } from '../../src/store/backups.ts';
import type { Engine } from '../../src/store/engines/engine.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { RestoreRecords, savingReport } from '../../src/store/restores.ts';
import { ownSecretKey } from '../../src/store/secret-key.ts';
import { Space } from '../../src/store/space.ts';
import { ENGINES, freshStoreSettings, silentLogger, temporaryDirectory } from '../support/engines.ts';
import { uniqueName } from '../support/servers.ts';

const KEY = Buffer.alloc(32, 1);
const NEWEST = { before: undefined, limit: 100 };
const ODD_NAME = 'a\0b\ud800';
const DAMAGED = { code: 'REFUSED', message: expect.stringContaining('is damaged') };

test('any changed or missing byte is detected', async () => {
  const seal = new Seal(KEY);
  const label = { id: 'a', kind: 'RABBITMQ', sha256: '', keyId: seal.keyId, sealVersion: SEAL_VERSION };
  await fc.assert(
    fc.asyncProperty(fc.uint8Array(), fc.nat(), fc.integer({ min: 1, max: 255 }), async (bytes, choice, flip) => {
      const sealed = await seal.close(label, Buffer.from(bytes));
      expect(await seal.open(label, sealed)).toEqual(Buffer.from(bytes));
      expect(await seal.close(label, Buffer.from(bytes))).not.toEqual(sealed);
      const at = choice % sealed.length;
      await expect(seal.open(label, sealed.subarray(0, at))).rejects.toMatchObject(DAMAGED);
      sealed[at] ^= flip;
      await expect(seal.open(label, sealed)).rejects.toMatchObject(DAMAGED);
    }),
    { seed: 6, numRuns: 60 },
  );
});

test('bytes that the last release sealed still open', async () => {
  const sealed = Buffer.from('bOaNqF7n136C/EKUwpMaGe5hqgtdu1ZtCLFAG1o1KVaFAsIV7QGi4W7+Ng==', 'base64');
  const backup = { id: 'old', kind: 'RABBITMQ', broker: 'main', vhost: 'shop', sha256: 'digest' };
  const opened = await new Seal(KEY).open({ ...backup, keyId: 'ff421e912ea4', sealVersion: 1 }, sealed);
  expect(String(opened)).toBe('{"queues":[]}');
});

test("the embedded store's own key is private, stays the same, and is never replaced when damaged", async () => {
  const directory = await temporaryDirectory();
  const key = await ownSecretKey({ directory });
  expect(key).toHaveLength(32);
  expect(await ownSecretKey({ directory })).toEqual(key);
  expect(await readdir(directory)).toEqual(['tapline.key']);
  expect((await stat(join(directory, 'tapline.key'))).mode & 0o777).toBe(0o600);
  await writeFile(join(directory, 'tapline.key'), 'short');
  await expect(ownSecretKey({ directory })).rejects.toThrow(/tapline\.key does not hold 64 hexadecimal digits/);
});

describe.each(ENGINES)('on the %s engine', (kind) => {
  let engine: Engine;
  let records: BackupRecords;
  let restores: RestoreRecords;
  let backups: SealedBackups;
  beforeAll(async () => {
    engine = await openEngine(await freshStoreSettings(kind), silentLogger);
    records = new BackupRecords(engine, new Space(engine));
    restores = new RestoreRecords(engine);
    backups = new SealedBackups(records, KEY, silentLogger);
  });
  afterAll(() => engine?.close());

  const finish = (id, report) =>
    restores.jobs.finish({ id, epoch: 0 }, { ...ENDING, alongWith: savingReport(id, report) });
  const contents = { summary: 'queues=1', vhost: ODD_NAME, sections: [{ name: 'queues', names: [ODD_NAME] }] };
  const put = (bytes, provenance = {}) =>
    backups.put(
      Buffer.from(bytes),
      { kind: 'RABBITMQ', contents },
      { source: 'TAKEN', broker: 'main', vhost: null, createdBy: 'local', ...provenance },
    );
  const reopen = async ({ id }) => backups.open(await records.find(id));
  const begin = (broker, number) =>
    restores.jobs.begin({
      ...{ id: uniqueName('restore'), number, backupId: 'b', broker, vhost: null, mode: 'MERGE', force: false },
      ...{ digest: 'd', progress: { phase: 'a', done: 0, total: 1 }, startedAt: new Date(), startedBy: 'local' },
      gateway: 'one',
    });
  const ENDING = { state: 'PARTIAL', summary: 's', detail: ODD_NAME, counts: { RESTORED: 1 } };

  test('a backup of several parts comes back whole, with its names as they were', async () => {
    const bytes = randomBytes(2_200_000);
    const backup = await put(bytes);
    expect(await records.find(backup.id)).toEqual(backup);
    expect((await reopen(backup)).equals(bytes)).toBe(true);
    expect(await records.sections(backup.id)).toEqual(contents.sections);

    await engine.db.execute(sql`delete from tapline.backup_parts where backup_id = ${backup.id} and position = 2`);
    await expect(reopen(backup)).rejects.toMatchObject(DAMAGED);
  });

  test('the store holds none of the bytes in clear', async () => {
    // Deflating leaves random bytes as they are, so only the cipher can hide them.
    const bytes = randomBytes(4096);
    const sealed = await records.sealed((await put(bytes)).id);
    expect(sealed.length).toBeGreaterThan(bytes.length);
    expect(sealed.includes(bytes.subarray(2000, 2016))).toBe(false);
  });

  test('sealed bytes open in no other row, and for no other vhost', async () => {
    const [one, other, aimed] = [await put('same'), await put('same'), await put('same', { vhost: 'a' })];
    await engine.db.execute(sql`update tapline.backup_parts set bytes = ${await records.sealed(one.id)}
      where backup_id = ${other.id}`);
    await engine.db.execute(sql`update tapline.backups set vhost = 'b' where id = ${aimed.id}`);
    expect(String(await reopen(one))).toBe('same');
    await expect(reopen(other)).rejects.toMatchObject(DAMAGED);
    await expect(reopen(aimed)).rejects.toMatchObject(DAMAGED);
  });

  test('another key, or a newer format, is told from damage', async () => {
    const backup = await put('bytes');
    const otherKey = Buffer.alloc(32, 2);
    await expect(new SealedBackups(records, otherKey, silentLogger).open(backup)).rejects.toThrow(
      `under the key ${backup.keyId}, and this gateway has the key ${new Seal(otherKey).keyId}`,
    );
    await expect(backups.open({ ...backup, sealVersion: 2 })).rejects.toThrow('needs a newer Tapline');
  });

  test('removal takes the bytes, and leaves the record of downloads', async () => {
    const backup = await put('bytes');
    const { id: backupId, sha256 } = backup;
    await records.recordDownload({ backupId, sha256, format: 'ORIGINAL', principal: 'local', at: new Date() });
    await records.remove(backup);
    expect(await records.sealed(backupId)).toHaveLength(0);
    await expect(backups.open(backup)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    expect(await records.downloads(backupId, NEWEST)).toMatchObject([{ sha256, principal: 'local' }]);
  });

  test('the last backup of a place is no safety backup, and none of another vhost', async () => {
    const broker = uniqueName('broker');
    await put('older', { broker });
    const [whole, ofVhost] = [await put('whole', { broker }), await put('part', { broker, vhost: 'a' })];
    await put('safety', { broker, source: 'SAFETY' });
    expect(await records.lastGood(broker, null)).toEqual(whole);
    expect(await records.lastGood(broker, 'a')).toEqual(ofVhost);
    expect(await records.count({ broker })).toBe(4);
    expect(await records.list({ broker: 'a\0' }, NEWEST)).toEqual([]);
  });

  test('a broker has one running restore, and none that was planned before the last one ran', async () => {
    const broker = uniqueName('broker');
    const begun = (await Promise.all([begin(broker, 1), begin(broker, 2), begin(broker, 3)])).filter(Boolean);
    expect(begun).toHaveLength(1);
    expect(await begin(uniqueName('broker'), 1)).toMatchObject({ state: 'RUNNING' });
    const [{ id, number }] = begun;
    await finish(id, []);
    expect(await begin(broker, number)).toBeNull();
    expect(await begin(broker, number + 1)).toMatchObject({ state: 'RUNNING' });
  });

  test('a restore that was marked interrupted stays so', async () => {
    const { id } = await begin(uniqueName('broker'), 1);
    await restores.jobs.finish({ id, epoch: 0 }, { state: 'INTERRUPTED', detail: null });
    expect(await restores.jobs.save({ id, epoch: 0 }, { summary: 'late' })).toBeNull();
    await finish(id, [{ section: 'queues', name: 'q', outcome: 'RESTORED', detail: null }]);
    expect(await restores.find(id)).toMatchObject({ state: 'INTERRUPTED', counts: null });
    expect(await restores.countReport(id, {})).toBe(0);
  });

  test('a report of 10,000 objects keeps its order, and is filtered in the store', async () => {
    const { id } = await begin(uniqueName('broker'), 1);
    const report = Array.from({ length: 10_000 }, (_, index) => ({
      ...{ section: 'queues', name: `q${index}`, detail: index ? null : ODD_NAME },
      outcome: index % 4000 ? 'RESTORED' : 'FAILED',
    }));
    await finish(id, report);
    const failures = { outcomes: ['FAILED'] };
    const [first] = await restores.report(id, failures, undefined, 1);
    expect(first).toMatchObject({ name: 'q0', detail: 'a\ufffdb\ufffd' });
    expect(await restores.report(id, failures, first.position, 9)).toMatchObject([
      { name: 'q4000', detail: null },
      { name: 'q8000' },
    ]);
    expect(await restores.countReport(id, { section: 'queues' })).toBe(10_000);
  });
});
