import { expect, onTestFinished, test, vi } from 'vitest';
import { Job } from '../../src/jobs/job.ts';
import { StoreError } from '../../src/store/engines/errors.ts';
import { openStore } from '../../src/store/store.ts';
import { freshStoreSettings, silentLogger } from '../support/engines.ts';

const LEASE_MS = 60_000;

async function running() {
  const store = await openStore(await freshStoreSettings('postgres'), silentLogger);
  onTestFinished(() => store.close());
  const peers = await store.join({ leaseTimeMs: LEASE_MS });
  const records = store.restores.jobs;
  const row = await records.begin({
    ...{ id: 'r', broker: 'main', startedBy: 'local', gateway: peers.self },
    ...{ number: 1, backupId: 'b', mode: 'MERGE', force: false, digest: 'd', progress: {} },
  });
  const job = new Job({ peers, logger: silentLogger }, { name: 'restore', records }, row, () => {});
  return { records, peers, row, job };
}

test('of two gateways that take a job over one gets it, and the one that had it can change nothing', async () => {
  const { records, row, job } = await running();
  await job.fence();
  const taken = await Promise.all(['a', 'b'].map((gateway) => records.takeOver(row, gateway)));
  await expect(job.fence({ summary: 'late' })).rejects.toMatchObject({ state: 'INTERRUPTED' });
  await records.finish(row, { state: 'FAILED', detail: 'late' });
  expect(await records.running()).toEqual(taken.filter(Boolean));
});

test('a gateway that was given up does not pass the fence, even before its job is taken over', async () => {
  const { peers, job } = await running();
  await peers.leave();
  await expect(job.fence()).rejects.toMatchObject({ state: 'INTERRUPTED' });
});

test('a write that the fence stops leaves no intent behind', async () => {
  const { records, row, job } = await running();
  await records.askToStop(row.id, { isCancelling: true });
  await expect(job.fence({ summary: 'about to write' })).rejects.toMatchObject({ state: 'CANCELLED' });
  await job.save();
  expect(await records.running()).toMatchObject([{ summary: null }]);
});

// No signal can be sent just between the store's answer and its reading, so the clock is moved there.
test("a gateway that was frozen while the store's answer was on its way does not trust that answer", async () => {
  const { records, row, job } = await running();
  const [save, now] = [records.save.bind(records), performance.now.bind(performance)];
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(records, 'save').mockImplementationOnce(async (...change) => {
    const answer = await save(...change);
    vi.spyOn(performance, 'now').mockImplementation(() => now() + LEASE_MS);
    await records.takeOver(row, 'other');
    return answer;
  });
  await expect(job.fence()).rejects.toMatchObject({ state: 'INTERRUPTED' });
});

test.each([
  ['ECONNREFUSED', 'INTERRUPTED'],
  ['57P01', 'INTERRUPTED'],
  [undefined, 'INTERRUPTED'],
  ['XX001', 'FAILED'],
])('a store error with the code %s leaves a job %s', (code, state) => {
  const job = new Job({ logger: silentLogger }, { name: 'replay' }, { id: 'r', epoch: 0 }, () => {});
  expect(job.stopFor(new StoreError({ message: 'No.', code })).state).toBe(state);
});
