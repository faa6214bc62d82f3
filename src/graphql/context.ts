import type { AuditTrail } from '../access/audit.ts';
import type { Scope } from '../access/grant.ts';
import type { Backups } from '../backup/backups.ts';
import type { Restores } from '../backup/restores.ts';
import type { Logger } from '../model/logger.ts';
import type { Principal } from '../model/principal.ts';
import type { Fleet } from '../port/fleet.ts';
import type { QueueJobs } from '../queues/jobs/queue-jobs.ts';
import type { Queues } from '../queues/queues.ts';
import type { Looks } from '../queues/reading/looks.ts';
import type { Replays } from '../queues/replay/replays.ts';
import type { Sends } from '../queues/sending/sends.ts';
import type { Handover } from '../reconcile/changes/handover.ts';
import type { Routings } from '../reconcile/changes/routings.ts';
import type { Taps } from '../reconcile/changes/taps.ts';
import type { ResourceFiles } from '../reconcile/files/files.ts';
import type { Owned } from '../reconcile/owned.ts';
import type { Placement } from '../reconcile/placement/placement.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import type { StatusFeed } from '../reconcile/status/feed.ts';
import type { Store } from '../store/store.ts';
import type { Backlogs } from '../stream/durable/backlogs.ts';
import type { Durables } from '../stream/durable/durables.ts';
import type { Feed } from '../stream/feed.ts';
import type { History } from '../stream/history/history.ts';
import type { Rates } from '../stream/rates.ts';

/** A caller whose grant is narrowed gets what `within` gives. */
export type Narrowable<Service> = Service & { within(scope: Scope): Service };

/** A vendor adds its own. Each is a `Part`, which the gateway runs. */
// biome-ignore lint/suspicious/noEmptyInterface: the vendors fill it
export interface VendorServices {}

/** What a vendor's GraphQL module may export. */
export interface VendorApi {
  services?(core: CoreServices): Partial<VendorServices>;
}

export interface CoreServices {
  fleet: Fleet;
  audit: AuditTrail;
  store: Store;
  logger: Logger;
  /** The reconciler's. */
  intervalMs: number;
}

/** The feed, rates and durables need no narrowing: each takes a tap, which only the narrowable ones give out. */
export interface Services extends VendorServices {
  fleet: Narrowable<Fleet>;
  audit: AuditTrail;
  taps: Narrowable<Taps>;
  routings: Narrowable<Routings>;
  handover: Narrowable<Handover>;
  files: Narrowable<ResourceFiles>;
  owned: Narrowable<Owned>;
  statusFeed: Narrowable<Pick<StatusFeed, 'open'>>;
  feed: Feed;
  durables: Durables;
  backlogs: Narrowable<Backlogs>;
  history: Narrowable<History>;
  rates: Rates;
  backups: Narrowable<Backups>;
  restores: Narrowable<Restores>;
  queues: Narrowable<Queues>;
  looks: Narrowable<Looks>;
  queueJobs: Narrowable<QueueJobs>;
  sends: Narrowable<Sends>;
  replays: Narrowable<Replays>;
  placement: Pick<Placement, 'gateways' | 'writerOf'>;
  reconciler: Pick<Reconciler, 'warnings'>;
}

export interface Context extends Services {
  principal: Principal;
  /** What a client that reconnects sent as `Last-Event-ID`. */
  resumeAfter?: string | undefined;
}
