import type { AmqpError, Delivery, EventContext } from 'rhea';
import { Failure } from '../../../model/failure.ts';
import type { RoutingType } from '../../../model/inventory.ts';
import type { Sender } from '../../../model/sending.ts';
import type { AmqpEndpoint } from '../drain/endpoint.ts';
import { encodeMessage } from './encode.ts';

function refusal(address: string, error: AmqpError | undefined): Failure {
  const words = error?.description ?? 'it gave no reason';
  const to = `to ${JSON.stringify(address)}`;
  return error?.condition === 'amqp:unauthorized-access'
    ? new Failure('BROKER_UNAUTHORIZED', `Tapline's broker user may not send ${to}. Grant it SEND there.`)
    : new Failure('REFUSED', `The broker refused a message ${to}: ${words}`);
}

export async function openSender(endpoint: AmqpEndpoint, address: string, routingType: RoutingType): Promise<Sender> {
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
    for (const settle of waiting.values()) settle(failure);
    return failure;
  });
  for (const event of ['accepted', 'rejected', 'released']) {
    link.on(event, ({ delivery }: EventContext) => {
      const outcome = event === 'accepted' ? null : refusal(address, delivery?.remote_state?.error);
      waiting.get(delivery as Delivery)?.(outcome);
      waiting.delete(delivery as Delivery);
    });
  }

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

  return {
    async send(messages) {
      const outcomes: (Failure | Promise<Failure | null>)[] = [];
      let obstacle: Failure | null = null;
      for (const message of messages) {
        if (end || !link.sendable()) obstacle ??= await withoutCredit();
        const delivery = obstacle ? null : link.send(encodeMessage(message, address), undefined, 0);
        outcomes.push(
          obstacle ?? endpoint.handshake(new Promise((settle) => waiting.set(delivery as Delivery, settle))),
        );
      }
      return Promise.all(outcomes);
    },
    close: connection.close,
  };
}
