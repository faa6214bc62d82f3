import { Failure } from '../../../model/failure.ts';
import type { Message } from '../../../model/message.ts';
import type { RabbitDestination, Sender } from '../../../model/sending.ts';
import { within } from '../../../model/waiting.ts';
import type { RabbitNode } from '../node.ts';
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
  // A return comes just before its confirm, and has no tag. Like messages meet the same bindings, so the key will do.
  const returned: string[] = [];
  channel.on('return', ({ fields }) => returned.push(fields.routingKey));
  const to = `Exchange ${JSON.stringify(exchange)}`;

  async function outcomeOf(key: string, error: unknown): Promise<Failure | null> {
    if (error && /nacked/.test(String(error))) {
      return new Failure('REFUSED', `${to} has a queue that refused the message. Its other queues may have taken it.`);
    }
    if (error) return end ?? line.ended;
    const at = returned.indexOf(key);
    if (at < 0) return null;
    returned.splice(at, 1);
    return new Failure('REFUSED', `${to} routed the message to no queue. Check its routing key.`);
  }

  async function send({ envelope, body }: Message): Promise<Failure | null> {
    const key = routingKey ?? envelope.routingKey ?? '';
    const answered = new Promise<Failure | null>((settle) => {
      channel.publish(exchange, key, body, publishOptions(envelope), (error) => settle(outcomeOf(key, error)));
    }).catch((error: unknown) => end ?? dialer.failureOf(error));
    const outcome = await within(settings.requestTimeoutMs, answered);
    return outcome === undefined ? dialer.failureOf(`no confirm within ${settings.requestTimeoutMs} ms`) : outcome;
  }

  return { send: (messages) => Promise.all(messages.map(send)), close: line.close };
}
