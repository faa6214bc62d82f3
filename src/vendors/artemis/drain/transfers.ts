// The only file that uses rhea's private parts, for which its version is pinned. rhea's decoder rounds 64-bit numbers
// and ends the connection on a message that it cannot read, and it keeps an object with five closures for each delivery.
import { createRequire } from 'node:module';
import rhea, { type Receiver } from 'rhea';

export interface RawCopy {
  /** The delivery's number in its session. */
  id: number;
  /** The encoded message, or its first `keepBytes`. */
  bytes: Buffer;
  totalSize: number;
}

interface Transfer {
  performative: { delivery_id?: number; more?: boolean };
  payload?: Buffer;
}

interface Internals {
  credit: number;
  delivery_count: number;
  session: { incoming: { next_transfer_id: number }; output(frame: unknown): void };
  connection: { on_transfer(frame: Transfer): void; _register(): void };
}

const frames = createRequire(import.meta.url)('rhea/lib/frames.js') as { disposition(fields: object): unknown };
const states = rhea.message as unknown as Record<
  'accepted' | 'modified',
  (fields?: object) => { described(): unknown }
>;
const OUTCOMES = {
  accept: states.accepted().described(),
  /** It counts as no delivery, and this link does not get the message again. */
  passOver: states.modified({ delivery_failed: false, undeliverable_here: true }).described(),
};
const NOTHING = Buffer.alloc(0);

/**
 * Takes the transfers of a connection's only link as bytes, and lets go of whatever lies past `keepBytes` as it arrives.
 * Returns what accepts the oldest unsettled copies, with one disposition.
 */
export function takeTransfers(
  receiver: Receiver,
  keepBytes: number,
  onCopy: (copy: RawCopy) => void,
): (count: number) => void {
  const link = receiver as unknown as Internals;
  const { session, connection } = link;
  let parts: Buffer[] = [];
  let totalSize = 0;
  let nextId: number | undefined;
  let unsettled = 0;

  connection.on_transfer = ({ performative, payload = NOTHING }) => {
    const id = performative.delivery_id ?? nextId;
    nextId ??= id;
    // A range would otherwise accept a delivery that never came.
    if (id === undefined || id !== nextId) throw new Error(`delivery ${id} came in place of ${nextId}`);
    session.incoming.next_transfer_id++;
    const room = keepBytes - totalSize;
    if (room > 0) parts.push(payload.length > room ? Buffer.from(payload.subarray(0, room)) : payload);
    totalSize += payload.length;
    // The session's window counts frames, so it has to be renewed within a long message.
    if (performative.more) return connection._register();
    const copy = { id, bytes: parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts), totalSize };
    [parts, totalSize] = [[], 0];
    nextId++;
    unsettled++;
    link.delivery_count++;
    if (link.credit > 0) link.credit--;
    onCopy(copy);
  };

  return (count) => {
    if (count === 0 || nextId === undefined) return;
    const first = nextId - unsettled;
    unsettled -= count;
    settleRange(receiver, first, first + count - 1, 'accept');
  };
}

export function settleRange(receiver: Receiver, first: number, last: number, outcome: keyof typeof OUTCOMES): void {
  const disposition = frames.disposition({ role: true, first, last, settled: true, state: OUTCOMES[outcome] });
  (receiver as unknown as Internals).session.output(disposition);
}
