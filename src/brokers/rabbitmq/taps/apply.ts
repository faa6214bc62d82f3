import { randomUUID } from 'node:crypto';
import { Failure } from '../../../model/failure.ts';
import { describeRoute } from '../../../model/tap-bindings.ts';
import type { BrokerObject, Step } from '../../port.ts';
import { type Call, type Management, refusalOf, whyNotAddressable } from '../management.ts';
import type { Dialer } from './dialer.ts';
import type { Notes } from './notes.ts';
import { BIRTH_ARGUMENT } from './queues.ts';
import type { BindingSpec } from './survey.ts';

export interface ApplyParts {
  management: Management;
  dialer: Dialer;
  notes: Notes;
}

async function remove(management: Management, target: Omit<Call, 'method'>): Promise<void> {
  const call: Call = { method: 'DELETE', ...target };
  const reply = await management.send(call);
  if (reply.status >= 300 && reply.status !== 404) throw refusalOf(call, reply);
}

async function applyToQueue({ management, notes }: ApplyParts, { action, object }: Step): Promise<void> {
  const { vhost, durable, ...rest } = object.spec;
  const path = ['queues', vhost as string, object.name];
  if (action === 'remove') {
    const [downNode] = object.payload ?? [];
    if (downNode)
      throw new Failure(
        'REFUSED',
        `The queue ${object.name} is on ${downNode}, which is down. It is deleted when that node returns, or goes with it if the cluster forgets the node.`,
      );
    await remove(management, { path, ...(object.sparesConsumers && { query: { 'if-unused': 'true' } }) });
    return notes.forgetBound(object.name);
  }
  const body = JSON.stringify({ durable, auto_delete: false, arguments: { ...rest, [BIRTH_ARGUMENT]: randomUUID() } });
  await management.call({ method: 'PUT', path, body });
}

async function bind({ management, notes }: ApplyParts, object: BrokerObject): Promise<void> {
  const { vhost, exchange, queue, ...route } = object.spec as unknown as BindingSpec;
  // The arguments are JSON already, with every number as the broker spelt it.
  const body =
    route.by === 'key'
      ? JSON.stringify({ routing_key: route.value, arguments: {} })
      : `{"routing_key":"","arguments":${route.value}}`;
  await notes.noteBound(queue, describeRoute(route), () =>
    management.call({ method: 'POST', path: ['bindings', vhost, 'e', exchange, 'q', queue], body }),
  );
}

async function unbind({ management, dialer }: ApplyParts, object: BrokerObject): Promise<void> {
  const { vhost, exchange, queue } = object.spec as unknown as BindingSpec;
  for (const key of object.payload ?? []) {
    // No URL can name the keys `.` and `..`.
    if (whyNotAddressable(key)) await dialer.once(vhost, (channel) => channel.unbindQueue(queue, exchange, key));
    else await remove(management, { path: ['bindings', vhost, 'e', exchange, 'q', queue, key] });
  }
}

/** Nothing is ever updated: an object that differs has another name. */
export function applyTapStep(parts: ApplyParts, step: Step): Promise<void> {
  if (step.object.kind === 'QUEUE') return applyToQueue(parts, step);
  return step.action === 'remove' ? unbind(parts, step.object) : bind(parts, step.object);
}
