/** How one queue stands. What the broker does not tell is null. */
export interface QueueLevel {
  vhost: string | null;
  name: string;
  /** Those in delivery included. */
  messages: number | null;
  consumers: number | null;
}

/** The queues of a node's clients: none that is Tapline's or the broker's own. */
export interface QueueLevels {
  queues: QueueLevel[];
  /** Those that are known to exist, and whose queues Tapline may not list. */
  closedVhosts: string[];
  /** For some of `queues`: the timestamp of the message at each one's head, or null. It takes and marks no message. */
  headTimes(some: readonly QueueLevel[]): Promise<(number | null)[]>;
}
