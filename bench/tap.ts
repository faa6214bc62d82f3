import type { BenchGateway } from './gateway.ts';
import type { Lab } from './lab.ts';
import { type Backlog, checkMessage } from './messages.ts';
import { until } from './until.ts';

/** Out of reach, so that nothing is trimmed before it is checked. */
const RETENTION = { maxMessages: 1_000_000_000, maxBytes: 2 ** 40 };

const INSTALL = `mutation ($input: InstallTapInput!) {
  installTap(input: $input) {
    ... on InstallTapSuccess { tap { brokerObjects { kind name } } }
    ... on Failure { message }
  }
}`;
const STORAGE = 'query ($tap: String!) { tap(name: $tap) { storage { captured cursor } } }';
const STREAM = `subscription ($tap: String!, $after: String!) {
  capturedMessages(tap: $tap, after: $after) { cursor messages { correlationId body { base64 } } }
}`;

interface Storage {
  captured: string;
  cursor: string;
}

interface Batch {
  cursor: string;
  messages: { correlationId: string; body: { base64: string } }[];
}

export interface BenchTap {
  /** The names of its buffer on the broker. RabbitMQ has no address, so there both name the queue. */
  address: string;
  queue: string;
  /** Reads back all that was stored since the last call, and rejects unless it is exactly this backlog. */
  checkStored(backlog: Backlog): Promise<void>;
}

/** Installs a tap, named after its source, through a running gateway. */
export async function installTap(
  lab: Pick<Lab, 'buffer'>,
  gateway: BenchGateway,
  source: string,
  overrides: object = {},
): Promise<BenchTap> {
  const input = {
    broker: 'main',
    name: source,
    source: { artemis: { address: source } },
    buffer: lab.buffer,
    retention: RETENTION,
    ...overrides,
  };
  const { installTap: result } = await gateway.data<{
    installTap: { tap?: { brokerObjects: { kind: string; name: string }[] }; message?: string };
  }>(INSTALL, { input });
  const nameOf = (kind: string): string => {
    const name = result.tap?.brokerObjects.find((object) => object.kind === kind)?.name;
    if (!name) throw new Error(`The tap was not installed: ${result.message ?? `it has no ${kind}`}`);
    return name;
  };
  const queue = nameOf('QUEUE');
  const address = 'rabbitmq' in input.source ? queue : nameOf('ADDRESS');

  const storage = async (): Promise<Storage> =>
    (await gateway.data<{ tap: { storage: Storage } }>(STORAGE, { tap: source })).tap.storage;
  let checked = await storage();

  async function checkStored({ first, count }: Backlog): Promise<void> {
    const storedBy = ({ captured }: Storage): number => Number(captured) - Number(checked.captured);
    await until(`${count} messages are stored`, async () => storedBy(await storage()) >= count);
    const head = await storage();
    const stored = storedBy(head);
    if (stored !== count) throw new Error(`The gateway stored ${stored} messages of ${count}.`);
    let read = 0;
    const batches = gateway.subscribe<{ capturedMessages: Batch }>(STREAM, { tap: source, after: checked.cursor });
    for await (const { capturedMessages: batch } of batches) {
      for (const { correlationId, body } of batch.messages) {
        checkMessage(first + read++, correlationId, Buffer.from(body.base64, 'base64'));
      }
      if (read >= count || batch.cursor === head.cursor) break;
    }
    if (read !== count) throw new Error(`The stream gave ${read} messages of ${count}.`);
    checked = head;
  }

  return { address, queue, checkStored };
}
