import { isDeepStrictEqual } from 'node:util';
import type { Gap } from '../../../model/log.ts';
import { REPORT_ABSENCE_AFTER_MS, uncounted } from '../../../port/losses.ts';
import { describeRoute, type Route } from '../taps/bindings.ts';
import { coverage, distinctRoutes, listRoutes } from '../taps/routes.ts';
import type { Reading } from './reading.ts';

/** What shows, at the next reading, whether the tap has had every binding that it should have had. */
export interface Coverage {
  /** When it was last seen to have them all; the three fields below are as of then. */
  wholeAt: number;
  bound: Route[];
  bindingKeys: string[] | null;
  tracingBirths?: string[];
  absence: { routes: Route[]; since: number; isReported: boolean; wasUntraced?: boolean } | null;
}

export interface CoverageContext {
  /** The routes that Tapline has bound to this queue since the last reading. */
  rebound: readonly string[];
  isRetiring: boolean;
}

const UNTRACED =
  "For part of this time the vhost's tracing was off on a node, or could not be checked there, so the firehose may have carried nothing.";

export function newCoverage({ startedAt, bound, bindingKeys, tracingBirths }: Reading): Coverage {
  return { wholeAt: startedAt, bound, bindingKeys, tracingBirths, absence: null };
}

export function isWhole({ isUntraced, type, wanted, bound }: Reading): boolean {
  return !isUntraced && wanted.every(coverage(type, bound));
}

/** The routes whose messages may have passed the tap by since the last reading. */
function uncovered(last: Coverage, reading: Reading, { rebound }: CoverageContext): Route[] {
  const { type, bound, wanted } = reading;
  const rebuilt = new Set(rebound);
  const present = new Set(bound.map(describeRoute).filter((name) => !rebuilt.has(name)));
  const heldThroughout = last.bound.filter((route) => present.has(describeRoute(route)));
  const wasCovered = coverage(type, heldThroughout);
  if (isDeepStrictEqual(last.bindingKeys, reading.bindingKeys)) return wanted.filter((route) => !wasCovered(route));
  // Under a new spec, a route that the tap never had is no loss.
  const had = new Set(last.bound.map(describeRoute));
  return wanted.filter((route) => had.has(describeRoute(route)) && !wasCovered(route));
}

export function followCoverage(
  last: Coverage,
  reading: Reading,
  context: CoverageContext,
): { coverage: Coverage; gaps: Gap[] } {
  const { endedAt: to } = reading;
  const found = context.isRetiring ? [] : uncovered(last, reading, context);
  const routes = distinctRoutes([...(last.absence?.routes ?? []), ...found]);
  // It may have been switched on again, for any tap, before a reading saw it off.
  const wasSwitchedOn = reading.tracingBirths.some((birth) => !last.tracingBirths?.includes(birth));
  const wasUntraced = reading.isUntraced || wasSwitchedOn || last.absence?.wasUntraced === true;
  const unbound = `For part of this time the tap had no binding for ${listRoutes(routes)}: production's was found late, or the tap's was deleted.`;
  const detail = [wasUntraced && UNTRACED, routes.length > 0 && unbound].filter(Boolean).join(' ');
  const gap: Gap = { ...uncounted('TAP_ABSENT', detail), from: last.wholeAt, to };
  if (context.isRetiring) return { coverage: newCoverage(reading), gaps: last.absence || wasSwitchedOn ? [gap] : [] };
  if (isWhole(reading)) return { coverage: newCoverage(reading), gaps: detail ? [gap] : [] };
  if (!detail) return { coverage: last, gaps: [] };

  const { since, isReported } = last.absence ?? { since: to, isReported: false };
  const hasNoRepair = reading.isUntraced && !reading.keepsTracing;
  const isDue = !isReported && (hasNoRepair || to - since >= REPORT_ABSENCE_AFTER_MS);
  return {
    coverage: { ...last, absence: { routes, since, isReported: isReported || isDue, wasUntraced } },
    gaps: isDue ? [gap] : [],
  };
}
