import type { AuditTrail } from '../access/audit.ts';
import type { Backups } from '../backup/backups.ts';
import type { Restores } from '../backup/restores.ts';
import type { Fleet } from '../brokers/fleet.ts';
import type { Backlogs } from '../capture/durable/backlogs.ts';
import type { Durables } from '../capture/durable/durables.ts';
import type { Feed } from '../capture/feed.ts';
import type { History } from '../capture/history.ts';
import type { Rates } from '../capture/rates.ts';
import type { Principal } from '../model/principal.ts';
import type { Queues } from '../operate/queues.ts';
import type { Replays } from '../operate/replay/replays.ts';
import type { Sends } from '../operate/sends.ts';
import type { TopicSubscriptions } from '../operate/topic-subscriptions.ts';
import type { Handover } from '../reconcile/handover.ts';
import type { Owned } from '../reconcile/owned.ts';
import type { Placement } from '../reconcile/placement.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import type { Routings } from '../reconcile/routings.ts';
import type { StatusFeed } from '../reconcile/status-feed.ts';
import type { Taps } from '../reconcile/taps.ts';

export interface Services {
  fleet: Fleet;
  audit: AuditTrail;
  taps: Taps;
  routings: Routings;
  handover: Handover;
  owned: Owned;
  statusFeed: StatusFeed;
  feed: Feed;
  durables: Durables;
  backlogs: Backlogs;
  history: History;
  rates: Rates;
  backups: Backups;
  restores: Restores;
  topicSubscriptions: TopicSubscriptions;
  queues: Queues;
  sends: Sends;
  replays: Replays;
  placement: Pick<Placement, 'gateways' | 'writerOf'>;
  reconciler: Pick<Reconciler, 'warnings'>;
}

export interface Context extends Services {
  principal: Principal;
}
