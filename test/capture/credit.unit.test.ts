import fc from 'fast-check';
import rhea from 'rhea';
import { expect, test } from 'vitest';
import { MAX_CREDIT } from '../../src/vendors/artemis/drain/credit.ts';
import { Inbox } from '../../src/vendors/artemis/drain/inbox.ts';

const bytes = rhea.message.encode({ body: 'text' });

/** An inbox on a link that delivers as far as its credit goes. */
function attached() {
  const inbox = new Inbox({ tapPrefix: 'tapline.a.b', maxBodyBytes: 1024 });
  const link = { credit: 0, unaccepted: 0, grant: (credit) => (link.credit += credit), throttle() {} };
  inbox.open(link, [], 0);
  function deliver(most = MAX_CREDIT) {
    for (let left = Math.min(most, link.credit); left > 0; left--, link.credit--, link.unaccepted++) {
      inbox.receive({ bytes, totalSize: bytes.length, accept: () => link.unaccepted-- });
    }
  }
  return { inbox, link, deliver };
}

test('under a backlog, batches are full, and credit waits until the next one is being stored', () => {
  const { inbox, link, deliver } = attached();
  deliver(1);
  const alone = inbox.take();
  alone.acknowledge();
  expect([alone.isFull, link.credit]).toEqual([false, MAX_CREDIT]);

  deliver();
  inbox.take().acknowledge();
  expect(link).toMatchObject({ credit: 0, unaccepted: MAX_CREDIT / 2 });
  const next = inbox.take();
  next.onStoring();
  expect([next.isFull, link.credit]).toEqual([true, MAX_CREDIT / 2]);
});

test('credit never passes its bound, and is all back once the inbox is empty', () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: MAX_CREDIT }), fc.boolean()), { minLength: 1 });
  const property = fc.property(steps, (all) => {
    const { inbox, link, deliver } = attached();
    for (const [arriving, isCopied] of all) {
      deliver(arriving);
      const batch = inbox.take();
      if (isCopied) batch.onStoring();
      batch.acknowledge();
      expect(link.credit + link.unaccepted).toBeLessThanOrEqual(MAX_CREDIT);
    }
    while (!inbox.isEmpty) inbox.take().acknowledge();
    expect(link).toMatchObject({ credit: MAX_CREDIT, unaccepted: 0 });
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});
