import rhea, { type AmqpError, type Connection, type Delivery, type EventContext } from 'rhea';
import { Failure } from '../../../model/failure.ts';
import type { AmqpEndpoint } from './endpoint.ts';

export interface RawCopy {
  /** The encoded message, or its first `keepBytes`. */
  bytes: Buffer;
  totalSize: number;
  /** The only outcome ever given: rhea mixes up different outcomes that fall in one range. */
  accept(): void;
}

export interface Link {
  grant(credit: number): void;
  /** Stops or resumes reading from the socket. */
  throttle(isOn: boolean): void;
  /** Resolves with the cause once no more copies will come. */
  ended: Promise<Failure>;
  close(): Promise<void>;
}

/** `Delivery.accept` would build this anew for each copy. */
const ACCEPTED = (rhea.message as unknown as { accepted(): { described(): unknown } }).accepted().described();

interface TransferFrame {
  performative: { message_format?: number; more?: boolean };
  payload?: Buffer | undefined;
}

interface RheaInternals {
  on_transfer(frame: TransferFrame): void;
  _register(): void;
}

/**
 * rhea's decoder rounds 64-bit numbers and ends the connection on a message that it cannot read, and no public option
 * turns it off. This hook, for which rhea's version is pinned, marks each delivery as a foreign format so that its
 * bytes come through untouched, and lets go of whatever lies past `keepBytes` as it arrives.
 */
function passRawBytes(connection: Connection, keepBytes: number): () => number {
  const internals = connection as unknown as RheaInternals;
  const onTransfer = internals.on_transfer;
  let size = 0;
  internals.on_transfer = (frame) => {
    const room = Math.max(0, keepBytes - size);
    const payload = frame.payload ?? Buffer.alloc(0);
    size += payload.length;
    frame.payload = payload.length > room ? Buffer.from(payload.subarray(0, room)) : payload;
    frame.performative.message_format = 1;
    onTransfer.call(connection, frame);
    // The session window counts frames, so it has to be renewed within a long message.
    if (frame.performative.more) internals._register();
    else size = 0;
  };
  return () => size;
}

function refusal(error: AmqpError | undefined): Failure {
  const words = error?.description ?? 'it gave no reason';
  if (error?.condition === 'amqp:unauthorized-access') {
    return new Failure(
      'BROKER_UNAUTHORIZED',
      `Tapline's broker user may not read the tap's queue. Give that user the role named in \`tapRole\`. The broker said: ${words}`,
    );
  }
  return new Failure('BROKER_UNREACHABLE', `The broker closed the link to the tap's queue: ${words}`);
}

/** Attaches to a queue with no credit. */
export async function attach(
  endpoint: AmqpEndpoint,
  target: string,
  keepBytes: number,
  onCopy: (copy: RawCopy) => void,
): Promise<Link> {
  const connection = await endpoint.connect();
  const deliverySize = passRawBytes(connection.rhea, keepBytes);
  const receiver = connection.rhea.open_receiver({ source: { address: target }, credit_window: 0, autoaccept: false });
  receiver.on('message', (context: EventContext) => {
    const delivery = context.delivery as Delivery;
    onCopy({
      bytes: context.message as unknown as Buffer,
      totalSize: deliverySize(),
      accept: () => delivery.update(true, ACCEPTED),
    });
  });
  const detached = new Promise<Failure>((resolve) => {
    receiver.on('receiver_close', () => resolve(refusal(receiver.error as AmqpError | undefined)));
  });
  const ended = Promise.race([detached, connection.ended]);
  // A refusal is an attach without a source, followed by a detach that says why.
  const attached = new Promise<null>((resolve) => {
    receiver.on('receiver_open', () => receiver.source?.address && resolve(null));
  });
  const failure = await endpoint.handshake(Promise.race([attached, ended]));
  if (failure) {
    await connection.close();
    throw failure;
  }
  return {
    grant: (credit) => receiver.add_credit(credit),
    throttle: connection.throttle,
    ended,
    close: connection.close,
  };
}

/** Rejects only if the user may not consume from the queue. The broker checks that first, so a taken queue passes. */
export async function requireReadable(endpoint: AmqpEndpoint, target: string): Promise<void> {
  try {
    await (await attach(endpoint, target, 0, () => {})).close();
  } catch (error) {
    if (!(error instanceof Failure) || error.code === 'BROKER_UNAUTHORIZED') throw error;
  }
}
