import { Failure, messageOf } from '../model/failure.ts';
import { pause } from '../model/waiting.ts';
import type { Drain, DrainRequest } from './drain.ts';
import type { BrokerWrite } from './queues.ts';

/** How a gateway's connections are known on a broker. */
export const CLIENT_NAME = 'tapline';

/** A broker answers the closing of a connection before the consumer is gone. */
const RETRIES = 20;
const RETRY_MS = 100;

export interface TapBuffer {
  open(): Promise<Drain>;
  /** Whether `open` failed because the buffer has a consumer. */
  isOccupied(error: unknown): boolean;
  /** Ends the connections by which gateways consume from it, and nobody else's. False if there is none. */
  evict(write: BrokerWrite): Promise<boolean>;
}

/** A gateway that is frozen or cut off keeps its place on the buffer until the broker gives it up, which takes long. */
export async function openPastStaleConsumer(request: DrainRequest, buffer: TapBuffer): Promise<Drain> {
  for (let retries = 0; ; retries++) {
    try {
      return await buffer.open();
    } catch (error) {
      if (!request.evict || !buffer.isOccupied(error) || retries === RETRIES) throw error;
      if (retries === 0 && !(await buffer.evict(request.evict).catch((cause) => notEvicted(error, cause)))) throw error;
    }
    await pause(RETRY_MS, request.signal);
    request.signal.throwIfAborted();
  }
}

function notEvicted(occupied: unknown, cause: unknown): never {
  if (!(cause instanceof Failure)) throw cause;
  const message = `${messageOf(occupied)} If that is a silent gateway, it could not be disconnected. ${cause.message}`;
  throw new Failure(cause.code, message, { cause });
}
