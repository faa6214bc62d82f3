import { setTimeout as delay } from 'node:timers/promises';
import { connect } from 'amqplib';
import rhea from 'rhea';
import { onTestFinished } from 'vitest';
import { within } from '../../../src/model/waiting.ts';
import type { ProductionRecord, Send } from '../../checker/record.ts';

export const SOURCE = 'orders';
const PAUSE_MS = 100;
/** A send that takes this long has failed, for its application. */
const SEND_LIMIT_MS = 60_000;

/** An application's connection: it produces to the source, and consumes from it. */
interface Application {
  send(body: string): Promise<void>;
  close(): void;
}

export type Dial = (onMessage: (body: string) => void) => Promise<Application>;

/** Tries each node in turn, as a client with a failover list does. */
export function dialArtemis([node, ...others]): Dial {
  const dial = dialArtemisNode(node);
  return others.length === 0 ? dial : (onMessage) => dial(onMessage).catch(() => dialArtemis(others)(onMessage));
}

function dialArtemisNode({ port, users }): Dial {
  return async (onMessage) => {
    const options = { host: '127.0.0.1', port, ...users.app, reconnect: false, tcp_no_delay: true };
    const connection = rhea.create_container().connect(options);
    let reject: (error: Error) => void;
    let failure: Error;
    for (const event of [
      'sender_close',
      'receiver_close',
      'session_close',
      'connection_close',
      'disconnected',
      'error',
    ]) {
      connection.on(event, ({ error, sender, receiver }) => {
        const cause = error ?? (sender ?? receiver)?.error;
        failure ??= new Error(`${event} ${cause?.description ?? cause?.message ?? ''}`);
        reject(failure);
      });
    }
    const terminus = { address: SOURCE, capabilities: ['queue'] };
    connection.open_receiver({ source: terminus }).on('message', ({ message }) => onMessage(message.body));
    const sender = connection.open_sender({ target: terminus });
    sender.on('rejected', ({ delivery }) =>
      reject(new Error(`rejected: ${delivery.remote_state?.error?.description}`)),
    );
    const next = (event: string) =>
      new Promise<void>((resolve, fail) => {
        reject = fail;
        if (failure) fail(failure);
        sender.once(event, resolve);
      });
    await next('sendable');
    return {
      send(body) {
        sender.send({ body, durable: true });
        return next('accepted');
      },
      close: () => connection.close(),
    };
  };
}

export function dialRabbitMq({ amqpUrl, admin }): Dial {
  return async (onMessage) => {
    const address = { hostname: '127.0.0.1', port: Number(new URL(amqpUrl).port), ...admin };
    const connection = (await connect(address, { noDelay: true })).on('error', () => undefined);
    const channel = (await connection.createConfirmChannel()).on('error', () => undefined);
    let isReturned = false;
    channel.on('return', () => {
      isReturned = true;
    });
    await channel.consume(SOURCE, (message) => {
      if (!message) return;
      onMessage(message.content.toString());
      try {
        channel.ack(message);
      } catch {
        // The channel is closing, and the broker will deliver it again.
      }
    });
    return {
      async send(body) {
        channel.publish(SOURCE, 'placed', Buffer.from(body), { persistent: true, mandatory: true });
        await channel.waitForConfirms();
        if (isReturned) throw new Error('returned');
      },
      close: () => void connection.close().catch(() => undefined),
    };
  };
}

async function inTime<Result>(work: Promise<Result>) {
  const outcome = await within(
    SEND_LIMIT_MS,
    work.then((result) => ({ result })),
  );
  if (!outcome) throw new Error(`no answer in ${SEND_LIMIT_MS / 1000} s`);
  return outcome.result;
}

/** Sends 1, 2, 3 and so on, durably and one at a time, while `maySend`. No number is tried twice. */
export function startTraffic(dial: Dial, maySend: () => boolean) {
  const record: ProductionRecord = { sends: [], received: [], outages: [] };
  const onMessage = (body: string) => record.received.push({ number: Number(body), at: Date.now() });
  let application: Application | null = null;
  let isOver = false;
  let sending = Promise.resolve();

  async function sendNext() {
    const send: Send = { number: record.sends.length + 1, from: Date.now(), to: 0, outcome: 'refused' };
    try {
      application ??= await inTime(dial(onMessage));
      send.outcome = 'failed';
      await inTime(application.send(String(send.number)));
      send.outcome = 'confirmed';
    } catch (error) {
      send.error = error.message;
      application?.close();
      application = null;
    }
    record.sends.push({ ...send, to: Date.now() });
  }

  void (async () => {
    for (; !isOver; await delay(PAUSE_MS)) {
      if (maySend()) sending = sendNext();
      await sending;
    }
    application?.close();
  })();
  onTestFinished(() => {
    isOver = true;
  });
  return { ...record, idle: () => sending };
}
