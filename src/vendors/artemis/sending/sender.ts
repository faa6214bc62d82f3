import type { AmqpError, Delivery, EventContext, Sender as Link } from 'rhea';
import { Failure } from '../../../model/failure.ts';
import type { Message } from '../../../model/message.ts';
import { InDoubt, type Sender } from '../../../port/sending.ts';
import type { AmqpEndpoint } from '../drain/endpoint.ts';
import type { RoutingType } from '../inventory/model.ts';
import { encodeMessage } from './encode.ts';
import { transactionOn } from './transaction.ts';

export const DUPLICATE_ID = '_AMQ_DUPL_ID';

function refusal(address: string, error: AmqpError | undefined): Failure {
  const words = error?.description ?? 'it gave no reason';
  const to = `to ${JSON.stringify(address)}`;
  // The broker's own words quote the message.
  if (/duplicate message/i.test(words))
    return new Failure('REFUSED', `The broker dropped a message ${to}: it has seen its ${DUPLICATE_ID} before.`);
  return error?.condition === 'amqp:unauthorized-access'
    ? new Failure('BROKER_UNAUTHORIZED', `Tapline's broker user may not send ${to}. Grant it SEND there.`)
    : new Failure('REFUSED', `The broker refused a message ${to}: ${words}`);
}

export interface ArtemisSender extends Sender {
  sendEncoded(messages: readonly Buffer[]): Promise<(Failure | null)[]>;
}

export async function openSender(
  endpoint: AmqpEndpoint,
  address: string,
  routingType: RoutingType,
): Promise<ArtemisSender> {
  const connection = await endpoint.connect();
  const capabilities = [routingType === 'ANYCAST' ? 'queue' : 'topic'];
  const link = connection.rhea.open_sender({ target: { address, capabilities } });
  const waiting = new Map<Delivery, (outcome: Failure | null) => void>();
  let end: Failure | null = null;
  const detached = new Promise<Failure>((resolve) => {
    link.on('sender_close', () => resolve(refusal(address, link.error as AmqpError | undefined)));
  });
  const ended = Promise.race([detached, connection.ended]).then((failure) => {
    end = failure;
    return failure;
  });
  function hearOutcomes(from: Link): void {
    for (const event of ['accepted', 'rejected', 'released']) {
      from.on(event, ({ delivery }: EventContext) => {
        const outcome = event === 'accepted' ? null : refusal(address, delivery?.remote_state?.error);
        waiting.get(delivery as Delivery)?.(outcome);
        waiting.delete(delivery as Delivery);
      });
    }
  }
  hearOutcomes(link);

  // A refusal is an attach without a target, followed by a detach that says why.
  const attached = new Promise<null>((resolve) => link.on('sender_open', () => link.target?.address && resolve(null)));
  const failure = await endpoint.handshake(Promise.race([attached, ended]));
  if (failure) {
    await connection.close();
    throw failure;
  }

  /** rhea would hold a delivery back until there is credit, and then nobody could say whether it was sent. */
  async function withoutCredit(): Promise<Failure | null> {
    if (end || link.sendable()) return end;
    const granted = new Promise<null>((resolve) => link.once('sendable', () => resolve(null)));
    if ((await endpoint.handshake(Promise.race([granted, ended]))) === null) return null;
    const message = `The broker takes no message to ${JSON.stringify(address)} now: the address or its disk is full.`;
    return end ?? new Failure('REFUSED', message);
  }

  const answerTo = (delivery: Delivery): Promise<Failure | null> =>
    new Promise((settle) => waiting.set(delivery, settle));

  /** One deadline for all, since a timer for each would cost more than its send. */
  async function answered(outcomes: (Failure | Promise<Failure | null>)[]): Promise<(Failure | null)[]> {
    const all = Promise.all(outcomes);
    const failure = await endpoint.handshake(Promise.race([all.then(() => null), ended]));
    if (failure) for (const settle of waiting.values()) settle(new InDoubt(failure));
    waiting.clear();
    return all;
  }

  async function sendEncoded(messages: readonly Buffer[]): Promise<(Failure | null)[]> {
    const outcomes: (Failure | Promise<Failure | null>)[] = [];
    let obstacle: Failure | null = null;
    let credit = 0;
    for (const message of messages) {
      if (credit === 0 && !obstacle) {
        // rhea counts its credit down only as it writes, on the next tick.
        await new Promise(setImmediate);
        obstacle = await withoutCredit();
        credit = (link as unknown as { credit: number }).credit;
      }
      credit--;
      outcomes.push(obstacle ?? answerTo(link.send(message, undefined, 0)));
    }
    return answered(outcomes);
  }

  const send: Sender['send'] = (messages) =>
    sendEncoded(messages.map((each) => encodeMessage(each, address, routingType)));

  /** Once for each sender. Only a single send can have a duplicate id: a replay drops it. */
  async function sendInTransaction(message: Message): Promise<Failure | null> {
    const { coordinator, declare, commit } = transactionOn(link);
    hearOutcomes(coordinator);
    const ask = async (request: Buffer): Promise<Failure | null> =>
      (await answered([answerTo(coordinator.send(request, undefined, 0))]))[0] ?? null;
    return (await ask(declare())) ?? (await send([message]))[0] ?? ask(commit());
  }

  return {
    async send(messages) {
      const [first] = messages;
      const hasId = first?.envelope.headers.some(({ name }) => name === DUPLICATE_ID);
      return first && hasId ? [await sendInTransaction(first)] : send(messages);
    },
    sendEncoded,
    close: connection.close,
  };
}
