import { messageOf } from '../../../model/failure.ts';
import { CLIENT_NAME } from '../../../port/eviction.ts';
import type { BrokerWrite } from '../../../port/queues.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { TapNames } from '../taps/names.ts';

interface ConnectionRow {
  connectionID: string;
  /** For AMQP, the container id. */
  clientID: string;
}

export function isOccupied(error: unknown): boolean {
  return /AMQ229200|Maximum Consumer Limit/i.test(messageOf(error));
}

async function isGateway(node: ArtemisNode, connectionId: string): Promise<boolean> {
  const filter = JSON.stringify({ field: 'connectionID', operation: 'EQUALS', value: connectionId });
  const { answers } = await node.query(({ broker }) => ({ page: exec(broker, 'listConnections', filter, 1, 1) }));
  const { data } = JSON.parse(answers.page.value<string>()) as { data: ConnectionRow[] };
  return data.some(
    ({ connectionID, clientID }) => connectionID === connectionId && clientID.startsWith(`${CLIENT_NAME}:`),
  );
}

/** Each drain has a connection of its own, so closing that touches no other tap. */
export async function evictGateway(node: ArtemisNode, names: TapNames, write: BrokerWrite): Promise<boolean> {
  const { answers } = await node.query((mbeans) => ({
    consumers: exec(mbeans.multicastQueue(names.address, names.queue), 'listConsumersAsJSON'),
  }));
  const [consumer] = JSON.parse(answers.consumers.value<string>()) as Pick<ConnectionRow, 'connectionID'>[];
  if (!consumer || !(await isGateway(node, consumer.connectionID))) return false;
  await write(
    `close connection ${consumer.connectionID} of the last writer of queue ${JSON.stringify(names.queue)}`,
    () => node.write('closeConnectionWithID', consumer.connectionID),
  );
  return true;
}
