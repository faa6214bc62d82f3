import { type ArtemisEndpoints, type ArtemisVersion, startArtemis } from '../src/sandbox/artemis.ts';
import { type PostgresServer, startPostgres } from '../src/sandbox/postgres.ts';
import { type RabbitMqEndpoints, startRabbitMq } from '../src/sandbox/rabbitmq.ts';
import { createWorkspace, type Workspace } from '../src/sandbox/workspace.ts';
import { onPostgres } from './disk.ts';

/** Room for one 1 KiB copy, as the broker counts its memory. */
const BUFFER_BYTES_PER_MESSAGE = 4096;
/** A buffer may take half of global-max-size (else LARGE_BUFFER), and that is a little under half of the heap. */
const HEAP_PER_BUFFER = 5;
const LEAST_HEAP_MIB = 1024;

export interface LabOptions {
  messages: number;
  queues: number;
  artemis: ArtemisVersion;
  onProgress(line: string): void;
}

/** The servers that one scenario has to itself. */
export interface Lab<Broker = ArtemisEndpoints> {
  messages: number;
  /** How many a backup holds. */
  queues: number;
  /** A tap's `buffer` that holds that many. */
  buffer: { maxMessages: number; maxBytes: number };
  broker: Broker;
  postgres: PostgresServer;
  postgresVersion: string;
  /** For the contenders' processes and files. */
  workspace: Workspace;
}

type Started<Broker> = Promise<Broker & { destroy(): Promise<void> }>;

export function labArtemis({ messages, artemis: version, onProgress }: LabOptions): Started<ArtemisEndpoints> {
  const bufferBytes = messages * BUFFER_BYTES_PER_MESSAGE;
  const heapMiB = Math.max(LEAST_HEAP_MIB, Math.ceil((bufferBytes * HEAP_PER_BUFFER) / 2 ** 20));
  // Unlike JAVA_TOOL_OPTIONS, this wins over the sandbox's own flags.
  process.env._JAVA_OPTIONS = `-Xms${heapMiB}m -Xmx${heapMiB}m`;
  return startArtemis({ runtime: 'native', version, onProgress });
}

export function labRabbitMq({ onProgress }: LabOptions): Started<RabbitMqEndpoints> {
  return startRabbitMq({ runtime: 'native', onProgress });
}

export async function withLab<Broker>(
  options: LabOptions,
  startBroker: (options: LabOptions) => Started<Broker>,
  work: (lab: Lab<Broker>) => Promise<void>,
): Promise<void> {
  const { messages, queues, onProgress } = options;
  const buffer = { maxMessages: messages, maxBytes: messages * BUFFER_BYTES_PER_MESSAGE };
  const undo: (() => Promise<void>)[] = [];
  try {
    const broker = await startBroker(options);
    undo.unshift(broker.destroy);
    const database = await startPostgres({ runtime: 'native', onProgress });
    undo.unshift(database.destroy);
    const workspace = await createWorkspace('tapline-bench');
    undo.unshift(workspace.destroy);
    const [row] = await onPostgres(database.url, 'show server_version');
    const [postgresVersion = ''] = String(row?.server_version).split(' ');
    await work({ messages, queues, buffer, broker, postgres: database, postgresVersion, workspace });
  } finally {
    for (const destroy of undo) await destroy();
  }
}
