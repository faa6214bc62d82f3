import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import rhea, { type Message } from 'rhea';
import type { BrokerUser } from '../src/sandbox/artemis.ts';
import { messagesOf } from './messages.ts';
import { orderOf } from './orders.ts';
import { clock, dueAt, type Schedule } from './schedule.ts';
import { until } from './until.ts';

export interface PacedJob extends Omit<Schedule, 'startAt'> {
  broker: { port: number } & BrokerUser;
  address: string;
  routing: 'anycast' | 'multicast';
  /** How often it sends what is due. */
  tickMs: number;
  /** With this, the bodies are JSON orders of that many customers in turn. */
  customers?: number;
}

/** Sends each message at its time, and resolves once the broker has accepted all. `start` says when the first is due. */
export async function produce(job: PacedJob, start: () => number = clock): Promise<void> {
  const options = { host: '127.0.0.1', ...job.broker, reconnect: false, tcp_no_delay: true };
  const connection = rhea.create_container().connect(options);
  const capabilities = [job.routing === 'multicast' ? 'topic' : 'queue'];
  const sender = connection.open_sender({ target: { address: job.address, capabilities } });
  let accepted = 0;
  sender.on('accepted', () => accepted++);
  await once(sender, 'sendable');

  const schedule = { ...job, startAt: start() };
  let number = job.first;
  for (const message of messagesOf(job)) {
    while (clock() < dueAt(schedule, number)) await sleep(job.tickMs);
    if (!sender.sendable()) await until('the producer has credit', () => sender.sendable(), job.tickMs);
    if (job.customers) message.body = orderOf(number, job.customers).body.toString();
    sender.send(message as Message);
    number++;
  }
  await until('every send is accepted', () => accepted === job.count);
  connection.close();
}
