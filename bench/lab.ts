import postgres from 'postgres';
import { type ArtemisEndpoints, type ArtemisVersion, startArtemis } from '../src/sandbox/artemis.ts';
import { type PostgresServer, startPostgres } from '../src/sandbox/postgres.ts';
import { createWorkspace, type Workspace } from '../src/sandbox/workspace.ts';

/** Room for one 1 KiB copy, as the broker counts its memory. */
const BUFFER_BYTES_PER_MESSAGE = 4096;
/** A buffer may take half of global-max-size (else LARGE_BUFFER), and that is a little under half of the heap. */
const HEAP_PER_BUFFER = 5;
const LEAST_HEAP_MIB = 1024;

export interface LabOptions {
  messages: number;
  artemis: ArtemisVersion;
  onProgress(line: string): void;
}

/** The servers that one scenario has to itself. */
export interface Lab {
  messages: number;
  /** A tap's `buffer` that holds that many. */
  buffer: { maxMessages: number; maxBytes: number };
  broker: ArtemisEndpoints;
  postgres: PostgresServer;
  postgresVersion: string;
  /** For the contenders' processes and files. */
  workspace: Workspace;
}

export async function withLab(options: LabOptions, work: (lab: Lab) => Promise<void>): Promise<void> {
  const { messages, artemis: version, onProgress } = options;
  const buffer = { maxMessages: messages, maxBytes: messages * BUFFER_BYTES_PER_MESSAGE };
  const heapMiB = Math.max(LEAST_HEAP_MIB, Math.ceil((buffer.maxBytes * HEAP_PER_BUFFER) / 2 ** 20));
  // Unlike JAVA_TOOL_OPTIONS, this wins over the sandbox's own flags.
  process.env._JAVA_OPTIONS = `-Xms${heapMiB}m -Xmx${heapMiB}m`;
  const undo: (() => Promise<void>)[] = [];
  try {
    const broker = await startArtemis({ runtime: 'native', version, onProgress });
    undo.unshift(broker.destroy);
    const database = await startPostgres({ runtime: 'native', onProgress });
    undo.unshift(database.destroy);
    const workspace = await createWorkspace('tapline-bench');
    undo.unshift(workspace.destroy);
    await work({ messages, buffer, broker, postgres: database, postgresVersion: await versionOf(database), workspace });
  } finally {
    for (const destroy of undo) await destroy();
  }
}

async function versionOf({ url }: PostgresServer): Promise<string> {
  const sql = postgres(url, { max: 1 });
  try {
    const [row] = await sql`select split_part(current_setting('server_version'), ' ', 1) as version`;
    return String(row?.version);
  } finally {
    await sql.end();
  }
}
