import type { Logger } from '../../model/logger.ts';
import type { Peers } from '../../model/peers.ts';
import type { SubscriptionRecords } from '../../store/subscriptions/subscriptions.ts';
import type { Uptime } from './uptime.ts';

/** Another gateway's reading of the clock may lag by a poll, which must not shorten a timeout. */
const SKEW_MS = 2000;

export interface ReclaimParts {
  records: SubscriptionRecords;
  uptime: Uptime;
  peers: Peers;
  logger: Logger;
}

/** Moves the shared clock, starts it for the readers of dead gateways, and reclaims what has run out. */
export async function reclaimIdle({ records, uptime, peers, logger }: ReclaimParts): Promise<void> {
  uptime.keep(await records.shareUptime(uptime.now()));
  // In this order, so that a gateway which has only just joined is not taken for dead.
  const reading = await records.gateways();
  const living = new Set([...(await peers.living()), peers.self]);
  const dead = reading.filter((gateway) => !living.has(gateway));
  if (dead.length > 0) await records.abandon(dead, uptime.now());
  for (const { principal, name, tapId } of await records.reclaim(uptime.now() - (living.size > 1 ? SKEW_MS : 0)))
    logger.warn({ principal, name, tapId }, 'idle subscription reclaimed');
}
