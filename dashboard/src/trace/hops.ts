interface Timed {
  capturedAt: string;
  sentAt?: string | null;
}

export type Clock = keyof Timed;

/** A hop that is missing may have come this long before the first that was found, or after the last. */
const MARGIN_MS = 60_000;
/** A copy that was stored this long after it was sent has waited in its buffer. */
const LATE_MS = 2000;

/** The gateway's, unless copies waited, as in an outage. Then the producers' tell more, if each hop has its own time. */
export function clockFor(hops: readonly Timed[]): Clock {
  const isLate = hops.some(({ capturedAt, sentAt }) => sentAt && Date.parse(capturedAt) - Date.parse(sentAt) > LATE_MS);
  const times = new Set(hops.flatMap(({ sentAt }) => sentAt ?? []));
  return isLate && times.size === hops.length ? 'sentAt' : 'capturedAt';
}

/** When a further hop could have been. With none found, at any time. */
export function spanOf(hops: readonly Timed[]): { from: number; to: number } {
  const times = hops.flatMap(({ capturedAt, sentAt }) => [capturedAt, sentAt ?? capturedAt].map(Date.parse));
  if (times.length === 0) return { from: 0, to: Infinity };
  return { from: Math.max(0, Math.min(...times) - MARGIN_MS), to: Math.max(...times) + MARGIN_MS };
}

export function elapsed(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}
