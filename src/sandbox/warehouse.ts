import { randomUUID } from 'node:crypto';
import { type ChannelModel, connect } from 'amqplib';
import { messageOf } from '../model/failure.ts';
import { within } from '../model/waiting.ts';
import { fetchRabbitMq } from './rabbitmq/native.ts';
import { type RabbitMqEndpoints, startRabbitMq } from './rabbitmq.ts';
import type { Progress } from './server.ts';
import { FIRST_DEAD_LETTERS, isWrongPayment, PAYMENT_FAULTS, paymentOf, shipment } from './shop-messages.ts';
import { FIRST_NUMBER, startTraffic, type Traffic } from './traffic.ts';
import { prepare } from './workspace.ts';

export const WAREHOUSE = {
  exchange: 'shipments',
  queue: 'tracking',
  payments: 'PAYMENTS',
  deadLetters: 'DLQ',
} as const;

/** The traffic is AMQP 1.0, which RabbitMQ speaks without a plugin from 4.0. */
export const WAREHOUSE_VERSION = '4.2.5';

const REGIONS = ['eu', 'na'];
const CONNECT_LIMIT_MS = 30_000;
const LATE = 'It is still being downloaded. That goes on while the demo runs, so that the next run can have it.';

export interface Warehouse extends RabbitMqEndpoints, Traffic {}

/** Payments that fail as the shop's do, into a stock quorum queue. No right payment fails twice. */
async function failPayments(connection: ChannelModel): Promise<void> {
  const { payments, deadLetters } = WAREHOUSE;
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue(deadLetters, { arguments: { 'x-queue-type': 'quorum' } });
  await channel.assertQueue(payments, { deadLetterExchange: '', deadLetterRoutingKey: deadLetters });
  await channel.consume(payments, (message) => {
    if (!message) return;
    const isRetried = message.properties.headers?.['x-death'] !== undefined;
    if (isRetried && !isWrongPayment(message.content)) channel.ack(message);
    else channel.reject(message, false);
  });
  for (let back = FIRST_DEAD_LETTERS; back > 0; back--) {
    const body = JSON.stringify(paymentOf(FIRST_NUMBER - back, PAYMENT_FAULTS[back % PAYMENT_FAULTS.length]));
    channel.sendToQueue(payments, Buffer.from(body), {
      persistent: true,
      messageId: randomUUID(),
      contentType: 'application/json',
    });
  }
  await channel.waitForConfirms();
}

/** The connection stays, for the payments' consumer. It ends with its broker. */
async function declare(port: number, admin: RabbitMqEndpoints['admin']): Promise<void> {
  const { exchange, queue } = WAREHOUSE;
  const connection = await connect({ hostname: '127.0.0.1', port, ...admin }, { timeout: CONNECT_LIMIT_MS });
  const channel = await connection.on('error', () => {}).createChannel();
  await channel.assertExchange(exchange, 'topic');
  await channel.assertQueue(queue);
  await channel.bindQueue(queue, exchange, '*.shipped');
  await failPayments(connection);
}

/** A private RabbitMQ, on which shipments pass through a topic exchange to a queue with a consumer. */
async function startWarehouse(progress: Progress): Promise<Warehouse> {
  const server = await startRabbitMq({ ...progress, runtime: 'native', version: WAREHOUSE_VERSION });
  const port = Number(new URL(server.amqpUrl).port);
  return prepare(server, async () => {
    await declare(port, server.admin);
    const traffic = await startTraffic('shipments', port, server.admin, (connection) => {
      connection.open_receiver(`/queues/${WAREHOUSE.queue}`);
      return REGIONS.map((region) => ({
        sender: connection.open_sender(`/exchanges/${WAREHOUSE.exchange}/${region}.shipped`),
        message: (number) => shipment(number, region.toUpperCase()),
      }));
    });
    return { ...server, stop: () => traffic.stop().finally(server.destroy) };
  });
}

/** A warehouse that starts in the background, and that its caller can do without. */
export interface OptionalWarehouse {
  /** The warehouse, or one line on why there is none and how to get it. A download gets only so long. Never rejects. */
  ready(downloadPatienceMs: number): Promise<Warehouse | string>;
  stop(): Promise<void>;
}

/** One line, without the sandbox's advice to use Docker, which is for the tests. */
function whyAbsent(error: unknown): string {
  const [cause = ''] = messageOf(error).split('\n');
  if (/micromamba to fetch/.test(cause)) {
    return 'To get it, put micromamba on the PATH (https://mamba.readthedocs.io); the demo then downloads it.';
  }
  return `${cause.replace(/: start a Docker engine\.$|\. Its log ends:$|\.$/, '')}. Run the demo again to retry.`;
}

export function offerWarehouse({ signal, onProgress }: Progress): OptionalWarehouse {
  const ending = new AbortController();
  const progress = { onProgress, signal: AbortSignal.any([ending.signal, ...(signal ? [signal] : [])]) };
  let isWanted = true;
  const download = fetchRabbitMq(WAREHOUSE_VERSION, progress);
  const outcome = download
    .then<Warehouse | string>(() => (isWanted ? startWarehouse(progress) : LATE))
    .catch(whyAbsent);
  return {
    async ready(downloadPatienceMs): Promise<Warehouse | string> {
      // A late download is left to finish, or a slow line would never get it.
      isWanted = (await within(downloadPatienceMs, Promise.allSettled([download]))) !== undefined;
      return isWanted ? outcome : LATE;
    },
    async stop(): Promise<void> {
      ending.abort();
      const warehouse = await outcome;
      if (typeof warehouse !== 'string') await warehouse.stop();
    },
  };
}
