import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import rhea from 'rhea';
import { expect, onTestFinished, test } from 'vitest';
import { takeTransfers } from '../../src/vendors/artemis/drain/transfers.ts';

// Against rhea's own sender, which keeps to credit and to the session's window. It fails when rhea's private parts change.
test('transfers come as bytes, cut and in order, for as much credit as was given, and a range is accepted', async () => {
  const container = rhea.create_container();
  const server = container.listen({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const connection = rhea.create_container().connect({
    ...{ host: '127.0.0.1', port: server.address().port, reconnect: false },
    ...{ max_frame_size: 512, session_buffer_size: 16 },
  });
  onTestFinished(() => void [connection.close(), server.close()]);
  const receiver = connection.open_receiver({ source: 'queue', credit_window: 0, autoaccept: false });
  const copies = [];
  const accept = takeTransfers(receiver, 1000, (copy) => copies.push(copy));
  const [{ sender }] = await once(container, 'sender_open');
  const accepted = [];
  sender.on('accepted', ({ delivery }) => accepted.push(delivery.id));
  const sent = [10, 30_000, 700, 1000, 5].map((size) => randomBytes(size));
  for (const bytes of sent) sender.send(bytes, undefined, 0);

  receiver.add_credit(3);
  await expect.poll(() => copies).toHaveLength(3);
  accept(2);
  receiver.add_credit(1);
  await expect.poll(() => [accepted, copies.length]).toEqual([[0, 1], 4]);
  accept(2);
  await expect.poll(() => accepted).toEqual([0, 1, 2, 3]);
  expect(copies).toEqual(
    sent.slice(0, 4).map((bytes, id) => ({ id, bytes: bytes.subarray(0, 1000), totalSize: bytes.length })),
  );
});
