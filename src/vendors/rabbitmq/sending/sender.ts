import { Failure } from '../../../model/failure.ts';
import type { Message } from '../../../model/message.ts';
import { REPLAY_HEADERS } from '../../../model/replay.ts';
import { within } from '../../../model/waiting.ts';
import { InDoubt, type Sender } from '../../../port/sending.ts';
import type { RabbitNode } from '../node.ts';
import type { RabbitDestination } from './destination.ts';
import { publishOptions } from './encode.ts';

export async function openSender(
  node: RabbitNode,
  { vhost, exchange, routingKey }: RabbitDestination,
): Promise<Sender> {
  const { dialer, settings } = node;
  const line = await dialer.open(vhost);
  const channel = await line.model.createConfirmChannel().catch(async (error: unknown) => {
    await line.close();
    throw dialer.failureOf(error);
  });
  let end: Failure | null = null;
  channel.on('error', (error: unknown) => {
    end ??= dialer.failureOf(error);
  });
  // A return comes just before its confirm, and has no tag. Of several messages, each has its original's cursor.
  const returned = new Set<unknown>();
  channel.on('return', ({ properties }) => returned.add(properties.headers?.[REPLAY_HEADERS.original]));
  const to = `Exchange ${JSON.stringify(exchange)}`;

  async function outcomeOf(mark: unknown, error: unknown, isAlone: boolean): Promise<Failure | null> {
    if (/nacked/.test(String(error))) {
      return new InDoubt({ code: 'REFUSED', message: `${to} has a queue that refused the message.` });
    }
    if (error) {
      // The broker closes the channel over one message, and never confirms those before it.
      const failure = end ?? (await line.ended);
      return isAlone && failure.code !== 'BROKER_UNREACHABLE' ? failure : new InDoubt(failure);
    }
    if (!returned.delete(mark)) return null;
    return new Failure('REFUSED', `${to} routed the message to no queue. Check its routing key.`);
  }

  async function send({ envelope, body }: Message, isAlone: boolean): Promise<Failure | null> {
    const options = publishOptions(envelope);
    const mark: unknown = options.headers[REPLAY_HEADERS.original];
    const answered = new Promise<Failure | null>((settle) => {
      const key = routingKey ?? envelope.routingKey ?? '';
      channel.publish(exchange, key, body, options, (error) => settle(outcomeOf(mark, error, isAlone)));
    }).catch((error: unknown) => end ?? dialer.failureOf(error));
    const outcome = await within(settings.requestTimeoutMs, answered);
    if (outcome !== undefined) return outcome;
    return new InDoubt(dialer.failureOf(`no confirm within ${settings.requestTimeoutMs} ms`));
  }

  return {
    send: (messages) => Promise.all(messages.map((message) => send(message, messages.length === 1))),
    close: line.close,
  };
}
