import type { Gap } from '../model/log.ts';
import type { Message } from '../model/message.ts';
import type { Tap } from '../model/resource.ts';
import type { Copy, Inbox } from './inbox.ts';
import type { BrokerWrite } from './queues.ts';

/** What an earlier drain of the same tap left in the store. */
export interface Resume {
  /** By node name. */
  checkpoints: ReadonlyMap<string, unknown>;
  /** The ids last stored in a scope, oldest first. */
  storedIds(scope: string): Promise<string[]>;
}

/** How many ids of stored copies are kept for each scope. A drain leaves far fewer than this unacknowledged. */
export const STORED_IDS_KEPT = 20_000;
/** How often the counters are read under traffic, or while a loss is in doubt. */
export const BUSY_READING_MS = 2000;

/** What one reading of the broker's counters showed. */
export interface BufferState {
  /** When the reading began. */
  startedAt: number;
  /** Copies that the broker still held. */
  held: number;
  /** The counters hint at a loss that a later reading will confirm or rule out. */
  isInDoubt: boolean;
  /** All that was sent before this time is stored, or covered by a gap. */
  completeThrough: number;
}

/** Where a drain stands once a batch is stored. */
export interface DrainProgress {
  checkpoint: unknown;
  /** Within one scope the broker never reuses an id. */
  scope: string;
  /** The broker's ids of the batch's copies, if it gives any. */
  ids: readonly string[];
}

/** To be stored in one transaction: the gaps, then the messages, with the progress. */
export interface DrainBatch {
  gaps: Gap[];
  messages: Message[];
  progress: DrainProgress;
  /** Set when the batch accounts for a reading. */
  buffer?: BufferState;
  /** It took as much as one commit may have. */
  isFull: boolean;
  /** Call after the commit, and before asking for the next batch. */
  acknowledge(): void;
}

/**
 * A tap's buffer on one node, being consumed. Ingest decides when to read the counters and when to take copies; a
 * `Reading` means something only to its vendor. After any failure, ingest closes the drain and opens another.
 */
export interface Drain<Reading = unknown> {
  readonly inbox: Pick<Inbox<Copy>, 'alarm' | 'failure' | 'isEmpty'>;
  /** What is wrong although copies still come. */
  readonly problem?: string | null;
  /** Reads the broker's counters. It runs beside `take`, but never beside another reading. */
  read(): Promise<Reading>;
  /** When the reading after one that began at `readAt` is due. */
  dueAt(readAt: number, hasFailed: boolean): number;
  /** The first batch, which accounts for the time since the last drain. `read` is this drain's, watched by ingest. */
  start(read: () => Promise<Reading>): Promise<DrainBatch>;
  /** The gaps that a reading shows, with the copies that wait. Null if it had to be repeated, and that failed. */
  account(reading: Reading, read: () => Promise<Reading>): Promise<DrainBatch | null>;
  /** The copies that wait, as far as one commit takes them. */
  take(): DrainBatch;
  close(): Promise<void>;
}

export interface DrainRequest {
  /** The tap as it is now; its spec may change while a drain runs. */
  tap(): Tap;
  /** True once the tap is being taken apart on purpose, so that its absence is no loss. */
  isRetiring(): boolean;
  node: string;
  /** Called once the buffer is ours alone, so that nobody can store anything after what it returns. */
  resume(): Promise<Resume>;
  /** Given while the consumer of an earlier writer may linger on the buffer. Each write to end it goes through this. */
  evict?: BrokerWrite | undefined;
  /** For a write that cannot wait for the reconciler. */
  write: BrokerWrite;
  signal: AbortSignal;
}

export interface CaptureOptions {
  installationId: string;
  maxBodyBytes: number;
  /** How often an idle tap's counters are read. */
  idleCountMs: number;
}

export interface TapFacet {
  drain(request: DrainRequest): Promise<Drain>;
}
