import { createHash } from 'node:crypto';
import rhea, { type Message } from 'rhea';

const BODY_BYTES = 1024;
const OFFSETS = 65_521;
/** Bodies are slices of this: incompressible, the same in every process, and cheap to check. */
const NOISE = createHash('shake256', { outputLength: OFFSETS + BODY_BYTES })
  .update('tapline')
  .digest();

/** The messages numbered `first` to `first + count - 1`. */
export interface Backlog {
  first: number;
  count: number;
}

/** Gives backlogs of any size, each numbered on from the last. */
export function backlogs(): (count: number) => Backlog {
  let sent = 0;
  return (count) => {
    sent += count;
    return { first: sent - count, count };
  };
}

export function bodyOf(number: number): Buffer {
  return NOISE.subarray(number % OFFSETS, (number % OFFSETS) + BODY_BYTES);
}

export function headersOf(number: number): Record<string, unknown> {
  return { region: 'EU', channel: 'web', express: number % 5 === 0, number };
}

export function* messagesOf({ first, count }: Backlog): Generator<Partial<Message>> {
  for (let number = first; number < first + count; number++) {
    yield {
      durable: true,
      correlation_id: `order-${number}`,
      application_properties: headersOf(number),
      body: rhea.message.data_section(bodyOf(number)),
    };
  }
}

/** Throws unless this is the message with that number, unchanged. */
export function checkMessage(number: number, correlationId: unknown, body: Buffer): void {
  if (correlationId !== `order-${number}`) throw new Error(`Expected order-${number}, and got ${correlationId}.`);
  if (!body.equals(bodyOf(number))) throw new Error(`The body of order-${number} has changed.`);
}
