import type { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { BodyKind, Mending, Message, MessageOrigin } from '../model/message.ts';
import type { QueueLevels } from './queue-levels.ts';

/** What the broker tells of a message that could not be read whole. What it does not tell is null. */
export interface Glimpse {
  kind: BodyKind | null;
  hasBytes: boolean;
  /** The broker's own words for a body whose bytes it does not give. */
  rendering: string | null;
  size: number | null;
  /** The names of the headers and properties whose values the broker cut. */
  cutHeaders: string[];
}

/** A message that waits in a queue. */
export interface QueuedMessage extends Message {
  /** The broker's, in decimal; null where it gives none. */
  id: string | null;
  /** What tells it from a message with the same content, and outlasts a look. Null if its `id` has to do. */
  mark: string | null;
  glimpse: Glimpse | null;
  origin: MessageOrigin | null;
  redelivered: boolean;
  expiresAt: number | null;
}

/** Where one message of a batch goes. */
export interface Transfer {
  index: number;
  /** A queue's name; null deletes it. */
  to: string | null;
  /** It then arrives as it first did. Otherwise it keeps its origin. */
  isRetry: boolean;
  mending: Mending | null;
}

/**
 * Null if the message has left its queue. Otherwise it is still there: for a reason of its own, in words, or for a
 * failure that ends the work. After an `InDoubt`, its target may have a copy.
 */
export type TransferOutcome = null | string | Failure;

export interface QueueBatch {
  messages: QueuedMessage[];
  /** Until the next batch is asked for. An original goes only once its target is known to have the copy. */
  act(transfers: readonly Transfer[]): Promise<TransferOutcome[]>;
}

export interface QueueReading {
  /** Null for a look, which cannot `act`. */
  targets: readonly string[] | null;
  /** The most messages in a batch. */
  size: number;
  /** Aborted when the gateway stops. */
  signal: AbortSignal;
}

export interface PlannedWork {
  targets: readonly string[];
  isRetry: boolean;
  isMended: boolean;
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
  /** All that it holds, those in delivery included, and what reading them all does to it. */
  survey(): Promise<{ count: number; hazards: Hazard[] }>;
  /** To the end that the queue had at the start. Whatever is not acted on stays, however the reading ends. */
  read(reading: QueueReading): AsyncGenerator<QueueBatch, void>;
  /** The `placeName` of a queue beside this one that messages can go to, or null. */
  findTarget(name: string): Promise<string | null>;
  workHazards(work: PlannedWork): Promise<Hazard[]>;
  /** Changes nothing. */
  prepare(action: BulkAction, selection: Selection): Promise<PreparedBulk>;
}

export interface QueuesFacet {
  /** Whether a look at a queue leaves it exactly as it was. */
  browsesFreely: boolean;
  /** Whether every node shows the same queues. Otherwise each has its own. */
  spansNodes: boolean;
  levels(node: string): Promise<QueueLevels>;
  /** The vhost that is meant; null where there are none. Throws if one is given there. */
  vhostOf(given: string | null): string | null;
  /** Null if the node has no such queue. */
  open(node: string, vhost: string | null, name: string): Promise<QueueHandle | null>;
}
