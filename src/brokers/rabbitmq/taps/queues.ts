import { type Bounds, RESERVED_PREFIX } from '../../../model/tap.ts';
import type { Management } from '../management.ts';

const EXPIRES_MS = 7 * 24 * 60 * 60 * 1000;
/** Random for each declaration, so that a queue which was deleted and made again is known as another. */
export const BIRTH_ARGUMENT = 'x-tapline-birth';

/** A tap has one queue, and a second while its bounds change. */
export interface TapQueue {
  tapId: string;
  vhost: string;
  name: string;
  /** A later queue of the same tap has a higher one. */
  number: number;
  birth: string;
  /** As `queueSettings` gives them. */
  settings: Record<string, unknown>;
  /** Null if the broker did not say. */
  messages: number | null;
  /** The server that it lives on. */
  node: string | undefined;
  isDown: boolean;
}

interface QueueRow {
  vhost: string;
  name: string;
  durable: boolean;
  arguments?: Record<string, unknown>;
  messages?: number;
  node?: string;
  state?: string;
}

export function queueName(installationId: string, tapId: string, number: number): string {
  return `${RESERVED_PREFIX}${installationId}.${tapId}.${number}`;
}

/** It never exists. Naming it keeps a policy from sending the tap's drops to production's dead-letter queue. */
export function sinkName(installationId: string, tapId: string): string {
  return `${RESERVED_PREFIX}${installationId}.${tapId}.nowhere`;
}

export function queueSettings(installationId: string, tapId: string, buffer: Bounds): Record<string, unknown> {
  return {
    durable: true,
    // Only on a classic queue does `x-overflow` beat a `reject-publish` policy.
    'x-queue-type': 'classic',
    'x-overflow': 'drop-head',
    'x-max-length': buffer.maxMessages,
    'x-max-length-bytes': buffer.maxBytes,
    'x-message-ttl': buffer.maxAgeMs,
    'x-expires': EXPIRES_MS,
    'x-dead-letter-exchange': sinkName(installationId, tapId),
    'x-tapline-owner': installationId,
  };
}

/** This installation's queues, oldest first for each tap: in one vhost, or in all that the user can see. */
export async function listTapQueues(
  management: Management,
  installationId: string,
  vhost?: string,
): Promise<TapQueue[]> {
  const prefix = `${RESERVED_PREFIX}${installationId}.`;
  const path = vhost === undefined ? ['queues'] : ['queues', vhost];
  // Without statistics the totals come from the queues themselves, and do not lag.
  const query = { name: prefix, page_size: '500', disable_stats: 'true', enable_queue_totals: 'true' };
  const rows: QueueRow[] = [];
  for (let page = 1, pages = 1; page <= pages; page++) {
    const reply = await management.get<{ items: QueueRow[]; page_count: number }>(path, { ...query, page: `${page}` });
    if (!reply && vhost === undefined) throw management.notManagement();
    rows.push(...(reply?.items ?? []));
    pages = reply?.page_count ?? 0;
  }
  return rows.flatMap((row) => tapQueueOf(prefix, row)).sort((a, b) => a.number - b.number);
}

/** The queue, if it exists and is one of this installation's. */
export async function readTapQueue(
  management: Management,
  installationId: string,
  vhost: string,
  name: string,
): Promise<TapQueue[]> {
  const row = await management.get<QueueRow>(['queues', vhost, name]);
  return row ? tapQueueOf(`${RESERVED_PREFIX}${installationId}.`, row) : [];
}

function tapQueueOf(prefix: string, { vhost, name, durable, messages, node, state, ...row }: QueueRow): TapQueue[] {
  const [, tapId, number] = (name.startsWith(prefix) && /^(\w+)\.(\d{1,9})$/.exec(name.slice(prefix.length))) || [];
  if (!tapId) return [];
  const { [BIRTH_ARGUMENT]: birth, ...rest } = row.arguments ?? {};
  const settings = { durable, ...rest };
  return [
    {
      tapId,
      vhost,
      name,
      number: Number(number),
      birth: `${birth ?? name}`,
      settings,
      messages: messages ?? null,
      node,
      isDown: state === 'down',
    },
  ];
}
