import { Failure } from '../../../model/failure.ts';
import { type Call, type Path, refusalOf } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import { type Document, isDefinitions, readDocument } from './document.ts';
import { parseQuickly } from './json.ts';

const EXPORT_TIMEOUT_MS = 120_000;

/** A list of the whole broker, or of one vhost. */
export function scoped(list: string, vhost: string | null): Path {
  return vhost === null ? [list] : [list, vhost];
}

export async function exportDefinitions(node: RabbitNode, vhost: string | null): Promise<Buffer> {
  const timeoutMs = Math.max(EXPORT_TIMEOUT_MS, node.settings.requestTimeoutMs);
  const call: Call = { method: 'GET', path: scoped('definitions', vhost), timeoutMs };
  const reply = await node.management.send(call);
  const isMissing = reply.status === 404 || (reply.status === 400 && /vhost_not_found/.test(reply.bytes.toString()));
  if (vhost !== null && isMissing) {
    throw new Failure('NOT_FOUND', `The broker has no vhost ${JSON.stringify(vhost)}. Check the name, or create it.`, {
      field: 'vhost',
    });
  }
  if (reply.status !== 200) throw refusalOf(call, reply);
  if (!reply.bytes.includes('"rabbit_version"')) throw node.management.notManagement();
  return reply.bytes;
}

export async function readBroker(node: RabbitNode, vhost: string | null): Promise<Document> {
  const root = parseQuickly((await exportDefinitions(node, vhost)).toString());
  if (!isDefinitions(root)) throw node.management.notManagement();
  return readDocument(root, vhost);
}
