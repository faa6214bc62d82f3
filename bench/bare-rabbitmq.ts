// The baseline on RabbitMQ, as a program: stock amqplib acknowledges a backlog, checks it and discards it.
import { connect, type Options } from 'amqplib';
import { MAX_PREFETCH } from '../src/vendors/rabbitmq/drain/receiver.ts';
import { type Backlog, checkMessage } from './messages.ts';

export interface BareRabbitJob {
  target: Options.Connect;
  queue: string;
  backlog: Backlog;
}

/** One acknowledgement for many is far cheaper for the broker, and this leaves most of the prefetch on its way. */
const ACKNOWLEDGE_EVERY = MAX_PREFETCH / 4;

const { target, queue, backlog } = JSON.parse(process.env.BENCH_JOB ?? '') as BareRabbitJob;
const connection = await connect(target, { noDelay: true });
const channel = await connection.createChannel();
await channel.prefetch(MAX_PREFETCH);

let received = 0;
const hasAll = new Promise<void>((resolve) => {
  void channel.consume(queue, (message) => {
    if (!message) throw new Error('The queue was deleted.');
    checkMessage(backlog.first + received++, message.properties.correlationId, message.content);
    if (received % ACKNOWLEDGE_EVERY === 0 || received === backlog.count) channel.ack(message, true);
    if (received === backlog.count) resolve();
  });
});

// It stays until it is told to go, so that its CPU time can be read. The last messages may still be on their way then.
process.on('SIGTERM', async () => {
  setTimeout(() => {
    throw new Error(`Received ${received} messages of ${backlog.count}.`);
  }, 30_000).unref();
  await hasAll;
  await channel.close();
  await connection.close();
});
