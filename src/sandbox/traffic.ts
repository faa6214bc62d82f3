import { randomInt } from 'node:crypto';
import rhea, { type AmqpError, type Connection, type EventContext, type Message, type Sender } from 'rhea';
import { messageOf, StartupError } from '../model/failure.ts';
import { within } from '../model/waiting.ts';
import type { BrokerUser } from './artemis.ts';

const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 600;
const ATTACH_LIMIT_MS = 30_000;
const GOODBYE_MS = 1000;

export const FIRST_NUMBER = 100_001;

export interface Traffic {
  stop(): Promise<void>;
}

export interface Flow {
  sender: Sender;
  message(number: number): Message;
}

/** Sends a few messages a second down each flow that `open` gives, over AMQP 1.0. `what` names them in an error. */
export async function startTraffic(
  what: string,
  port: number,
  user: BrokerUser,
  open: (connection: Connection) => Flow[],
): Promise<Traffic> {
  const container = rhea.create_container();
  // It reconnects by itself, as it must after a laptop has slept.
  const connection = container.connect({ host: '127.0.0.1', port, ...user, max_reconnect_delay: 1000 });
  const flows = open(connection);

  const timers = new Map<Flow, NodeJS.Timeout>();
  function sendFrom(flow: Flow, number: number): void {
    const canSend = flow.sender.is_open() && flow.sender.sendable();
    if (canSend) flow.sender.send(flow.message(number));
    const pauseMs = randomInt(SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
    timers.set(flow, setTimeout(sendFrom, pauseMs, flow, canSend ? number + 1 : number));
  }

  async function stop(): Promise<void> {
    for (const timer of timers.values()) clearTimeout(timer);
    const closed = new Promise((resolve) => connection.once('connection_close', resolve));
    connection.set_reconnect(false);
    connection.close();
    await within(GOODBYE_MS, closed);
  }

  // The listeners stay, since rhea prints or throws what nobody listens for.
  const attached = new Promise<string | null>((resolve) => {
    const sendable = flows.map(({ sender }) => new Promise((ready) => sender.once('sendable', ready)));
    void Promise.all(sendable).then(() => resolve(null));
    container.on('disconnected', ({ error }: EventContext) => resolve(messageOf(error ?? 'the broker hung up')));
    container.on('error', (error: AmqpError) => resolve(error.description ?? messageOf(error)));
  });
  const problem = await within(ATTACH_LIMIT_MS, attached);
  if (problem !== null) {
    await stop();
    throw new StartupError(`Cannot send ${what}: ${problem ?? 'the broker did not answer'}.`);
  }
  for (const flow of flows) sendFrom(flow, FIRST_NUMBER);
  return { stop };
}
