import type { Logger } from '../../model/logger.ts';
import type { Peers } from '../../model/peers.ts';
import type { Store } from '../../store/store.ts';
import type { Feed } from '../feed.ts';
import { Attachments } from './attachments.ts';
import { Backlogs } from './backlogs.ts';
import { Durables } from './durables.ts';
import { REAL_CLOCK, Uptime } from './uptime.ts';

export interface DurableParts {
  durables: Durables;
  backlogs: Backlogs;
  attachments: Attachments;
}

export async function assembleDurables(
  store: Store,
  feed: Feed,
  peers: Peers,
  logger: Logger,
  clock = REAL_CLOCK,
): Promise<DurableParts> {
  const { subscriptions: records, search } = store;
  const uptime = new Uptime(await records.uptime(), clock);
  const attachments = new Attachments({ records, feed, uptime, peers, logger });
  return {
    attachments,
    durables: new Durables({ records, feed, uptime, attachments, search }),
    backlogs: new Backlogs(store, uptime),
  };
}
