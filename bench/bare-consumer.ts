// The baseline, as a program: stock rhea accepts a backlog, checks it and discards it.
import rhea, { type EventContext } from 'rhea';
import type { BrokerUser } from '../src/sandbox/artemis.ts';
import { MAX_CREDIT } from '../src/vendors/artemis/drain/credit.ts';
import { type Backlog, checkMessage } from './messages.ts';

export interface BareJob {
  port: number;
  user: BrokerUser;
  source: string;
  backlog: Backlog;
}

const { port, user, source, backlog } = JSON.parse(process.env.BENCH_JOB ?? '') as BareJob;
const options = { reconnect: false, tcp_no_delay: true, session_buffer_size: MAX_CREDIT * 4 };
const connection = rhea.connect({ host: '127.0.0.1', port, ...user, ...options });

let received = 0;
connection.open_receiver({ source, credit_window: MAX_CREDIT }).on('message', ({ message }: EventContext) => {
  checkMessage(backlog.first + received++, message?.correlation_id, message?.body.content);
});

// It stays until it is told to go, so that its CPU time can be read.
process.on('SIGTERM', () => {
  if (received !== backlog.count) throw new Error(`Received ${received} messages of ${backlog.count}.`);
  connection.close();
});
