import fc from 'fast-check';
import rhea from 'rhea';
import { expect, test } from 'vitest';
import { MAX_CREDIT } from '../../src/vendors/artemis/drain/credit.ts';
import { Receiver } from '../../src/vendors/artemis/drain/receiver.ts';

const bytes = rhea.message.encode({ body: 'text' });

/** A receiver on a link that delivers as far as its credit goes. */
function attached() {
  const receiver = new Receiver({ tapPrefix: 'tapline.a.b', maxBodyBytes: 1024 });
  const link = {
    credit: 0,
    unaccepted: 0,
    grant: (credit) => (link.credit += credit),
    accept: (count) => (link.unaccepted -= count),
    throttle() {},
  };
  receiver.open(link, [], 0);
  function deliver(most = MAX_CREDIT) {
    for (let left = Math.min(most, link.credit); left > 0; left--, link.credit--, link.unaccepted++) {
      receiver.receive({ bytes, totalSize: bytes.length });
    }
  }
  return { receiver, link, deliver };
}

test('under a backlog, batches are full, and credit comes back with each acknowledgement', () => {
  const { receiver, link, deliver } = attached();
  deliver(1);
  const alone = receiver.take();
  alone.acknowledge();
  expect([alone.isFull, link.credit]).toEqual([false, MAX_CREDIT]);

  deliver();
  const first = receiver.take();
  expect([first.isFull, link.credit]).toEqual([true, 0]);
  first.acknowledge();
  expect(link).toMatchObject({ credit: MAX_CREDIT / 2, unaccepted: MAX_CREDIT / 2 });
  expect(receiver.take().isFull).toBe(true);
});

test('credit never passes its bound, and is all back once the inbox is empty', () => {
  const steps = fc.array(fc.integer({ min: 1, max: MAX_CREDIT }), { minLength: 1 });
  const property = fc.property(steps, (all) => {
    const { receiver, link, deliver } = attached();
    for (const arriving of all) {
      deliver(arriving);
      receiver.take().acknowledge();
      expect(link.credit + link.unaccepted).toBeLessThanOrEqual(MAX_CREDIT);
    }
    while (!receiver.inbox.isEmpty) receiver.take().acknowledge();
    expect(link).toMatchObject({ credit: MAX_CREDIT, unaccepted: 0 });
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});
