import { Failure, messageOf } from '../../../model/failure.ts';
import type { RestoreRun } from '../../../port/definitions.ts';
import { type Call, type Path, refusalOf } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import { declaredQueueType } from './compare.ts';
import { accountOf, destinationKey, type Entry, groupBy, type List } from './entry.ts';
import { isIdleNow, listBindings, listQueues } from './usage.ts';

/** Shovels first, since they consume and declare. Queues before bindings, so that one which must stay is still fed. */
const ORDER: List[] = [
  'parameters',
  'queues',
  'bindings',
  'exchanges',
  'policies',
  'topic_permissions',
  'permissions',
  'users',
  'vhosts',
  'global_parameters',
];

function pathOf({ list, section, vhost, name, fields }: Entry): Path {
  const resource = (section === 'operator_policies' ? section : list).replace('_', '-');
  if (vhost === null) return [resource, name];
  if (resource === 'parameters') return [resource, String(fields.component), vhost, name];
  if (list === 'permissions') return [resource, vhost, String(fields.user)];
  if (list === 'topic_permissions') return [resource, vhost, String(fields.user), String(fields.exchange)];
  if (list !== 'bindings') return [resource, vhost, name];
  const to = fields.destination_type === 'queue' ? 'q' : 'e';
  return [resource, vhost, 'e', String(fields.source), to, String(fields.destination), String(fields.properties_key)];
}

/** Deletes each object, and gives the reason for each that it could not, by key. */
export async function prune(
  node: RabbitNode,
  deletions: readonly Entry[],
  { vhost, force }: { vhost: string | null; force: boolean },
  run: RestoreRun,
): Promise<Map<string, string>> {
  const failures = new Map<string, string>();
  /** Vhosts with a queue that could not be deleted. Its policies and its users' permissions stay with it. */
  const keptIn = new Set<string | null>();
  const queues = new Set(deletions.filter(({ list }) => list === 'queues').map(({ key }) => key));
  const listed = deletions.some(({ list }) => list === 'bindings') ? await listBindings(node, vhost) : [];
  // Bindings that differ only in an argument's AMQP type have one key.
  const bindings = groupBy(listed, ({ key }) => key);

  function remove(entry: Entry, query?: Call['query']): Promise<void> {
    const call: Call = {
      method: 'DELETE',
      path: pathOf(entry),
      signal: run.signal,
      timeoutMs: 120_000,
      ...(query && { query }),
    };
    return run.write(node.name, `prune ${entry.section}: ${entry.label}`, async () => {
      const reply = await node.management.send(call);
      if (reply.status >= 300 && reply.status !== 404) throw refusalOf(call, reply);
    });
  }

  async function removeQueue(entry: Entry): Promise<void> {
    if (force) return remove(entry);
    if ((declaredQueueType(entry) ?? 'classic') === 'classic')
      return remove(entry, { 'if-empty': 'true', 'if-unused': 'true' });
    // Other types take neither condition, and their counts in the management API lag.
    if (await isIdleNow(node, entry.vhost ?? '', entry.name)) return remove(entry);
    throw new Failure('REFUSED', 'It has messages or consumers.');
  }

  async function removeOne(entry: Entry): Promise<void> {
    const { list } = entry;
    if (list === 'queues') return removeQueue(entry);
    if (list === 'bindings') {
      if (failures.has(destinationKey(entry))) throw new Failure('REFUSED', 'It was kept, because its queue was.');
      if (queues.has(destinationKey(entry))) return;
      for (const binding of bindings.get(entry.key) ?? []) await remove(binding);
      return;
    }
    if (list === 'exchanges') return remove(entry, { 'if-unused': 'true' });
    if (keptIn.size > 0 && (entry.vhost === null || keptIn.has(entry.vhost))) {
      throw new Failure('REFUSED', 'It was kept, because a queue that may need it was.');
    }
    if (accountOf(entry) !== null && accountOf(entry) === (await node.account()).username) return;
    if (list === 'vhosts' && (await listQueues(node, entry.name)).length > 0) {
      throw new Failure('REFUSED', 'It was kept, because it has a queue that the plan did not list.');
    }
    return remove(entry);
  }

  const ordered = ORDER.flatMap((list) => deletions.filter((entry) => entry.list === list));
  for (const [index, entry] of ordered.entries()) {
    run.signal.throwIfAborted();
    run.progress('pruning', index, ordered.length);
    try {
      await removeOne(entry);
    } catch (error) {
      if (error instanceof Failure && error.code === 'BROKER_UNREACHABLE') throw error;
      failures.set(entry.key, messageOf(error));
      if (entry.list === 'queues') keptIn.add(entry.vhost);
    }
  }
  return failures;
}
