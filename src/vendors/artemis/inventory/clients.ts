import type { ClientItems, ClientKind, ClientsFacet } from '../../../port/clients.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { addressPart } from '../places.ts';
import { readView, readWhole, type View } from './patterns.ts';

type Count = number | bigint;

interface ConsumerRow {
  sequentialId: Count;
  connectionID: string;
  queueName: string;
  filter?: string;
  browseOnly: boolean;
  creationTime: number;
  deliveringCount: Count;
  messagesAcknowledged: Count;
  lastAcknowledgedTime: number;
}

interface ProducerRow {
  id: string;
  name: string;
  connectionID: string;
  destination: string | null;
  creationTime: string;
  msgSent: Count;
}

type ViewRow = Record<'id' | 'address' | 'connectionID' | 'protocol' | 'users' | 'clientID', string>;

const SOURCES = {
  connections: { list: 'listConnectionsAsJSON', view: 'listConnections', key: 'connectionID' },
  consumers: { list: 'listAllConsumersAsJSON', view: 'listConsumers', key: 'id' },
} as const;
/** The broker's word for a producer whose messages each name their address. */
const ANONYMOUS = 'ANONYMOUS';

/** The JSON lists have ids and exact times; only the console's views have users, protocols and addresses. */
function withView<Row>(
  node: ArtemisNode,
  what: 'connections' | 'consumers',
  idOf: (row: Row) => string,
): Promise<{ rows: Row[]; views: Map<string, ViewRow> }> {
  const { list, view, key } = SOURCES[what];
  return readWhole(node, what, async () => {
    const { answers } = await node.query((mbeans) => ({
      list: exec(mbeans.broker, list),
      view: readView(mbeans, view),
    }));
    const { data, count } = answers.view.json<View<ViewRow>>();
    const [rows, views] = [answers.list.json<Row[]>(), new Map(data.map((row) => [row[key], row]))];
    const missing = data.length < count ? rows.map(idOf).filter((id) => !views.has(id)) : [];
    return { value: { rows, views }, missing };
  });
}

const LISTS: { [Kind in ClientKind]: (node: ArtemisNode) => Promise<ClientItems[Kind][]> } = {
  async connections(node) {
    type Row = { connectionID: string; clientAddress: string; creationTime: number };
    const { rows, views } = await withView<Row>(node, 'connections', (row) => row.connectionID);
    return rows.map(({ connectionID: key, clientAddress, creationTime }) => ({
      ...{ key, name: key, vhost: null, counters: {}, remoteAddress: clientAddress || null, connectedAt: creationTime },
      protocol: views.get(key)?.protocol || null,
      user: views.get(key)?.users || null,
      clientId: views.get(key)?.clientID || null,
    }));
  },
  async consumers(node) {
    const { rows, views } = await withView<ConsumerRow>(node, 'consumers', (row) => String(row.sequentialId));
    return rows.map((row) => ({
      key: String(row.sequentialId),
      name: String(row.sequentialId),
      vhost: null,
      connectionKey: row.connectionID,
      queue: row.queueName,
      placeName: addressPart(views.get(String(row.sequentialId))?.address ?? '') || null,
      filter: row.filter || null,
      browseOnly: row.browseOnly,
      prefetch: null,
      createdAt: row.creationTime,
      lastAcknowledgedAt: row.lastAcknowledgedTime || null,
      counters: {
        deliveringCount: BigInt(row.deliveringCount),
        messagesAcknowledged: BigInt(row.messagesAcknowledged),
      },
    }));
  },
  async producers(node) {
    const { answers } = await node.query(({ broker }) => ({ list: exec(broker, 'listProducersInfoAsJSON') }));
    return answers.list.json<ProducerRow[]>().map(({ id, name, connectionID, destination, creationTime, msgSent }) => {
      const [address = null, queue = null] = destination && destination !== ANONYMOUS ? destination.split('::') : [];
      return {
        ...{ key: id, name: name || id, vhost: null, connectionKey: connectionID, address, queue },
        placeName: address,
        createdAt: Number(creationTime),
        counters: { messagesSent: BigInt(msgSent) },
      };
    });
  },
};

export function artemisClients(named: (node: string) => ArtemisNode): ClientsFacet {
  return { list: (node, kind) => LISTS[kind](named(node)) };
}
