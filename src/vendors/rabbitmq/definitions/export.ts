import { Failure } from '../../../model/failure.ts';
import { type Call, type Path, refusalOf } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import { type Document, isDefinitions, readDocument } from './document.ts';
import { exactJson, parseQuickly } from './json.ts';

const EXPORT_TIMEOUT_MS = 120_000;
const VHOST_LISTS = ['parameters', 'policies', 'queues', 'exchanges', 'bindings'];

/** A list of the whole broker, or of one vhost. */
export function scoped(list: string, vhost: string | null): Path {
  return vhost === null ? [list] : [list, vhost];
}

/** A vhost's export as the broker would have written it, cut losslessly out of the whole broker's. */
function cutOut({ root, entries }: Document, vhost: string): Buffer {
  const lists = VHOST_LISTS.map((list) => {
    const held = entries.filter((entry) => entry.list === list && entry.vhost === vhost);
    return [list, held.map(({ fields: { vhost: _, ...fields } }) => fields)];
  });
  const head = {
    rabbit_version: root.rabbit_version,
    rabbitmq_definition_format: 'single_virtual_host',
    original_vhost_name: vhost,
    explanation: "Cut by Tapline from the whole broker's export, because the broker cannot export this vhost alone.",
    metadata: entries.find(({ list, name }) => list === 'vhosts' && name === vhost)?.fields.metadata ?? {},
  };
  return Buffer.from(exactJson({ ...head, ...Object.fromEntries(lists) }));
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
  // 4.2 crashes on a vhost whose name is not ASCII.
  if (reply.status === 500 && vhost !== null && /\P{ASCII}/u.test(vhost))
    return cutOut(await readBroker(node, null), vhost);
  if (reply.status !== 200) throw refusalOf(call, reply);
  if (!reply.bytes.includes('"rabbit_version"')) throw node.management.notManagement();
  return reply.bytes;
}

export async function readBroker(node: RabbitNode, vhost: string | null): Promise<Document> {
  const root = parseQuickly((await exportDefinitions(node, vhost)).toString());
  if (!isDefinitions(root)) throw node.management.notManagement();
  return readDocument(root, vhost);
}
