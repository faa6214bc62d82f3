import { Failure } from '../../../model/failure.ts';
import { counted } from '../../../model/plural.ts';
import type { RestoreRequest, RestoreRun } from '../../../port/definitions.ts';
import { reasonOf } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import { hasLossyArguments } from './checks.ts';
import type { Document } from './document.ts';
import { type Entry, isLink } from './entry.ts';
import { scoped } from './export.ts';
import { isWrite, type Step } from './merge.ts';
import { inParts, lacksDefaults, MOST_PART_BYTES, type Part } from './parts.ts';
import { hideSecrets } from './secrets.ts';

const IMPORT_TIMEOUT_MS = 30 * 60_000;

/** Nothing of the body was imported. */
class TooLarge extends Failure {
  constructor({ body }: Part) {
    super(
      'REFUSED',
      `The broker, or a proxy before it, refused ${body.length} bytes as too large. Raise management.http.max_body_size, or the proxy's limit.`,
    );
  }
}

/** Importing these again would double a binding, restart a link, or blank a vhost's description. */
function harmsWhenRepeated(entry: Entry): boolean {
  return hasLossyArguments(entry) || isLink(entry) || (entry.list === 'vhosts' && !('metadata' in entry.fields));
}

/** The file's own bytes if all of it can be imported at once, and otherwise only what must be written. */
export function partsFor(file: Document, steps: readonly Step[], request: RestoreRequest): Part[] {
  const entries = steps.filter(isWrite).map(({ entry }) => entry);
  if (entries.length === 0) return [];
  const importable = steps.filter(
    (step) => isWrite(step) || (step.action === 'UNCHANGED' && !harmsWhenRepeated(step.entry)),
  );
  const asPlanned = new Set(importable.map(({ entry }) => entry));
  if (
    asPlanned.size <= file.entries.length &&
    file.entries.every((entry) => asPlanned.has(entry) && !lacksDefaults(entry))
  ) {
    const isUtf8 = request.bytes.toString().replace(/^\uFEFF/, '') === request.text;
    const body = isUtf8 ? request.bytes : Buffer.from(request.text);
    if (body.length <= MOST_PART_BYTES) return [{ entries, body }];
  }
  return inParts(file, entries, MOST_PART_BYTES);
}

/** Imports what the steps write. It stops at the first refusal, whose reason holds none of the file's secrets. */
export async function upload(
  node: RabbitNode,
  file: Document,
  steps: readonly Step[],
  request: RestoreRequest,
  run: RestoreRun,
): Promise<void> {
  async function send(part: Part): Promise<void> {
    const call = { method: 'POST', path: scoped('definitions', request.vhost), timeoutMs: IMPORT_TIMEOUT_MS } as const;
    const reply = await node.management.send({ ...call, body: part.body, signal: run.signal });
    if (reply.status < 300) return;
    if (reply.status === 413 || (reply.status === 400 && /body size limit/.test(reasonOf(reply))))
      throw new TooLarge(part);
    // A proxy's 502 or 504 says nothing of what the broker is doing.
    const code = reply.status > 501 ? 'BROKER_UNREACHABLE' : 'REFUSED';
    throw new Failure(code, `The broker refused the import: ${hideSecrets(reasonOf(reply), file.entries)}.`);
  }

  const total = steps.filter(isWrite).length;
  let parts = partsFor(file, steps, request);
  for (let done = 0; parts.length > 0; ) {
    const [part, ...later] = parts as [Part, ...Part[]];
    const share = part.entries.length < total ? `: ${counted(part.entries.length, 'object')} of ${total}` : '';
    run.progress('importing', done, total);
    try {
      await run.write(node.name, `import definitions${share}`, () => send(part));
      done += part.entries.length;
      parts = later;
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      // The limit can be set lower, and nothing tells what it is.
      const left = parts.flatMap(({ entries }) => entries);
      parts = inParts(file, left, part.body.length / 2);
      if ((parts[0] as Part).body.length >= part.body.length) throw error;
    }
  }
}
