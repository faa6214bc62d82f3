import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { fetchDistribution } from '../../../src/sandbox/artemis/downloads.ts';
import type { ArtemisEndpoints } from '../../../src/sandbox/artemis.ts';
import { compileJava, jdkTool, SHORT_RUN_FLAGS, UNVERIFIED } from '../../../src/sandbox/java.ts';
import type { ClientOptions } from './target.ts';

/** `openwire` needs 2.40.0. `core-api` sends untyped messages, and creates no address or queue. */
export type JavaClient = 'core-jms' | 'core-api' | 'qpid-jms' | 'openwire';

export type JavaValue =
  | { boolean: boolean }
  | { byte: number }
  | { short: number }
  | { int: number }
  | { long: string }
  | { float: number }
  | { double: number }
  | { string: string | null }
  /** In a map or a stream; JMS allows no such property. */
  | { bytes: Buffer };

/** Give at most one of the five bodies. With none, the message is empty. */
export interface JavaMessage {
  /** Reaches Java unchanged, NULs and lone surrogates included. The CORE API writes it as a SimpleString. */
  text?: string | null;
  bytes?: Buffer;
  map?: Record<string, JavaValue>;
  stream?: JavaValue[];
  /** A serialized ArrayList that holds this string, or no object. */
  object?: string | null;

  properties?: Record<string, JavaValue>;
  correlationId?: string;
  type?: string;
  /** A queue's name. */
  replyTo?: string;
  priority?: number;
  /** Milliseconds. */
  ttl?: number;
  /** By default true. */
  persistent?: boolean;
  groupId?: string;
}

/** What one connection sends. */
export interface JavaBatch extends ClientOptions {
  client: JavaClient;
  address: string;
  messages: JavaMessage[];
  transaction?: 'commit' | 'rollback';
  /** CORE compresses its large messages, OpenWire every body. */
  compressLargeMessages?: boolean;
}

/**
 * Sends the batches in order from one JVM, which takes a second or two to start: put all that you can into one call.
 * Gives each batch's JMSMessageIDs (null from the CORE API). Rejects at the first send that fails.
 */
export async function sendJava(broker: ArtemisEndpoints, batches: JavaBatch[]): Promise<(string | null)[][]> {
  const args = [...SHORT_RUN_FLAGS, ...UNVERIFIED, '-cp', await classPath(), 'Producer'];
  const run = promisify(execFile)(jdkTool('java'), args, { timeout: 80_000, maxBuffer: 2 ** 28 });
  const described = batches.map(({ user = broker.users.app, ...batch }) => ({ ...batch, ...user, port: broker.port }));
  run.child.stdin?.on('error', () => {}).end(JSON.stringify(described, buffersAsBase64));
  const { stdout } = await run.catch((error) => {
    throw new Error(`A Java producer failed: ${error.stderr || error.message}`);
  });
  return JSON.parse(stdout.trim().split('\n').at(-1) as string);
}

function buffersAsBase64(this: Record<string, unknown>, key: string, value: unknown) {
  const original = this[key];
  return Buffer.isBuffer(original) ? original.toString('base64') : value;
}

async function classPath() {
  const jars = join((await fetchDistribution()).home, 'lib', '*');
  const directory = join(import.meta.dirname, 'java');
  const sources: Record<string, string> = {};
  for (const file of (await readdir(directory)).sort()) sources[file] = await readFile(join(directory, file), 'utf8');
  return [await compileJava('producers', sources, jars), jars].join(delimiter);
}
