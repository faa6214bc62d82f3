import type { AmqpError, Source } from 'rhea';
import { Failure } from '../../../model/failure.ts';
import type { AmqpEndpoint } from './endpoint.ts';
import { type RawCopy, settleRange, takeTransfers } from './transfers.ts';

export interface Link {
  grant(credit: number): void;
  /** Accepts this many copies, the oldest first. */
  accept(count: number): void;
  /** Settles a range of deliveries, on a link that does not use `accept`. */
  settle(first: number, last: number, outcome: 'accept' | 'passOver'): void;
  /** Stops or resumes reading from the socket. */
  throttle(isOn: boolean): void;
  /** Resolves with the cause once no more copies will come. */
  ended: Promise<Failure>;
  close(): Promise<void>;
}

function tapRefusal(error: AmqpError | undefined): Failure {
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
  source: Source,
  keepBytes: number,
  onCopy: (copy: RawCopy) => void,
  refusal = tapRefusal,
): Promise<Link> {
  const connection = await endpoint.connect();
  const receiver = connection.rhea.open_receiver({ source, credit_window: 0, autoaccept: false });
  const accept = takeTransfers(receiver, keepBytes, onCopy);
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
    accept,
    settle: (...range) => settleRange(receiver, ...range),
    throttle: connection.throttle,
    ended,
    close: connection.close,
  };
}

/** Rejects only if the user may not consume from the queue. The broker checks that first, so a taken queue passes. */
export async function requireReadable(endpoint: AmqpEndpoint, target: string): Promise<void> {
  try {
    await (await attach(endpoint, { address: target }, 0, () => {})).close();
  } catch (error) {
    if (!(error instanceof Failure) || error.code === 'BROKER_UNAUTHORIZED') throw error;
  }
}
