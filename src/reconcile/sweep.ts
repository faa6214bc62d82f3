import { applySteps, type NodeTarget } from '../access/broker-writes.ts';
import { messageOf } from '../model/failure.ts';
import type { Resource } from '../model/resource.ts';
import type { Unmatched } from '../port/broker.ts';
import type { ResourceRecords } from '../store/resources/resources.ts';
import { planSteps } from './plan.ts';

/** An unfinished removal empties the buffer first, so it is not swept, under whichever broker it is recorded. */
function isLive(record: Resource): boolean {
  return record.status.state !== 'STOPPED';
}

/**
 * Removes objects under this installation's prefix that no live record accounts for, and returns a warning for each
 * that stays. Records are read after the listing, and written before any object, so a new tap is never taken for one.
 */
export async function sweep(
  target: NodeTarget,
  records: ResourceRecords,
  unmatched: readonly Unmatched[],
): Promise<string[]> {
  if (unmatched.length === 0) return [];
  const known = await records.withIds(unmatched.map(({ resourceId }) => resourceId));
  const orphans = unmatched.filter(({ resourceId }) => !known.some((each) => each.id === resourceId && isLive(each)));
  const warnings: string[] = [];
  for (const { resourceId, hasConsumer, objects } of orphans) {
    const subject = `Node ${target.node} has objects of tap id ${resourceId}, which has no record`;
    if (hasConsumer) {
      warnings.push(`${subject}. Someone is consuming from its queue, so it stays until they stop.`);
      continue;
    }
    try {
      await applySteps(target, planSteps([], await objects()));
    } catch (error) {
      warnings.push(`${subject}, and they could not be removed. ${messageOf(error)}`);
    }
  }
  return warnings;
}
