/** Of an object that a caller names. */
export const MAX_NAME_LENGTH = 4096;

/** What every vendor counts of a queue. */
export const QUEUE_COUNTERS = {
  messageCount: 'Messages that it holds, those in delivery included.',
  deliveringCount: 'Messages that consumers have, and have not yet acknowledged.',
  consumerCount: 'Its consumers.',
} as const;

/** Something that one node has. Its name is unique there among its kind. */
export interface Item {
  name: string;
  counters: Partial<Record<string, bigint>>;
}

export interface Listing<Row> {
  rows: Row[];
  /** Nodes that may be active, and could not be read. Unless it is empty, rows may be missing and sums too low. */
  unreadNodes: string[];
}
