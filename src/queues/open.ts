import type { Scope } from '../access/grant.ts';
import { Failure } from '../model/failure.ts';
import type { HazardCode } from '../model/hazard.ts';
import { checkText, invalid, type Maybe } from '../model/input.ts';
import { RESERVED_PREFIX } from '../model/tap.ts';
import type { Fleet } from '../port/fleet.ts';
import { MAX_NAME_LENGTH } from '../port/inventory.ts';
import type { QueueHandle } from '../port/queues.ts';
import { nodesToAsk, quoted } from './listing/nodes.ts';

export interface QueueInput {
  broker: string;
  queue: string;
  vhost?: Maybe<string>;
  node?: Maybe<string>;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

export interface OpenQueue {
  broker: string;
  node: string;
  queue: string;
  handle: QueueHandle;
  browsesFreely: boolean;
}

/** Where queues are in vhosts, all nodes show the same ones, so any that answers will do. */
export function sameQueueAs({
  broker,
  node,
  vhost,
  queue,
}: Record<'broker' | 'node' | 'queue', string> & { vhost: string | null }): QueueInput {
  return { broker, vhost, queue, node: vhost === null ? node : null };
}

function checkQueueName(field: string, name: string): void {
  checkText(field, name);
  if (!name || name.length > MAX_NAME_LENGTH) throw invalid(field, `must have 1 to ${MAX_NAME_LENGTH} characters`);
  // A tap's buffer holds its copies unmasked, and taking any would be a loss.
  if (name.startsWith(RESERVED_PREFIX)) throw invalid(field, "is Tapline's own. Read the tap's messages instead");
}

export async function openQueue(fleet: Fleet, scope: Scope, input: QueueInput, field = 'queue'): Promise<OpenQueue> {
  const name = input.queue;
  const broker = fleet.within(scope).require(input.broker);
  const facet = broker.queues;
  if (!facet) throw new Failure('UNSUPPORTED', "Tapline cannot reach this broker's queues.", { field: 'broker' });
  checkQueueName(field, name);
  const vhost = facet.vhostOf(input.vhost ?? null);
  const what = `any queue named ${quoted([name])}`;
  scope.require({ broker: broker.name, vhost, names: vhost === null ? [] : [name] }, what);

  const { nodes, isAll } = await nodesToAsk(fleet, broker, input.node);
  const opened = await Promise.all(nodes.map(async (node) => ({ node, handle: await facet.open(node, vhost, name) })));
  const found = opened.flatMap(({ node, handle }) => (handle ? { node, handle } : []));
  for (const { handle } of found) scope.require({ broker: broker.name, vhost, names: [handle.placeName] }, what);
  const [first, second] = found;
  // A queue outside the grant and one that does not exist get the same answer.
  if (!first && !scope.hasEveryName && vhost === null) throw scope.refusal(what);
  if (second || !isAll) {
    const others = isAll ? '' : ' A node that cannot be read may have one too.';
    const where = first ? `is on node ${quoted(found.map(({ node }) => node))}` : 'is on no node that answers';
    const message = `Queue ${quoted([name])} ${where}, and each node has its own messages.${others} Pass \`node\`.`;
    throw new Failure(isAll ? 'INVALID_INPUT' : 'BROKER_UNREACHABLE', message, { field: 'node' });
  }
  if (first) return { ...first, broker: broker.name, queue: name, browsesFreely: facet.browsesFreely };
  throw new Failure('NOT_FOUND', `Node ${quoted(nodes)} has no queue ${quoted([name])}.`, { field });
}
