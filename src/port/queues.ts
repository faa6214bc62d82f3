import type { Hazard } from '../model/hazard.ts';
import type { BodyKind, Envelope } from '../model/message.ts';

/** As much of a body as the broker shows. What it does not tell is null. */
export interface QueuedBody {
  kind: BodyKind | null;
  bytes: Buffer | null;
  /** The broker's own words for a body whose bytes it does not give. */
  rendering: string | null;
  size: number | null;
  isCut: boolean;
}

/** Where a message was before it was dead-lettered, expired, moved or diverted. */
export interface MessageOrigin {
  address: string | null;
  queue: string | null;
  reason: string | null;
}

/** A message that waits in a queue. */
export interface QueuedMessage {
  /** The broker's, in decimal; null where it gives none. */
  id: string | null;
  envelope: Omit<Envelope, 'bodyKind' | 'bodySize'>;
  /** The names of the headers and properties whose values the broker cut. */
  cutHeaders: string[];
  body: QueuedBody;
  origin: MessageOrigin | null;
  redelivered: boolean;
  expiresAt: number | null;
}

/** Of the waiting messages that match. */
export interface BrowseWindow {
  filter: string | null;
  offset: number;
  size: number;
}

export type BulkAction = { kind: 'retry' } | { kind: 'move'; to: string } | { kind: 'purge' };

/** With neither ids nor a filter, it takes every message that waits. */
export interface Selection {
  ids: readonly string[] | null;
  filter: string | null;
  maxMessages: number;
  /** Takes the first `maxMessages`, where it would otherwise refuse. */
  isPartial: boolean;
  /** For a purge of all: the broker's own, which takes whatever is there by then. It has no cap. */
  isAtOnce: boolean;
}

/** How many messages a change is about. */
export interface MessageTally {
  /** Those that it would act on. */
  count: number;
  /** Null if they could not be counted in time. */
  matched: number | null;
  skipped: number;
  missingIds: string[];
  targets: { name: string; count: number }[];
}

export interface BulkOutcome {
  /** Seen to have left the queue. */
  done: number;
  /** Chosen, and still in the queue. */
  left: number;
  /** What the queue holds afterwards. */
  messageCount: bigint;
}

/** `step` describes the write. */
export type BrokerWrite = (step: string, work: () => Promise<void>) => Promise<void>;

export interface PreparedBulk {
  tally: MessageTally;
  hazards: Hazard[];
  /** The addresses that messages go to. */
  reaches: string[];
  carryOut(write: BrokerWrite): Promise<BulkOutcome>;
}

/** One queue on one node. */
export interface QueueHandle {
  vhost: string | null;
  /** What a grant has to cover: its address, or in a vhost its name. */
  placeName: string;
  /** What browsing does to it. */
  browseHazards(): Promise<Hazard[]>;
  browse(window: BrowseWindow): Promise<{ messages: QueuedMessage[]; hasMore: boolean }>;
  /** Changes nothing. */
  prepare(action: BulkAction, selection: Selection): Promise<PreparedBulk>;
}

export interface QueuesFacet {
  /** Whether a look at a queue leaves it exactly as it was. */
  browsesFreely: boolean;
  /** The vhost that is meant; null where there are none. Throws if one is given there. */
  vhostOf(given: string | null): string | null;
  /** Null if the node has no such queue. */
  open(node: string, vhost: string | null, name: string): Promise<QueueHandle | null>;
}
