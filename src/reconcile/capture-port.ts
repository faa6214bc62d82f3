import type { Tap } from '../model/resource.ts';
import type { MaskMatches } from '../model/tap.ts';

/** What the reconciler needs of capture, which reads the buffers that it puts in place. */
export interface Capture {
  /** Tells running capture of a new spec before the broker gets it. */
  expect(tap: Tap): void;
  /** Captures from the node. Resolves with what keeps that from working, or null. */
  follow(tap: Tap, node: string, mayHaveMissed: boolean): Promise<string | null>;
  /** Accounts for the time up to now, before the tap is taken apart. */
  retire(tap: Tap, node: string): Promise<void>;
  /** Empties a buffer that is no longer fed. Resolves with why it has to stay for now, or null. */
  finish(tap: Tap, node: string, hasMessages: boolean): Promise<string | null>;
  unfollow(tap: Tap, node: string): Promise<void>;
  /** What the tap's mask has matched on this gateway, for each node. */
  maskMatches(tapId: string): MaskMatches[];
  /** Stops on every node, since the tap is no longer this gateway's. */
  drop(tapId: string): Promise<void>;
}
