import { Scope } from '../../access/grant.ts';
import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard, HazardCode } from '../../model/hazard.ts';
import type { Maybe } from '../../model/input.ts';
import type { Message } from '../../model/message.ts';
import type { Principal } from '../../model/principal.ts';
import { InDoubt } from '../../port/sending.ts';
import type { Plan } from '../../port/steps.ts';
import { quoted } from '../listing/nodes.ts';
import { type QueueParts, writerTo } from '../parts.ts';
import { composed, type MessageInput } from './compose.ts';
import { type DestinationInput, destinationFrom, factsOf } from './destination.ts';
import { planOfSending, type Route, routeTo } from './route.ts';

export interface SendInput {
  broker: string;
  node?: Maybe<string>;
  to: DestinationInput;
  message: MessageInput;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

export interface Sent {
  messageId: string;
  node: string;
  hazards: Hazard[];
}

/** Sends one message, as any producer would. */
export class Sends {
  readonly #parts: QueueParts;
  readonly #scope: Scope;

  constructor(parts: QueueParts, scope = Scope.EVERYTHING) {
    this.#parts = parts;
    this.#scope = scope;
  }

  within(scope: Scope): Sends {
    return new Sends(this.#parts, scope);
  }

  async plan(input: SendInput): Promise<Plan> {
    const route = await this.#route(input, composed(input.message));
    return planOfSending(route, { count: 1, matched: 1, skipped: 0 }, route.hazards);
  }

  async send(input: SendInput, { id: actor }: Principal): Promise<Sent> {
    const message = composed(input.message);
    const { node, destination, hazards, open } = await this.#route(input, message);
    requireAccepted(hazards, input.acceptHazards ?? []);
    const write = writerTo(this.#parts, input.broker, node, actor);
    await write(`send a message to ${factsOf(destination).description}`, async () => {
      const sender = await open();
      const [failure] = await sender.send([message]).finally(sender.close);
      if (!failure) return;
      if (!(failure instanceof InDoubt)) throw failure;
      throw new Failure(failure.code, `${failure.message} It may have reached a queue all the same.`, {
        cause: failure,
      });
    });
    return { messageId: message.envelope.messageId as string, node, hazards };
  }

  async #route(input: SendInput, message: Message): Promise<Route> {
    const route = await routeTo(this.#parts.fleet, this.#scope, input, destinationFrom(input.to));
    const obstacle = route.obstacle(message);
    if (obstacle) throw new Failure('INVALID_INPUT', obstacle, { field: 'message' });
    // Such a header can lead the message to a queue outside the grant.
    const steering = message.envelope.headers.find(({ name }) => route.steers(name));
    if (steering && !this.#scope.hasEveryName)
      throw this.#scope.refusal(`sending the header ${quoted([steering.name])}`);
    return route;
  }
}
