import type { Gap } from '../model/log.ts';
import type { Message } from '../model/message.ts';
import type { Tap } from '../model/resource.ts';
import type { BrokerWrite } from './queues.ts';

/** What an earlier drain of the same tap left in the store. */
export interface Resume {
  /** By node name. */
  checkpoints: ReadonlyMap<string, unknown>;
  /** The ids last stored in a scope, oldest first. */
  receipts(scope: string): Promise<string[]>;
}

/** How many ids of stored copies are kept for each scope. A drain leaves far fewer than this unacknowledged. */
export const RECEIPTS_KEPT = 20_000;

export interface Audit {
  startedAt: number;
  /** Copies that the broker still held. */
  held: number;
  /** The counters hint at a loss that a later audit will confirm or rule out. */
  isInDoubt: boolean;
  /** All that was sent before this time is stored, or covered by a gap. */
  completeThrough: number;
}

/** To be stored in one transaction: the gaps, then the messages, with the checkpoint and the receipt. */
export interface Intake {
  gaps: Gap[];
  messages: Message[];
  checkpoint: unknown;
  receipt: { scope: string; ids: string[] };
  /** Set when the broker's counters were read for this intake. */
  audit: Audit | null;
  /** It took as many copies as one commit may have, or left some waiting. */
  isFull: boolean;
  /**
   * Call when the store has the bulk of its work before it. Under a backlog, Artemis is asked for the next copies only now:
   * decoding them any earlier would hold up the short exchanges that open a commit, and leave the store idle.
   */
  onStoring?(): void;
  /** Call after the commit, and before asking for the next intake. */
  acknowledge(): void;
}

/** A tap's buffer on one node, being read. After any failure, close it and open another. */
export interface Drain {
  next(): Promise<Intake>;
  /** What is wrong although copies still come. */
  readonly problem: string | null;
  /** Has the counters read now, in place of when they are next due. */
  audit(): void;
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
