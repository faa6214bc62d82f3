import { type Hazard, hazard } from '../../model/hazard.ts';
import type { QueueItem } from '../../model/inventory.ts';
import { effectiveSettings } from './effective.ts';
import { read } from './jolokia/protocol.ts';
import type { ArtemisNode } from './node.ts';

// The ways in which an address or a queue loses a message that the broker reports as sent or moved.

/** Under the policies DROP and FAIL, the broker says this of an address that is full. */
export async function isPaging(node: ArtemisNode, address: string): Promise<boolean> {
  const { answers } = await node.query((mbeans) => ({ paging: read(mbeans.address(address), 'Paging') }));
  return answers.paging.value<boolean>();
}

/** `losing` are the policies under which a message is lost. `isBounded` says that `isPaging` tells when. */
export async function fullnessOf(
  node: ArtemisNode,
  address: string,
  losing: readonly string[],
): Promise<{ hazards: Hazard[]; isBounded: boolean }> {
  const [settings, isFull] = await Promise.all([effectiveSettings(node, address), isPaging(node, address)]);
  const { addressFullMessagePolicy: policy, pageFullMessagePolicy, pageLimitBytes, pageLimitMessages } = settings;
  const it = `Address ${JSON.stringify(address)}`;
  if (isFull && (policy === 'DROP' || policy === 'FAIL')) {
    const message = `${it} is full, and its policy is ${policy}. Let its consumers catch up.`;
    return { hazards: [hazard('BLOCKING', 'TARGET_MAY_DROP', message)], isBounded: true };
  }
  if (losing.includes(String(policy))) {
    const message = `${it} has the policy ${policy}: a message that finds it full is lost.`;
    return { hazards: [hazard('HARMFUL', 'TARGET_MAY_DROP', message)], isBounded: true };
  }
  const hasPageLimit = Number(pageLimitBytes) > 0 || Number(pageLimitMessages) > 0;
  if (!hasPageLimit || !losing.includes(String(pageFullMessagePolicy))) return { hazards: [], isBounded: false };
  const message = `${it} has a page limit with the policy ${pageFullMessagePolicy}: a message past the limit is lost.`;
  return { hazards: [hazard('HARMFUL', 'TARGET_MAY_DROP', message)], isBounded: false };
}

/** Why the queue takes no message now, or null. */
export function whyClosed({ enabled, purgeOnNoConsumers, counters }: QueueItem): string | null {
  if (!enabled) return 'is disabled';
  return purgeOnNoConsumers && counters.consumerCount === 0n ? 'drops all messages while it has no consumer' : null;
}

export function displacementIn({ name, ringSize, lastValueKey }: QueueItem): Hazard[] {
  const how =
    ringSize !== null
      ? `keeps only its newest ${ringSize} messages`
      : lastValueKey !== null && 'keeps only the last message for each value of its key';
  if (!how) return [];
  const message = `Queue ${JSON.stringify(name)} ${how}, so these can push others out, newer ones included.`;
  return [hazard('HARMFUL', 'TARGET_MAY_DROP', message)];
}
