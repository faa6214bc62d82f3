import { invalid } from '../model/input.ts';

export const RATES = { least: 0.1, usual: 100, most: 10_000 };
export const BURSTS_PER_SECOND = 10;
/** After a restart of both, the broker may be up later than the gateway. */
export const BROKER_WAIT_MS = 60_000;
export const RETRY_MS = 1000;

export function checkRate(perSecond: number): void {
  if (perSecond < RATES.least || perSecond > RATES.most)
    throw invalid('perSecond', `must be from ${RATES.least} to ${RATES.most}`);
}
