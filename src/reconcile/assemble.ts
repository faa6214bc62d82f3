import type { AuditTrail } from '../access/audit.ts';
import type { Logger } from '../model/logger.ts';
import type { Fleet } from '../port/fleet.ts';
import type { Meters } from '../port/meters.ts';
import type { Membership } from '../store/gateways/membership.ts';
import type { Store } from '../store/store.ts';
import type { Capture } from './capture-port.ts';
import { Handover } from './changes/handover.ts';
import { Routings } from './changes/routings.ts';
import { Taps } from './changes/taps.ts';
import { ResourceFiles } from './files/files.ts';
import { ReconcileLoop } from './loop.ts';
import { Owned } from './owned.ts';
import { BrokerLocks } from './placement/broker-locks.ts';
import { Leases } from './placement/leases.ts';
import { Placement } from './placement/placement.ts';
import { Reconciler } from './reconciler.ts';
import { StatusFeed } from './status/feed.ts';

interface Needs {
  store: Store;
  peers: Membership;
  fleet: Fleet;
  audit: AuditTrail;
  meters: Meters;
  capture: Capture;
  intervalMs: number;
  logger: Logger;
  signal: AbortSignal;
  onStatus(resourceId: string): void;
}

export interface ControlServices {
  taps: Taps;
  routings: Routings;
  handover: Handover;
  files: ResourceFiles;
  owned: Owned;
  statusFeed: StatusFeed;
  placement: Pick<Placement, 'gateways' | 'writerOf'>;
  reconciler: Pick<Reconciler, 'warnings'>;
}

export interface Control {
  services: ControlServices;
  loop: ReconcileLoop;
  leases: Leases;
}

export function assembleControl({ store, onStatus, ...needs }: Needs): Control {
  const { peers, fleet, signal } = needs;
  const locks = new BrokerLocks(store.locks, peers, signal);
  const records = store.fencedResources((broker) => locks.gatewayOn(broker));
  const statusFeed = new StatusFeed(records, peers, needs.logger);
  const leases = new Leases({ ...needs, records: store.leases });
  const placement = new Placement({ ...needs, locks, leases, records: store.leases });
  const reconciler = new Reconciler({
    ...needs,
    records,
    locks,
    placement,
    onStatus: (resource, isForgotten) => {
      onStatus(resource.id);
      statusFeed.publish({ resource, isForgotten });
    },
  });
  const loop = new ReconcileLoop({ ...needs, records, reconciler, placement });
  const changing = { fleet, records, reconciler, wake: (broker: string): void => loop.wake(broker) };
  const services = {
    taps: new Taps(changing),
    routings: new Routings(changing),
    handover: new Handover(changing),
    files: new ResourceFiles(changing),
    owned: new Owned(records),
    statusFeed,
    placement,
    reconciler,
  };
  return { services, loop, leases };
}
