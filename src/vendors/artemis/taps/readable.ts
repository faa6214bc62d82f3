import { messageOf } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { Tap } from '../../../model/resource.ts';
import { requireReadable } from '../drain/link.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { tapNames } from './names.ts';

/** For a tap that has its buffer already. A new buffer is tried as it is made. */
export async function unreadableBuffer(node: ArtemisNode, installationId: string, tap: Tap): Promise<Hazard[]> {
  const { facts } = await node.query(() => ({}));
  const { address, queue, target } = tapNames(installationId, tap.id, facts.NodeID);
  const { answers } = await node.query((mbeans) => ({ id: read(mbeans.multicastQueue(address, queue), 'ID') }));
  // Attaching to a queue that is not there could create it.
  if (answers.id.optional() === null) return [];
  return requireReadable(node.amqp, target).then(
    () => [],
    (error) => [hazard('BLOCKING', 'MISSING_RIGHTS', messageOf(error))],
  );
}
