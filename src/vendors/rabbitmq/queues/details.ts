/** As the management API has it. The policy is missing until the statistics have the queue. */
export interface QueueDetails {
  name: string;
  type?: string;
  durable?: boolean;
  auto_delete?: boolean;
  messages_unacknowledged?: number;
  message_bytes_ready?: number;
  arguments?: Record<string, unknown>;
  effective_policy_definition?: Record<string, unknown>;
}

/** What its argument and its policy say, where they do. */
export function settingsOf(queue: QueueDetails, key: string): unknown[] {
  return [queue.arguments?.[`x-${key}`], queue.effective_policy_definition?.[key]].filter((each) => each !== undefined);
}

/** The lower one counts. Infinity if it has none. */
export function limitOf(queue: QueueDetails, key: string): number {
  return Math.min(...settingsOf(queue, key).map(Number));
}

/** Whether it makes room by dropping its oldest messages. Where its argument and its policy differ, it may. */
export function dropsHead(queue: QueueDetails): boolean {
  const given = settingsOf(queue, 'overflow');
  return given.length === 0 || given.includes('drop-head');
}

/**
 * Whether it may drop a message that was given back too often. From 4.0 on, a quorum queue has such a limit unless it
 * is switched off with a negative one.
 */
export function countsReturns(queue: QueueDetails, version: string): boolean {
  if (queue.type === 'classic') return false;
  if (!queue.effective_policy_definition) return true;
  const limits = settingsOf(queue, 'delivery-limit');
  return limits.length === 0 ? Number.parseInt(version, 10) >= 4 : limits.some((limit) => Number(limit) >= 0);
}
