import { Failure } from '../../model/failure.ts';
import type { Management } from './management.ts';

export interface Exchange {
  name: string;
  type: string;
  durable: boolean;
  auto_delete: boolean;
  internal: boolean;
  arguments: Record<string, unknown>;
  /** The name of the policy that applies. */
  policy?: string;
}

/** Null if it, or its vhost, does not exist. */
export async function readExchange(management: Management, vhost: string, name: string): Promise<Exchange | null> {
  const query = { disable_stats: 'true' };
  try {
    return await management.get<Exchange>(['exchanges', vhost, name || 'amq.default'], query);
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== 'REFUSED') throw error;
    // With statistics off, 3.10 answers 500 for any one exchange, but lists them.
    const all = await management.get<Exchange[]>(['exchanges', vhost], query);
    return all?.find((each) => each.name === name) ?? null;
  }
}
