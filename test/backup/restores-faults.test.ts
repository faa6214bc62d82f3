import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { AuditTrail } from '../../src/access/audit.ts';
import { assembleBackups } from '../../src/backup/assemble.ts';
import { endingOf } from '../../src/backup/ending.ts';
import { Jobs } from '../../src/jobs/jobs.ts';
import { Failure } from '../../src/model/failure.ts';
import { Fleet } from '../../src/port/fleet.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { rabbitFormat } from '../../src/vendors/rabbitmq/definitions/facet.ts';
import { freshStoreSettings, silentLogger } from '../support/engines.ts';
import { capturedLog, fileOf } from './backups-support.ts';

// A real broker cannot be made to fail at just these moments, so its facet is scripted here.

const ADMIN = { id: 'local', role: 'admin' } as const;
const objectWith = (outcome) => ({ section: 'queues', name: 'q', outcome, detail: null });

let store: Store;
beforeAll(async () => {
  store = await openStore(await freshStoreSettings('postgres'), silentLogger);
});
afterAll(() => store?.close());

async function scripted({ exporting = async () => Buffer.from(fileOf('old')), applying }) {
  const write = vi.fn(async () => undefined);
  const writeAndReport = async (run) => {
    await run.write('one', 'import', write);
    return [objectWith('RESTORED')];
  };
  const prepare = async () => ({ objects: [], hazards: [], apply: applying ?? writeAndReport });
  const inspect = async () => [{ name: 'one', active: true, health: { state: 'UP' } }];
  const fleet = new Fleet([{ name: 'main', kind: 'RABBITMQ', inspect, definitions: { export: exporting, prepare } }]);
  const { logger, lines } = capturedLog();
  const stopping = new AbortController();
  const peers = await store.join({ leaseTimeMs: 60_000 });
  const audit = new AuditTrail({ records: store.audit, retentionMs: 60_000, logger });
  const jobs = new Jobs({ peers, audit, logger }, null);
  const parts = { store, fleet, jobs, audit, formats: [rabbitFormat], secretKey: Buffer.alloc(32), logger };
  const { backups, restores } = assembleBackups({ ...parts, settings: new Map() });
  const running = jobs.run(stopping.signal);
  onTestFinished(async () => {
    stopping.abort();
    await running;
    await peers.leave();
  });
  const input = { backup: (await backups.upload(Buffer.from(fileOf('q')), ADMIN)).id, broker: 'main', vhost: 'shop' };
  async function restore() {
    const { id } = await restores.start({ ...input, digest: (await restores.plan(input)).digest }, ADMIN);
    for await (const changed of await restores.follow(id)) if (changed.state !== 'RUNNING') return changed;
  }
  return { restore, jobs, peers, write, lines };
}

test.each([
  [['RESTORED', 'UNCHANGED', 'SKIPPED', 'DELETED'], 'SUCCEEDED'],
  [['UNCHANGED', 'CONFLICT'], 'PARTIAL'],
  [['RESTORED', 'FAILED'], 'PARTIAL'],
  [['DELETED', 'FAILED'], 'PARTIAL'],
  [['UNCHANGED', 'FAILED'], 'FAILED'],
])('the outcomes %j end a restore as %s', (outcomes, state) => {
  expect(endingOf(outcomes.map(objectWith)).state).toBe(state);
});

test('without its safety backup a restore writes nothing', async () => {
  const exporting = () => Promise.reject(new Failure('BROKER_UNREACHABLE', 'No answer.'));
  const { restore, write } = await scripted({ exporting });
  expect(await restore()).toMatchObject({
    state: 'FAILED',
    detail: 'The safety backup failed. No answer. Nothing was written to the broker.',
  });
  expect(write).not.toHaveBeenCalled();
});

test('a vhost that does not exist has nothing to save', async () => {
  const { restore } = await scripted({ exporting: () => Promise.reject(new Failure('NOT_FOUND', 'No vhost.')) });
  expect(await restore()).toMatchObject({ state: 'SUCCEEDED', safetyBackupId: null });
});

test('a fault after a write claims nothing about the broker, and quotes no document', async () => {
  const applying = (run) => run.write('one', 'import', async () => JSON.parse('{"p": hunter2}'));
  const { restore, lines } = await scripted({ applying });
  const ended = await restore();
  expect(ended).toMatchObject({ state: 'FAILED', counts: null, detail: expect.stringContaining('may hold a part') });
  expect(lines.join()).toContain('restore failed');
  expect(JSON.stringify([ended, lines])).not.toContain('hunter2');
});

test('the report is saved once the store is back', async () => {
  const finish = vi.spyOn(store.restores.jobs, 'finish').mockRejectedValueOnce(new Error('The store is away.'));
  onTestFinished(() => finish.mockRestore());
  expect(await (await scripted({})).restore()).toMatchObject({ state: 'SUCCEEDED', summary: 'restored=1' });
  expect(finish).toHaveBeenCalledTimes(2);
});

test('a restore whose gateway is given up is marked interrupted by another, and its runner writes no more', async () => {
  const other = await scripted({});
  const written = [];
  const applying = async (run) => {
    await run.write('one', 'first', async () => written.push('first'));
    await other.jobs.runOnce();
    await run.write('one', 'second', async () => written.push('second'));
    await peers.leave();
    await other.jobs.runOnce();
    await run.write('one', 'third', async () => written.push('third'));
    return [objectWith('RESTORED')];
  };
  const { restore, peers, lines } = await scripted({ applying });
  expect(await restore()).toMatchObject({ state: 'INTERRUPTED' });
  await expect.poll(() => lines.join()).toContain('restore ended');
  expect(written).toEqual(['first', 'second']);
});

test('a restore that was stored though the answer was lost does not block its broker', async () => {
  const begin = store.restores.jobs.begin.bind(store.restores.jobs);
  const spy = vi.spyOn(store.restores.jobs, 'begin').mockImplementationOnce(async (restore) => {
    await begin(restore);
    throw new Error('The connection broke.');
  });
  onTestFinished(() => spy.mockRestore());
  const { restore } = await scripted({});
  await expect(restore()).rejects.toThrow('The connection broke.');
  const latest = async () => (await store.restores.list({}, { limit: 1 }))[0];
  await expect.poll(latest).toMatchObject({ state: 'FAILED', detail: expect.stringContaining('did nothing') });
  expect(await restore()).toMatchObject({ state: 'SUCCEEDED' });
});
