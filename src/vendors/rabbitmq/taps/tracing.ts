import { type Hazard, hazard } from '../../../model/hazard.ts';
import { within } from '../../../model/waiting.ts';
import type { Management } from '../management.ts';
import type { TapParts } from './apply.ts';
import type { RabbitSource } from './spec.ts';

const FIREHOSE = 'amq.rabbitmq.trace';
const PEER_MS = 2000;

const OFF =
  "The vhost's tracing is off, as it is after each broker restart, so the firehose carries nothing. Switch it on with `rabbitmqctl trace_on`.";
const UNSEEN =
  "Each node has its own tracing switch, and the cluster runs more nodes than the configuration lists. The firehose may lack what passes through the others. List every node in the broker's `nodes`.";

interface VhostRow {
  name: string;
  /** Of the node that answers. */
  tracing?: boolean;
  cluster_state?: Record<string, string>;
}

async function vhostOn(node: Management, vhost: string): Promise<VhostRow | undefined> {
  // One vhost by its name is shown only to an administrator.
  return (await node.get<VhostRow[]>(['vhosts'], { disable_stats: 'true' }))?.find(({ name }) => name === vhost);
}

/** Empty unless the source is the firehose, and that is or may be off on some node. A silent peer is passed over. */
export async function tracingHazards(
  { management, peers }: TapParts,
  { vhost, exchange }: RabbitSource,
): Promise<Hazard[]> {
  if (exchange !== FIREHOSE) return [];
  const others = peers.map((peer) => within(PEER_MS, vhostOn(peer, vhost)).catch(() => undefined));
  const rows = await Promise.all([vhostOn(management, vhost), ...others]);
  if (rows.some((row) => row?.tracing === false)) return [hazard('BLOCKING', 'TRACING_OFF', OFF)];
  const running = Object.values(rows[0]?.cluster_state ?? {}).filter((state) => state === 'running');
  return running.length > rows.length ? [hazard('BLOCKING', 'TRACING_OFF', UNSEEN)] : [];
}
