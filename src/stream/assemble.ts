import type { LogEntry } from '../model/log.ts';
import type { Logger } from '../model/logger.ts';
import { type Part, repeat } from '../model/part.ts';
import type { Peers } from '../model/peers.ts';
import type { Membership } from '../store/gateways/membership.ts';
import type { Store } from '../store/store.ts';
import { Attachments } from './durable/attachments.ts';
import { Backlogs } from './durable/backlogs.ts';
import { Durables } from './durable/durables.ts';
import { REAL_CLOCK, Uptime } from './durable/uptime.ts';
import { Feed } from './feed.ts';
import { History } from './history/history.ts';
import { Rates } from './rates.ts';
import { Retention } from './retention.ts';

const INTERVAL_MS = 1000;
const LOG_CHANGED = 'log';

/** It runs retention and the upkeep of durable subscriptions. Stop it after the server, whose readers it signs off. */
export interface Stream extends Part {
  services: { feed: Feed; history: History; rates: Rates; durables: Durables; backlogs: Backlogs };
  /** Wakes the tap's readers on every gateway. Without the entries that were just committed, they ask the store. */
  notify(tapId: string, entries?: readonly LogEntry[]): void;
}

export async function assembleDurables(
  store: Store,
  feed: Feed,
  peers: Peers,
  logger: Logger,
  clock = REAL_CLOCK,
): Promise<{ durables: Durables; backlogs: Backlogs; attachments: Attachments }> {
  const { subscriptions: records, search } = store;
  const uptime = new Uptime(await records.uptime(), clock);
  const attachments = new Attachments({ records, feed, uptime, peers, logger });
  return {
    attachments,
    durables: new Durables({ records, feed, uptime, attachments, search }),
    backlogs: new Backlogs(store, uptime),
  };
}

export async function assembleStream(store: Store, peers: Membership, logger: Logger): Promise<Stream> {
  const feed = new Feed(store.reader);
  const retention = new Retention(store);
  const { attachments, ...durable } = await assembleDurables(store, feed, peers, logger);
  peers.hear(LOG_CHANGED, (tapId) => feed.notify(tapId));
  return {
    services: { feed, history: new History(store), rates: new Rates(store), ...durable },
    notify(tapId, entries) {
      if (entries) feed.appended(tapId, entries);
      else feed.notify(tapId);
      if (peers.hasCompany) peers.tell(LOG_CHANGED, tapId);
    },
    async run(signal) {
      const loop = { name: 'retention', intervalMs: INTERVAL_MS, logger, signal };
      await Promise.all([
        repeat(loop, () => retention.runOnce(new Date(), signal)),
        attachments.run(INTERVAL_MS, signal),
      ]);
    },
  };
}
