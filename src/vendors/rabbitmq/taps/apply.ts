import { randomUUID } from 'node:crypto';
import { Failure } from '../../../model/failure.ts';
import { pause } from '../../../model/waiting.ts';
import type { BrokerObject, Step } from '../../../port/broker.ts';
import type { CaptureOptions } from '../../../port/drain.ts';
import { type Call, type Management, refusalOf, whyNotAddressable } from '../management.ts';
import { describeRoute } from './bindings.ts';
import type { Dialer } from './dialer.ts';
import { type BindingSpec, queueObject } from './objects.ts';
import { BIRTH_ARGUMENT } from './queues.ts';
import type { RecentChanges } from './recent-changes.ts';

const CONSUMER_MS = 5000;
const CONSUMER_POLL_MS = 25;

/** What a tap needs of one node. */
export interface TapParts extends CaptureOptions {
  management: Management;
  /** Of every configured node by its name, this one's included. */
  nodes: ReadonlyMap<string, Management>;
  dialer: Dialer;
  changes: RecentChanges;
}

/** What is not there counts as removed. */
export async function remove(management: Management, target: Omit<Call, 'method'>): Promise<void> {
  const call: Call = { method: 'DELETE', ...target };
  const reply = await management.send(call);
  if (reply.status >= 300 && reply.status !== 404) throw refusalOf(call, reply);
}

async function applyToQueue({ management, changes }: TapParts, { action, object }: Step): Promise<void> {
  const { vhost, durable, auto_delete = false, ...rest } = object.spec;
  const path = ['queues', vhost as string, object.name];
  if (action === 'remove') {
    const [downNode] = object.payload ?? [];
    if (downNode)
      throw new Failure(
        'REFUSED',
        `The queue ${object.name} is on ${downNode}, which is down. It is deleted when that node returns, or goes with it if the cluster forgets the node.`,
      );
    await remove(management, { path, ...(object.sparesConsumers && { query: { 'if-unused': 'true' } }) });
    return changes.forgetBound(object.name);
  }
  const body = JSON.stringify({ durable, auto_delete, arguments: { ...rest, [BIRTH_ARGUMENT]: randomUUID() } });
  await management.call({ method: 'PUT', path, body });
}

async function applyToExchange({ management }: TapParts, { action, object }: Step): Promise<void> {
  const { vhost, ...settings } = object.spec;
  const path = ['exchanges', vhost as string, object.name];
  if (action === 'remove') await remove(management, { path });
  else await management.call({ method: 'PUT', path, body: JSON.stringify(settings) });
}

/** An auto-delete queue goes with the gateway only if that reads it, or the one before it. Asking puts off its expiry. */
function requireConsumer(dialer: Dialer, vhost: string, queues: readonly string[]): Promise<void> {
  return dialer.using(vhost, async ({ channel }) => {
    for (const deadline = Date.now() + CONSUMER_MS; Date.now() < deadline; await pause(CONSUMER_POLL_MS)) {
      const states = await Promise.all(queues.map((queue) => channel.checkQueue(queue)));
      if (states.some(({ consumerCount }) => consumerCount > 0)) return;
    }
    const message =
      'Next to an alternate exchange, the queue is not bound until capture reads it, and capture has not begun.';
    throw new Failure('BROKER_UNREACHABLE', message);
  });
}

async function bind({ management, dialer, changes }: TapParts, object: BrokerObject): Promise<void> {
  const { vhost, exchange, queue, ...route } = object.spec as unknown as BindingSpec;
  const post = (body: string): Promise<unknown> =>
    management.call({ method: 'POST', path: ['bindings', vhost, 'e', exchange, 'q', queue], body });
  if (route.by === 'witness') return void (await post(JSON.stringify({ routing_key: randomUUID() })));
  const check = (): Promise<void> => requireConsumer(dialer, vhost, object.payload ?? []);
  if (object.needsConsumer) await changes.checkIfDue(queue, check);
  // The arguments are JSON already, with every number as the broker spelt it.
  const body =
    route.by === 'key'
      ? JSON.stringify({ routing_key: route.value, arguments: {} })
      : `{"routing_key":"","arguments":${route.value}}`;
  try {
    await changes.noteBound(queue, describeRoute(route), () => post(body));
  } catch (error) {
    // A queue that has just gone with its consumer is no refusal.
    if (object.needsConsumer) await check();
    throw error;
  }
}

async function unbind(parts: TapParts, object: BrokerObject): Promise<void> {
  const { management, dialer } = parts;
  const { vhost, exchange, queue, lostQueue } = object.spec as unknown as BindingSpec;
  if (lostQueue) {
    // No unbind reaches such a binding, but the deletion of a queue of that name does.
    const standIn = queueObject({ vhost, name: queue, settings: lostQueue });
    await applyToQueue(parts, { action: 'create', object: standIn });
    return applyToQueue(parts, { action: 'remove', object: standIn });
  }
  for (const key of object.payload ?? []) {
    // No URL can name the keys `.` and `..`.
    if (whyNotAddressable(key)) await dialer.using(vhost, ({ channel }) => channel.unbindQueue(queue, exchange, key));
    else await remove(management, { path: ['bindings', vhost, 'e', exchange, 'q', queue, key] });
  }
}

/** Nothing is ever updated: an object that differs has another name. */
export function applyTapStep(parts: TapParts, step: Step): Promise<void> {
  if (step.object.kind === 'QUEUE') return applyToQueue(parts, step);
  if (step.object.kind === 'EXCHANGE') return applyToExchange(parts, step);
  return step.action === 'remove' ? unbind(parts, step.object) : bind(parts, step.object);
}
