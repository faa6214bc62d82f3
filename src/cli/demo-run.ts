import { once } from 'node:events';
import { join } from 'node:path';
import { messageOf } from '../model/failure.ts';
import { type ArtemisEndpoints, startArtemis } from '../sandbox/artemis.ts';
import { SHOP, startShop } from '../sandbox/shop.ts';
import { PICK_LIST_PROTO } from '../sandbox/shop-messages.ts';
import { type OptionalWarehouse, offerWarehouse, WAREHOUSE, type Warehouse } from '../sandbox/warehouse.ts';
import { createWorkspace } from '../sandbox/workspace.ts';
import { type DemoGateway, demoConfig, install, requireFree, startDemoGateway } from './demo-gateway.ts';
import { say, warningLogger, watchForStop } from './demo-process.ts';

interface DemoOptions {
  port?: number;
  config?: string;
  rabbitmq: boolean;
}

/** How long Artemis waits for RabbitMQ's download. No broker can join a gateway that is already running. */
const DOWNLOAD_WAIT_MS = 30_000;

const ORDERS_TAP = { broker: 'main', name: 'orders', source: { artemis: { address: SHOP.orders } } };
const LATER_TAPS = [
  { broker: 'main', name: 'invoices', source: { artemis: { address: SHOP.invoices } } },
  {
    ...{ broker: 'main', name: 'picking', source: { artemis: { address: SHOP.picking } } },
    ...{ decode: { protobuf: { proto: PICK_LIST_PROTO } }, ids: { jsonPaths: ['order_id'] } },
  },
];
const SHIPMENTS_TAP = { broker: 'rabbit', name: 'shipments', source: { rabbitmq: { exchange: WAREHOUSE.exchange } } };
const DIVERT = {
  broker: 'main',
  name: 'express-orders',
  address: SHOP.orders,
  forwardingAddress: SHOP.express,
  filter: 'express = TRUE',
};

/** Runs brokers, traffic and a gateway that taps them, until a signal. Nothing outlives it. */
export async function runDemo({ port, config: file, rabbitmq }: DemoOptions): Promise<void> {
  const signal = watchForStop();
  const logger = warningLogger(signal);
  const undo: (() => Promise<void>)[] = [];
  const step = (line: string): void => {
    signal.throwIfAborted();
    say(`  ${line}`);
  };
  try {
    if (port) await requireFree(port);
    // So that a mistake in the file shows before the brokers start.
    if (file) await demoConfig({ brokers: [], directory: '.', port, file });
    say('Tapline demo\n');
    const offer = rabbitmq ? offerWarehouse({ signal, onProgress: step }) : null;
    if (offer) undo.unshift(offer.stop);
    const artemis = await startArtemis({ runtime: 'native', signal, onProgress: step });
    undo.unshift(artemis.destroy);

    step(`Sending orders to ${SHOP.orders} and payments to ${SHOP.payments}; the payments that fail go to DLQ`);
    undo.unshift((await startShop(artemis)).stop);
    const warehouse = offer && (await warehouseFrom(offer, step));

    step('Starting the gateway');
    const workspace = await createWorkspace('tapline-demo');
    undo.unshift(workspace.destroy);
    const directory = join(workspace.directory, 'data');
    const gateway = await startDemoGateway({ brokers: brokersOf(artemis, warehouse), directory, port, file }, logger);
    undo.unshift(gateway.stop);

    step(`Installing taps on ${SHOP.invoices}, which has gzip, and ${SHOP.picking}, which has Protobuf`);
    // First, so that each order that is captured has all its hops.
    for (const tap of LATER_TAPS) await install(gateway, 'Tap', tap, signal);
    step(`Installing the tap "${ORDERS_TAP.name}" on ${SHOP.orders}`);
    await install(gateway, 'Tap', ORDERS_TAP, signal);
    step(`Installing the divert "${DIVERT.name}", which copies express orders to ${SHOP.express}`);
    await install(gateway, 'Divert', DIVERT, signal);
    if (warehouse) {
      step(`Installing the tap "${SHIPMENTS_TAP.name}" on RabbitMQ's exchange ${WAREHOUSE.exchange}`);
      await install(gateway, 'Tap', SHIPMENTS_TAP, signal).catch((error: unknown) => step(messageOf(error)));
    }
    signal.throwIfAborted();
    process.on('SIGUSR2', () => {
      say('Restarting the gateway');
      gateway.restart().then(
        () => say('The gateway is back'),
        (err: unknown) => logger.error({ err }, 'could not restart the gateway'),
      );
    });
    say(invitation(gateway));
    await once(signal, 'abort');
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const stop of undo) await stop().catch((err: unknown) => logger.error({ err }, 'could not stop a part'));
  }
  say('Stopped. The brokers and the stored messages are gone.');
}

async function warehouseFrom(offer: OptionalWarehouse, step: (line: string) => void): Promise<Warehouse | null> {
  const outcome = await offer.ready(DOWNLOAD_WAIT_MS);
  if (typeof outcome !== 'string') return outcome;
  step(`Going on without RabbitMQ. ${outcome}`);
  return null;
}

function brokersOf(artemis: ArtemisEndpoints, rabbit: Warehouse | null): object[] {
  const nodesOf = ({ managementUrl, amqpUrl }: ArtemisEndpoints | Warehouse): object[] => [
    { name: 'primary', management: managementUrl, amqp: amqpUrl },
  ];
  return [
    { name: ORDERS_TAP.broker, kind: 'artemis', ...artemis.users.gateway, nodes: nodesOf(artemis) },
    ...(rabbit ? [{ name: SHIPMENTS_TAP.broker, kind: 'rabbitmq', ...rabbit.admin, nodes: nodesOf(rabbit) }] : []),
  ];
}

function invitation({ url, token }: DemoGateway): string {
  const query = `subscription { capturedMessages(tap: "${ORDERS_TAP.name}") { messages { correlationId body { json } } } }`;
  return `
Open the dashboard:

  ${new URL('/', url).href}

Or open GraphiQL and press play:

  ${url}

Or watch from another terminal:

  curl -NG ${url}${token && ` -H 'authorization: Bearer ${token}'`} -H 'accept: text/event-stream' --data-urlencode 'query=${query}'

${token && `The admin's token is ${token}. Views are at ${new URL('/views/graphql', url).href}\n`}To see clients resume, restart the gateway with: kill -USR2 ${process.pid}
Ctrl-C stops everything.`;
}
