import { type Bounds, RESERVED_PREFIX } from '../../../model/tap.ts';
import type { Management } from '../management.ts';

const EXPIRES_MS = 7 * 24 * 60 * 60 * 1000;
/** The broker deletes an auto-delete queue only once it has had a consumer. This covers the time before. */
const UNCONSUMED_MS = 15_000;
/** Random for each declaration, so that a queue which was deleted and made again is known as another. */
export const BIRTH_ARGUMENT = 'x-tapline-birth';

/** A tap has one queue of copies, a second while that is replaced, and a witness. */
export interface TapQueue {
  tapId: string;
  vhost: string;
  name: string;
  isWitness: boolean;
  /** A later queue of the same tap and sort has a higher one. */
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

/** Where one tap's objects are. */
export interface TapPlace {
  management: Management;
  installationId: string;
  vhost: string;
  tapId: string;
}

interface QueueRow {
  vhost: string;
  name: string;
  durable: boolean;
  auto_delete: boolean;
  arguments?: Record<string, unknown>;
  messages?: number;
  node?: string;
  state?: string;
}

export function tapPrefix(installationId: string, tapId: string): string {
  return `${RESERVED_PREFIX}${installationId}.${tapId}.`;
}

export function queueName(installationId: string, tapId: string, number: number): string {
  return `${tapPrefix(installationId, tapId)}${number}`;
}

export function witnessName(installationId: string, tapId: string, number: number): string {
  return `${tapPrefix(installationId, tapId)}witness.${number}`;
}

/** Leads to the witness alone. Queues on brokers have this name in their arguments, which cannot change. */
export function dropsExchange(installationId: string, tapId: string): string {
  return `${tapPrefix(installationId, tapId)}nowhere`;
}

/** It never exists. Naming it keeps a policy from sending drops on to production's dead-letter or alternate exchange. */
export function voidName(installationId: string, tapId: string): string {
  return `${tapPrefix(installationId, tapId)}void`;
}

function commonSettings(installationId: string): Record<string, unknown> {
  // Only on a classic queue does `x-overflow` beat a policy's.
  return { durable: true, 'x-queue-type': 'classic', 'x-expires': EXPIRES_MS, 'x-tapline-owner': installationId };
}

export function queueSettings(
  installationId: string,
  tapId: string,
  buffer: Bounds,
  isAutoDelete: boolean,
): Record<string, unknown> {
  return {
    ...commonSettings(installationId),
    'x-overflow': 'drop-head',
    'x-max-length': buffer.maxMessages,
    'x-max-length-bytes': buffer.maxBytes,
    'x-message-ttl': buffer.maxAgeMs,
    'x-dead-letter-exchange': dropsExchange(installationId, tapId),
    ...(isAutoDelete && { auto_delete: true, 'x-expires': UNCONSUMED_MS }),
  };
}

export function witnessSettings(installationId: string, tapId: string): Record<string, unknown> {
  return {
    ...commonSettings(installationId),
    // Dead-lettering asks for no confirm, so this nacks nobody.
    'x-overflow': 'reject-publish',
    'x-max-length': 1,
    'x-dead-letter-exchange': voidName(installationId, tapId),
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
export async function readTapQueue({ management, installationId, vhost }: TapPlace, name: string): Promise<TapQueue[]> {
  const row = await management.get<QueueRow>(['queues', vhost, name]);
  return row ? tapQueueOf(`${RESERVED_PREFIX}${installationId}.`, row) : [];
}

function tapQueueOf(prefix: string, { vhost, name, durable, messages, node, state, ...row }: QueueRow): TapQueue[] {
  const [, tapId, witness, number] =
    (name.startsWith(prefix) && /^(\w+)\.(witness\.)?(\d{1,9})$/.exec(name.slice(prefix.length))) || [];
  if (!tapId) return [];
  const { [BIRTH_ARGUMENT]: birth, ...rest } = row.arguments ?? {};
  const settings = { durable, ...(row.auto_delete && { auto_delete: true }), ...rest };
  return [
    {
      tapId,
      vhost,
      name,
      isWitness: witness !== undefined,
      number: Number(number),
      birth: `${birth ?? name}`,
      settings,
      messages: messages ?? null,
      node,
      isDown: state === 'down',
    },
  ];
}
