import { randomUUID } from 'node:crypto';
import { Failure } from '../../../model/failure.ts';
import type { RestoreRequest } from '../../../port/definitions.ts';
import { type Call, reasonOf } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import { hasLossyArguments } from './checks.ts';
import type { Document } from './document.ts';
import { type Entry, isLink, LISTS } from './entry.ts';
import { scoped } from './export.ts';
import { exactJson, type Fields } from './json.ts';
import { isWrite, type Step } from './merge.ts';
import { hideSecrets } from './secrets.ts';

/** 4.x refuses a larger JSON body, but takes the same bytes as a form's file. */
const MOST_JSON_BYTES = 10_000_000;
const IMPORT_TIMEOUT_MS = 30 * 60_000;

/** 3.10 crashes on an object that lacks one of these, which 4.x fills in. */
const DEFAULTS: Partial<Record<Entry['list'], Fields>> = {
  queues: { durable: true, auto_delete: false, arguments: {} },
  exchanges: { durable: true, auto_delete: false, arguments: {} },
  bindings: { routing_key: '', arguments: {} },
};

function lacksDefaults({ list, fields }: Entry): boolean {
  return Object.keys(DEFAULTS[list] ?? {}).some((field) => !(field in fields));
}

/** Importing these again would double a binding, restart a link, or blank a vhost's description. */
function harmsWhenRepeated(entry: Entry): boolean {
  return hasLossyArguments(entry) || isLink(entry) || (entry.list === 'vhosts' && !('metadata' in entry.fields));
}

/** The file's own bytes if all of it can be imported, and otherwise only what must be written. Null if nothing must. */
export function bodyOf(file: Document, steps: readonly Step[], request: RestoreRequest): Buffer | null {
  const written = steps.filter(isWrite).map(({ entry }) => entry);
  if (written.length === 0) return null;
  const importable = steps.filter(
    (step) => isWrite(step) || (step.action === 'UNCHANGED' && !harmsWhenRepeated(step.entry)),
  );
  const asPlanned = new Set(importable.map(({ entry }) => entry));
  if (
    asPlanned.size <= file.entries.length &&
    file.entries.every((entry) => asPlanned.has(entry) && !lacksDefaults(entry))
  ) {
    const isUtf8 = request.bytes.toString().replace(/^\uFEFF/, '') === request.text;
    return isUtf8 ? request.bytes : Buffer.from(request.text);
  }
  const lists = Object.keys(LISTS)
    .filter((list) => list in file.root || written.some((entry) => entry.list === list))
    .map((list) => [
      list,
      written.filter((entry) => entry.list === list).map((entry) => ({ ...DEFAULTS[entry.list], ...entry.fields })),
    ]);
  return Buffer.from(exactJson({ ...file.root, ...Object.fromEntries(lists) }));
}

function asForm(body: Buffer): Pick<Call, 'body' | 'contentType'> {
  const boundary = randomUUID();
  const head = `--${boundary}\r\nContent-Disposition: form-data; name="file"; filename="definitions.json"\r\nContent-Type: application/json\r\n\r\n`;
  return {
    body: Buffer.concat([Buffer.from(head), body, Buffer.from(`\r\n--${boundary}--\r\n`)]),
    contentType: `multipart/form-data; boundary=${boundary}`,
  };
}

/** Throws REFUSED with a reason that holds none of the file's secrets. */
export async function upload(
  { management }: RabbitNode,
  file: Document,
  body: Buffer,
  vhost: string | null,
  signal: AbortSignal,
): Promise<void> {
  const call: Call = { method: 'POST', path: scoped('definitions', vhost), timeoutMs: IMPORT_TIMEOUT_MS, signal };
  let reply = body.length > MOST_JSON_BYTES ? null : await management.send({ ...call, body });
  // The limit can be set lower.
  if (!reply || (reply.status === 400 && /body size limit/.test(reasonOf(reply)))) {
    reply = await management.send({ ...call, ...asForm(body) });
  }
  if (reply.status < 300) return;
  // A proxy's 502 or 504 says nothing of what the broker is doing.
  const code = reply.status > 501 ? 'BROKER_UNREACHABLE' : 'REFUSED';
  throw new Failure(code, `The broker refused the import: ${hideSecrets(reasonOf(reply), file.entries)}.`);
}
