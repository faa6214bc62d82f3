import { randomId } from '../../src/model/random-id.ts';
import { DEFAULT_RETENTION } from '../../src/model/tap.ts';
import type { Store } from '../../src/store/store.ts';

export const GAP = { reason: 'OVERFLOW', missed: 3, accuracy: 'EXACT', from: 1, to: 2, detail: 'Full.' };

export const textMessage = (text: string, envelope = {}) => ({
  envelope: { headers: [], brokerHeaders: [], bodyKind: 'TEXT', bodySize: Buffer.byteLength(text), ...envelope },
  body: Buffer.from(text),
});

/** A tap that exists only in the store, with the right to append to its log. */
export async function storedTap(store: Store, retention = {}) {
  const id = randomId(10);
  const tap = {
    ...{ id, broker: 'main', kind: 'TAP', name: id, generation: 1, intent: 'present', acceptedHazards: [] },
    ...{ createdAt: new Date(), installedAt: new Date(), installedBy: 'local', reason: null, adoptedAt: null },
    spec: { retention: { ...DEFAULT_RETENTION, ...retention } },
    status: { state: 'READY', detail: null, hazards: [], nodes: [] },
  };
  await store.resources.create(tap);
  const claim = await store.writer.claim(id);
  const append = (messages, gaps = [], progress = undefined) =>
    store.writer.append(claim, { node: 'nöde', gaps, messages, progress });
  return { tap, claim, append, state: () => store.reader.state(id) };
}
