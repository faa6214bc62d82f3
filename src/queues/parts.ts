import type { AuditTrail } from '../access/audit.ts';
import { writeToBroker } from '../access/broker-writes.ts';
import type { Logger } from '../model/logger.ts';
import type { Fleet } from '../port/fleet.ts';
import type { BrokerWrite } from '../port/queues.ts';

/** What the operations on messages work with. */
export interface QueueParts {
  fleet: Fleet;
  audit: AuditTrail;
  logger: Logger;
  /** Aborted when the gateway stops. */
  signal: AbortSignal;
}

export function writerTo(
  { audit, logger, signal }: QueueParts,
  broker: string,
  node: string,
  actor: string,
): BrokerWrite {
  return (step, work) =>
    writeToBroker({ broker, node, actor, audit, logger: logger.child({ broker }), signal }, step, work);
}
