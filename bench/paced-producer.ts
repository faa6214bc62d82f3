// A program: sends each message at its time, in a process that no subscriber can hold up.
import rhea, { type Message } from 'rhea';
import type { BrokerUser } from '../src/sandbox/artemis.ts';
import { messagesOf } from './messages.ts';
import { clock, dueAt, type Schedule } from './schedule.ts';

export interface PacedJob extends Omit<Schedule, 'startAt'> {
  broker: { port: number } & BrokerUser;
  address: string;
  routing: 'anycast' | 'multicast';
}

/** Time for the runner to hear when the schedule starts. */
const LEAD_MS = 200;

const job = JSON.parse(process.env.PACED_JOB ?? '') as PacedJob;
const connection = rhea.connect({ host: '127.0.0.1', ...job.broker, reconnect: false, ...{ tcp_no_delay: true } });
const capabilities = [job.routing === 'multicast' ? 'topic' : 'queue'];
const sender = connection.open_sender({ target: { address: job.address, capabilities } });

let accepted = 0;
sender.on('accepted', () => ++accepted === job.count && connection.close());
sender.once('sendable', () => {
  const schedule = { ...job, startAt: clock() + LEAD_MS };
  console.log(`starts at ${schedule.startAt};`);
  const messages = messagesOf(job);
  let number = job.first;
  const timer = setInterval(() => {
    for (; dueAt(schedule, number) <= clock() && sender.sendable(); number++) {
      const { done, value } = messages.next();
      if (done) return clearInterval(timer);
      sender.send(value as Message);
    }
  }, 1);
});
