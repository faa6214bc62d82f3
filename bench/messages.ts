import { createHash } from 'node:crypto';
import rhea, { type Message } from 'rhea';

/** From the environment, so that the programs which the benchmark starts agree with it. */
const BODY_BYTES = Number(process.env.BENCH_BODY_BYTES ?? 1024);
const OFFSETS = 8_388_593;
/** Bodies are slices of this that follow one another: incompressible, also together, and cheap to check. */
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
  const start = (number * BODY_BYTES) % OFFSETS;
  return NOISE.subarray(start, start + BODY_BYTES);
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
