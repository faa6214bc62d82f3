import type { AuditTrail } from '../../../access/audit.ts';
import { applySteps } from '../../../access/broker-writes.ts';
import { Scope } from '../../../access/grant.ts';
import { requireAccepted } from '../../../model/confirmation.ts';
import { continued, Failure } from '../../../model/failure.ts';
import { type Hazard, type HazardCode, hazard } from '../../../model/hazard.ts';
import { invalid, type Maybe } from '../../../model/input.ts';
import type { Logger } from '../../../model/logger.ts';
import { counted } from '../../../model/plural.ts';
import type { Principal } from '../../../model/principal.ts';
import type { Broker, Step } from '../../../port/broker.ts';
import type { Fleet } from '../../../port/fleet.ts';
import { type Plan, plannedOn } from '../../../port/steps.ts';
import { quoted } from '../../../queues/listing/nodes.ts';
import { onArtemis } from '../places.ts';
import { Inventory, type Row } from './inventory.ts';

type Subscription = Row<'topicSubscriptions'>;

export interface RemovalParts {
  fleet: Fleet;
  audit: AuditTrail;
  logger: Logger;
}

export interface RemovalInput {
  broker: string;
  name: string;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

export interface RemovedSubscription {
  /** As it was read just before. */
  subscription: Subscription;
  hazards: Hazard[];
}

function hazardsOf({ name, address, counters, perNode, isMisread }: Subscription): Hazard[] {
  const it = `Subscription ${quoted([name])}`;
  const lost = `${it} holds ${counted(counters.messageCount, 'message')}. Its subscriber loses all that it holds, and all that is sent to ${quoted([address])} until it subscribes again.`;
  const hazards = [hazard('HARMFUL', 'MESSAGES_LOST', lost)];
  if (counters.consumerCount > 0n) {
    const nodes = perNode.filter(({ item }) => item.counters.consumerCount > 0n).map(({ node }) => node);
    const message = `${it} has ${counted(counters.consumerCount, 'consumer')}, on node ${quoted(nodes)}. Stop its subscriber first.`;
    hazards.push(hazard('BLOCKING', 'HAS_CONSUMER', message));
  }
  if (isMisread) {
    const message = `The broker would read ${quoted([name])} as another queue's name. Unsubscribe from its client.`;
    hazards.push(hazard('BLOCKING', 'UNSAFE_NAME', message));
  }
  if (perNode.some(({ item }) => item.configurationManaged)) {
    const message =
      'The broker marks this queue as managed by its configuration. It comes back, empty, at the next restart or reload unless you take it out of broker.xml.';
    hazards.push(hazard('NOTICE', 'COMES_BACK', message));
  }
  return hazards;
}

/** Takes one of a broker's own durable subscriptions off every node. It is not ours, so nothing is recorded or retried. */
export class SubscriptionRemoval {
  readonly #parts: RemovalParts;
  readonly #broker: Broker;
  readonly #input: RemovalInput;
  readonly #step: Step;
  readonly #scope: Scope;

  constructor(parts: RemovalParts, input: RemovalInput, scope = Scope.EVERYTHING) {
    if (!input.name) throw invalid('name', 'must not be empty');
    this.#parts = parts;
    this.#scope = scope;
    this.#broker = parts.fleet.within(scope).require(input.broker);
    this.#input = input;
    const object = { kind: 'QUEUE', name: input.name, spec: {}, stage: 0, sparesConsumers: true } as const;
    this.#step = { action: 'remove', object };
  }

  async plan(): Promise<Plan> {
    const subscription = await this.#find();
    return { steps: subscription.nodes.map((node) => plannedOn(node, this.#step)), hazards: hazardsOf(subscription) };
  }

  async carryOut({ id: actor }: Principal): Promise<RemovedSubscription> {
    const facet = this.#broker.resources;
    if (!facet) throw new Failure('UNSUPPORTED', 'Tapline cannot change this broker.', { field: 'broker' });
    const subscription = await this.#find();
    const hazards = hazardsOf(subscription);
    requireAccepted(hazards, this.#input.acceptHazards ?? []);

    const broker = this.#broker.name;
    const target = { facet, broker, actor, audit: this.#parts.audit, logger: this.#parts.logger.child({ broker }) };
    const written: string[] = [];
    try {
      for (const node of subscription.nodes) {
        await applySteps({ ...target, node }, [this.#step]);
        written.push(node);
      }
      return { subscription, hazards: [...hazards, ...(await this.#readBack(subscription))] };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const done = written.length > 0 ? `Node ${quoted(written)} had accepted the removal. ` : '';
      throw continued(error, `${done}List the subscriptions to see what is left.`, hazards);
    }
  }

  #inventory(): Inventory {
    return new Inventory(this.#broker, this.#parts.fleet.inspect(this.#broker));
  }

  async #find(): Promise<Subscription> {
    const { broker, name } = this.#input;
    const inventory = this.#inventory();
    const [subscription, queue] = await Promise.all([
      inventory.findAlone('topicSubscriptions', name),
      inventory.findAlone('queues', name),
    ]);
    const addresses = [subscription, queue].flatMap((row) => row?.perNode.map(({ item }) => item.address) ?? []);
    this.#scope.require(onArtemis(broker, ...addresses), `the subscription ${quoted([name])}`);
    const unread = [subscription, queue].find((row) => row?.unreadNodes.length)?.unreadNodes;
    if (unread) {
      const message = `Node ${quoted(unread)} cannot be read, and may have a consumer of ${quoted([name])}. Try again when it answers.`;
      throw new Failure('BROKER_UNREACHABLE', message);
    }
    const plainOn = queue?.nodes.filter((node) => !subscription?.nodes.includes(node)) ?? [];
    if (plainOn.length > 0) {
      const message = `On node ${quoted(plainOn)}, ${quoted([name])} is a queue that is no durable topic subscription. Tapline leaves it alone.`;
      throw new Failure('REFUSED', message, { field: 'name' });
    }
    if (subscription) return subscription;
    const message = `Broker ${quoted([broker])} has no subscription ${quoted([name])}. Give its \`name\` as \`topicSubscriptions\` lists it.`;
    throw new Failure('NOT_FOUND', message, { field: 'name' });
  }

  async #readBack({ name, perNode }: Subscription): Promise<Hazard[]> {
    const found = await this.#inventory().findAlone('topicSubscriptions', name);
    if (!found) return [];
    const removed = perNode.map(({ item }) => item.instance);
    const keptOn = found.perNode.filter(({ item }) => removed.includes(item.instance)).map(({ node }) => node);
    if (keptOn.length > 0) throw new Failure('REFUSED', `Node ${quoted(keptOn)} still has ${quoted([name])}.`);
    if (found.unreadNodes.length > 0) {
      throw new Failure('BROKER_UNREACHABLE', `Node ${quoted(found.unreadNodes)} cannot be read back.`);
    }
    return [
      hazard('NOTICE', 'COMES_BACK', `It was removed, and node ${quoted(found.nodes)} has a new one of its name.`),
    ];
  }
}
