import { type Hazard, hazard } from '../../../model/hazard.ts';
import { type ArtemisNode, isVersionBefore } from '../node.ts';
import { type DivertRow, listDiverts } from '../routing/read-diverts.ts';

/**
 * A change of address settings tells each retroactive address while it holds the settings' lock, and that takes the
 * post office's. Deleting a queue takes the two the other way round. 2.57 no longer holds the first.
 */
export function deadlockHazards(node: ArtemisNode, version: string, diverts: readonly DivertRow[]): Hazard[] {
  const retroactive = diverts.find((row) => row.RetroactiveResource);
  if (!retroactive || !isVersionBefore(version, 2, 57)) return [];
  const message = `Node ${node.name} has a retroactive address, ${JSON.stringify(retroactive.Address)}. Artemis ${version} can then hang until it is restarted, if a queue is deleted just as an address setting is written or removed. Upgrade to 2.57 or later, or accept MAY_DEADLOCK at a time when no queues come and go. The write waits until then.`;
  return [hazard('HARMFUL', 'MAY_DEADLOCK', message)];
}

export async function settingsDeadlock(node: ArtemisNode): Promise<Hazard[]> {
  const [{ facts }, diverts] = await Promise.all([node.query(() => ({})), listDiverts(node)]);
  return deadlockHazards(node, facts.Version, diverts);
}
