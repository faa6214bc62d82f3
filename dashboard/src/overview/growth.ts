/** The fewest messages that a queue was seen to hold, and when it last held so few. */
export interface Low {
  depth: number;
  at: number;
}

/** Brokers keep no history of a depth, so growth is measured from what was seen here, for `keptMs` at most. */
export function nextLow(low: Low | undefined, depth: number, now: number, keptMs: number): Low {
  return low && low.depth < depth && now - low.at < keptMs ? low : { depth, at: now };
}
