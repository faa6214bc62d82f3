import { Scope } from '../../access/grant.ts';
import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard, HazardCode } from '../../model/hazard.ts';
import { checkName, invalid, type Maybe } from '../../model/input.ts';
import type { Message } from '../../model/message.ts';
import { counted } from '../../model/plural.ts';
import type { Principal } from '../../model/principal.ts';
import { InDoubt } from '../../port/sending.ts';
import type { Plan } from '../../port/steps.ts';
import { quoted } from '../listing/nodes.ts';
import { type QueueParts, writerTo } from '../parts.ts';
import { asReplay } from '../replay/count.ts';
import { composed, type MessageInput, type RecordedInput, recomposed } from './compose.ts';
import { type DestinationInput, destinationFrom, factsOf } from './destination.ts';
import { planOfSending, type Route, routeTo } from './route.ts';

export interface SendInput {
  broker: string;
  node?: Maybe<string>;
  to: DestinationInput;
  message: MessageInput;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

export interface SendManyInput extends Omit<SendInput, 'message'> {
  replay: string;
  messages: readonly RecordedInput[];
}

export interface SentMany {
  /** By the index of each message that the broker did not accept. */
  failures: { index: number; message: string; mayHaveArrived: boolean }[];
  sent: number;
  node: string;
  hazards: Hazard[];
}

export const MAX_SENT = 500;

export interface Sent {
  messageId: string;
  node: string;
  hazards: Hazard[];
}

/** Sends messages, as any producer would. */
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

  async planMany(input: SendManyInput): Promise<Plan> {
    const { route, messages, hazards } = await this.#prepareMany(input);
    return planOfSending(route, { count: messages.length, matched: messages.length, skipped: 0 }, hazards);
  }

  async sendMany(input: SendManyInput, { id: actor }: Principal): Promise<SentMany> {
    const { route, messages, hazards } = await this.#prepareMany(input);
    requireAccepted(hazards, input.acceptHazards ?? []);
    const { node, destination, open } = route;
    let outcomes: (Failure | null)[] = [];
    const step = `replay ${quoted([input.replay])}: send ${counted(messages.length, 'message')} to ${factsOf(destination).description}`;
    await writerTo(
      this.#parts,
      input.broker,
      node,
      actor,
    )(step, async () => {
      const sender = await open();
      outcomes = await sender.send(messages).finally(sender.close);
      const [first] = outcomes;
      if (first && outcomes.every((each) => each && !(each instanceof InDoubt))) throw first;
    });
    const failures = outcomes.flatMap((failure, index) =>
      failure ? { index, message: failure.message, mayHaveArrived: failure instanceof InDoubt } : [],
    );
    return { failures, sent: messages.length - failures.length, node, hazards };
  }

  async #prepareMany(input: SendManyInput): Promise<{ route: Route; messages: Message[]; hazards: Hazard[] }> {
    checkName('replay', input.replay);
    if (input.messages.length === 0 || input.messages.length > MAX_SENT)
      throw invalid('messages', `must have 1 to ${MAX_SENT} messages`);
    // RabbitMQ's returns are told apart by it.
    if (new Set(input.messages.map(({ reference }) => reference)).size < input.messages.length)
      throw invalid('messages', 'must each have a `reference` of their own');
    const route = await routeTo(this.#parts.fleet, this.#scope, input, destinationFrom(input.to));
    const messages = input.messages.map((given, index) => {
      const message = asReplay(recomposed(given, `messages.${index}`), route, input.replay, given.reference);
      this.#check(route, message, `messages.${index}`);
      return message;
    });
    return { route, messages, hazards: [...route.hazards, ...route.bulkHazards] };
  }

  async #route(input: SendInput, message: Message): Promise<Route> {
    const route = await routeTo(this.#parts.fleet, this.#scope, input, destinationFrom(input.to));
    this.#check(route, message, 'message');
    return route;
  }

  #check(route: Route, message: Message, field: string): void {
    const obstacle = route.obstacle(message);
    if (obstacle) throw new Failure('INVALID_INPUT', obstacle, { field });
    // Such a header can lead the message to a queue outside the grant.
    const steering = message.envelope.headers.find(({ name }) => route.steers(name));
    if (steering && !this.#scope.hasEveryName)
      throw this.#scope.refusal(`sending the header ${quoted([steering.name])}`);
  }
}
