import rhea, { type Connection, type EventContext, type Message } from 'rhea';
import type { ArtemisEndpoints } from '../../../src/sandbox/artemis.ts';
import type { ClientOptions } from './target.ts';

export interface AmqpConsumer {
  /** Grows as messages arrive. Each is accepted at once. */
  messages: Message[];
  close(): Promise<void>;
}

/**
 * Sends in order, as fast as credit allows. A Buffer is an encoded message and goes as it is.
 * Resolves when the broker has accepted every one, and rejects otherwise.
 */
export async function sendAmqp(
  broker: ArtemisEndpoints,
  address: string,
  messages: Iterable<Partial<Message> | Buffer>,
  options: ClientOptions = {},
): Promise<void> {
  const { connection, failed, close } = connect(broker, options);
  const sender = connection.open_sender({ target: terminus(address, options) });
  const source = messages[Symbol.iterator]();
  const allAccepted = new Promise<void>((resolve, reject) => {
    let next = source.next();
    let unsettled = 0;
    const pump = () => {
      try {
        for (; !next.done && sender.sendable(); next = source.next()) {
          if (Buffer.isBuffer(next.value)) sender.send(next.value, undefined, 0);
          else sender.send(next.value as Message);
          unsettled++;
        }
        if (next.done && unsettled === 0) resolve();
      } catch (error) {
        reject(error);
      }
    };
    sender.on('sendable', pump);
    sender.on('accepted', () => {
      if (--unsettled === 0) pump();
    });
    for (const outcome of ['rejected', 'released', 'modified']) {
      sender.on(outcome, ({ delivery }: EventContext) => {
        reject(new Error(`A message was ${outcome}: ${describe(delivery?.remote_state?.error)}`));
      });
    }
  });
  try {
    await Promise.race([allAccepted, failed]);
  } finally {
    await close();
  }
}

/** Resolves once the broker has attached the consumer. On a multicast address it gets a subscription of its own. */
export async function consumeAmqp(
  broker: ArtemisEndpoints,
  address: string,
  options: ClientOptions = {},
): Promise<AmqpConsumer> {
  const { connection, failed, close } = connect(broker, options);
  const receiver = connection.open_receiver({ source: terminus(address, options), credit_window: 2000 });
  const messages: Message[] = [];
  receiver.on('message', ({ message }: EventContext) => messages.push(message as Message));
  // A refusal also attaches, but with no source, and then detaches with the reason.
  const attached = new Promise<void>((resolve) =>
    receiver.on('receiver_open', () => receiver.source?.address && resolve()),
  );
  try {
    await Promise.race([attached, failed]);
  } catch (error) {
    await close();
    throw error;
  }
  return { messages, close };
}

function terminus(address: string, { routing }: ClientOptions) {
  return { address, capabilities: [routing === 'multicast' ? 'topic' : 'queue'] };
}

function connect(broker: ArtemisEndpoints, { user = broker.users.app }: ClientOptions) {
  const connection: Connection = rhea.create_container().connect({
    host: '127.0.0.1',
    port: broker.port,
    ...user,
    reconnect: false,
    ...{ tcp_no_delay: true },
    ...(broker.caPem ? { transport: 'tls', ca: broker.caPem, servername: 'localhost' } : { transport: 'tcp' }),
  });
  const ended = new Promise<void>((resolve) => {
    for (const event of ['connection_close', 'disconnected']) connection.on(event, () => resolve());
  });
  const failed = new Promise<never>((_, reject) => {
    for (const event of [
      'sender_close',
      'receiver_close',
      'session_close',
      'connection_error',
      'connection_close',
      'disconnected',
    ]) {
      connection.on(event, ({ error, sender, receiver, session }: EventContext) => {
        const cause = error ?? (sender ?? receiver)?.error ?? session?.error ?? connection.error;
        reject(new Error(`AMQP ${event}: ${describe(cause)}`));
      });
    }
    for (const event of ['error', 'protocol_error']) connection.on(event, reject);
  });
  // Nobody waits on this once the work is done, and closing rejects it too.
  failed.catch(() => {});
  async function close() {
    if (!connection.is_remote_open()) return;
    // rhea writes acceptances on the next tick, and would drop them if the connection closed first.
    await new Promise(setImmediate);
    connection.close();
    await ended;
  }
  return { connection, failed, close };
}

function describe(error: unknown): string {
  const { condition, description, message } = (error ?? {}) as Record<string, string | undefined>;
  return [condition, description ?? message].filter(Boolean).join(' ') || 'no reason given';
}
