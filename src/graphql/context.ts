import type { AuditTrail } from '../access/audit.ts';
import type { Backups } from '../backup/backups.ts';
import type { Restores } from '../backup/restores.ts';
import type { Principal } from '../model/principal.ts';
import type { Fleet } from '../port/fleet.ts';
import type { Queues } from '../queues/queues.ts';
import type { Replays } from '../queues/replay/replays.ts';
import type { Sends } from '../queues/sending/sends.ts';
import type { Handover } from '../reconcile/changes/handover.ts';
import type { Routings } from '../reconcile/changes/routings.ts';
import type { Taps } from '../reconcile/changes/taps.ts';
import type { Owned } from '../reconcile/owned.ts';
import type { Placement } from '../reconcile/placement/placement.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import type { StatusFeed } from '../reconcile/status/feed.ts';
import type { Backlogs } from '../stream/durable/backlogs.ts';
import type { Durables } from '../stream/durable/durables.ts';
import type { Feed } from '../stream/feed.ts';
import type { History } from '../stream/history/history.ts';
import type { Rates } from '../stream/rates.ts';
import type { TopicSubscriptions } from '../vendors/artemis/inventory/topic-subscriptions.ts';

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
