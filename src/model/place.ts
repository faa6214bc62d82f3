/** Where something lies on a broker, which decides whether a grant covers it. */
export interface Place {
  broker: string;
  /** Null on a broker that has no vhosts, and for all of one that has. */
  vhost: string | null;
  /** Every address, exchange or queue that it touches; `ALL` for what may touch any. */
  names: readonly string[] | 'ALL';
}

/** All of a broker, or all of one vhost. */
export function whole(broker: string, vhost: string | null = null): Place {
  return { broker, vhost, names: 'ALL' };
}
