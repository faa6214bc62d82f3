import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { StatusFeed } from '../../src/reconcile/status/feed.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { freshStoreSettings, silentLogger } from '../support/engines.ts';
import { storedTap } from '../support/logs.ts';

let store: Store;
let here: StatusFeed;
let there: StatusFeed;
beforeAll(async () => {
  store = await openStore(await freshStoreSettings('postgres'), silentLogger);
  const feed = async () => new StatusFeed(store.resources, await store.join({ leaseTimeMs: 60_000 }), silentLogger);
  [here, there] = [await feed(), await feed()];
});
afterAll(() => store?.close());

async function watchedTap() {
  const { tap } = await storedTap(store);
  const stream = here.open({ name: tap.name }, true);
  onTestFinished(() => stream.return());
  async function next() {
    const { resource, isForgotten } = (await stream.next()).value;
    return [resource.status.state, resource.status.detail, isForgotten];
  }
  expect(await next()).toEqual(['READY', null, false]);
  const withStatus = (state, detail) => ({ ...tap, status: { ...tap.status, state, detail } });
  return { tap, next, withStatus };
}

test("a stream shows another gateway's changes, and a forgotten record's last status", async () => {
  const { tap, next, withStatus } = await watchedTap();
  const degraded = withStatus('DEGRADED', 'A node is away.');
  await store.resources.saveStatus(tap, degraded.status);
  there.publish({ resource: degraded, isForgotten: false });
  expect(await next()).toEqual(['DEGRADED', 'A node is away.', false]);

  // The record is left in the store, so that only the notice can say this.
  there.publish({ resource: withStatus('STOPPED', 'Removed.'), isForgotten: true });
  expect(await next()).toEqual(['STOPPED', 'Removed.', true]);
});

test('without any notice it shows them too, and repeats none of its own', async () => {
  const { tap, next, withStatus } = await watchedTap();
  await store.resources.saveStatus(tap, withStatus('DEGRADED', 'Theirs.').status);
  expect(await next()).toEqual(['DEGRADED', 'Theirs.', false]);

  const own = withStatus('DEGRADED', 'Ours.');
  await store.resources.saveStatus(tap, own.status);
  here.publish({ resource: own, isForgotten: false });
  expect(await next()).toEqual(['DEGRADED', 'Ours.', false]);

  // Once this one is seen to change, a poll has also seen the first.
  const witness = await watchedTap();
  await store.resources.saveStatus(witness.tap, own.status);
  expect(await witness.next()).toEqual(['DEGRADED', 'Ours.', false]);
  const following = next();
  await store.resources.forget(tap);
  expect(await following).toEqual(['DEGRADED', 'Ours.', true]);
});
