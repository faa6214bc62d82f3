import { writeToBroker } from '../../../access/broker-writes.ts';
import { Scope } from '../../../access/grant.ts';
import { requireAccepted } from '../../../model/confirmation.ts';
import { continued, Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { checkText, invalid } from '../../../model/input.ts';
import { aborted, type Part } from '../../../model/part.ts';
import type { Principal } from '../../../model/principal.ts';
import type { Plan, PlanStep } from '../../../port/steps.ts';
import { quoted } from '../../../queues/listing/nodes.ts';
import { isInternal } from '../address-names.ts';
import { isArtemis } from '../broker.ts';
import { Inventory, type Row } from '../inventory/inventory.ts';
import type { RemovalInput as Input, RemovalParts as Parts } from '../inventory/subscription-removal.ts';
import { exec } from '../jolokia/protocol.ts';
import { onArtemis } from '../places.ts';

export interface Paused {
  /** As it was read back. */
  queue: Row<'queues'>;
  hazards: Hazard[];
}

function fullHazards(address: string, policy: unknown): Hazard[] {
  const cause = `A paused queue fills up, and ${quoted([address])} has address-full-policy ${policy}`;
  if (policy === 'DROP') return [hazard('HARMFUL', 'TARGET_MAY_DROP', `${cause}: once full, it drops new messages.`)];
  const message = `${cause}: once full, it holds up or refuses producers.`;
  return policy === 'BLOCK' || policy === 'FAIL' ? [hazard('HARMFUL', 'TARGET_CAN_BLOCK', message)] : [];
}

/** Stops and starts delivery from any queue, whoever made it. The broker keeps that state, so nothing is recorded. */
export class QueuePauses implements Part {
  readonly #parts: Parts;
  readonly #scope: Scope;

  constructor(parts: Parts, scope = Scope.EVERYTHING) {
    this.#parts = parts;
    this.#scope = scope;
  }

  within(scope: Scope): QueuePauses {
    return new QueuePauses(this.#parts, scope);
  }

  readonly run = aborted;

  async plan(input: Input, isPaused: boolean): Promise<Plan & { queue: Row<'queues'> }> {
    const { queue, inventory } = await this.#find(input);
    // A pause that was made by hand may not outlast a restart, so it is written again.
    const due = queue.perNode.filter(({ item }) => isPaused || item.paused);
    const steps = due.map(({ node }): PlanStep => {
      const description = `${isPaused ? 'Pause' : 'Resume'} queue ${queue.name} on node ${node}`;
      return { action: 'update', kind: 'QUEUE', name: queue.name, node, description };
    });
    const hazards = new Map<string, Hazard>();
    for (const { node, item } of due.filter(({ item }) => !item.paused)) {
      const settings = await inventory.addressSettings(item.address, node);
      for (const each of fullHazards(item.address, settings?.addressFullMessagePolicy)) hazards.set(each.message, each);
    }
    return { queue, steps, hazards: [...hazards.values()] };
  }

  async set(input: Input, isPaused: boolean, { id: actor }: Principal): Promise<Paused> {
    const { fleet, audit, logger } = this.#parts;
    const { queue: before, steps, hazards } = await this.plan(input, isPaused);
    requireAccepted(hazards, input.acceptHazards ?? []);
    const broker = fleet.require(input.broker);
    const written: string[] = [];
    try {
      for (const { node, item } of before.perNode) {
        const step = steps.find((each) => each.node === node);
        if (!step || !isArtemis(broker)) continue;
        // Without `true`, the pause ends at the next restart.
        await writeToBroker({ broker: broker.name, node, actor, audit, logger }, step.description, () =>
          broker
            .node(node)
            .writeTo((mbeans) =>
              isPaused ? exec(mbeans.queue(item), 'pause', true) : exec(mbeans.queue(item), 'resume'),
            ),
        );
        written.push(node);
      }
      const { queue } = await this.#find(input);
      const unmoved = queue.perNode.filter(({ item }) => item.paused !== isPaused).map(({ node }) => node);
      if (unmoved.length === 0) return { queue, hazards };
      const state = isPaused ? 'not paused' : 'still paused. Its whole address may be paused';
      throw new Failure('REFUSED', `On node ${quoted(unmoved)}, the queue is ${state}.`);
    } catch (error) {
      if (!(error instanceof Failure) || written.length === 0) throw error;
      throw continued(error, `Node ${quoted(written)} had accepted the call.`, hazards);
    }
  }

  async #find({ broker: brokerName, name }: Input): Promise<{ queue: Row<'queues'>; inventory: Inventory }> {
    checkText('name', name);
    if (!name) throw invalid('name', 'must not be empty');
    const { fleet } = this.#parts;
    const broker = fleet.within(this.#scope).require(brokerName);
    if (!isArtemis(broker)) throw new Failure('UNSUPPORTED', 'Only Artemis can pause a queue.', { field: 'broker' });
    const inventory = new Inventory(broker, fleet.inspect(broker));
    const queue = await inventory.findAlone('queues', name);
    const addresses = queue?.perNode.map(({ item }) => item.address) ?? [];
    this.#scope.require(onArtemis(broker.name, ...addresses), `the queue ${quoted([name])}`);
    if (!queue)
      throw new Failure('NOT_FOUND', `Broker ${quoted([brokerName])} has no queue ${quoted([name])}.`, {
        field: 'name',
      });
    if (queue.internal || addresses.some(isInternal))
      throw new Failure('REFUSED', `The queue ${quoted([name])} is the broker's or Tapline's own.`, { field: 'name' });
    if (queue.unreadNodes.length > 0) {
      const message = `Node ${quoted(queue.unreadNodes)} cannot be read, and may have the queue too. Try again when it answers.`;
      throw new Failure('BROKER_UNREACHABLE', message);
    }
    return { queue, inventory };
  }
}
