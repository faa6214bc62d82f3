import type { Destination } from '../port/sending.ts';

export const REPLAY_STATES = {
  RUNNING: 'It is sending.',
  SUCCEEDED: 'The broker accepted all `total` messages.',
  CANCELLED: 'It was cancelled. All through `cursor` was sent, and nothing after it.',
  FAILED: 'It ended short of `total`; `detail` says why.',
  INTERRUPTED: 'Its gateway stopped or was lost; `detail` says what may have been sent after `cursor`.',
} as const;

export type ReplayState = keyof typeof REPLAY_STATES;

/** The headers that mark a replayed message. Without hyphens, so that a JMS selector can name them. */
export const REPLAY_HEADERS = { replay: 'tapline_replay', original: 'tapline_replay_of' } as const;

export interface ReplayProgress {
  /** Accepted by the broker. */
  sent: number;
  /** All that was to be sent up to here was accepted. */
  cursor: string;
}

export interface ReplayEnding {
  state: Exclude<ReplayState, 'RUNNING'>;
  detail: string | null;
}

export interface Replay extends ReplayProgress {
  id: string;
  sequence: number;
  tapId: string;
  broker: string;
  node: string;
  destination: Destination;
  perSecond: number;
  total: number;
  skipped: number;
  /** The end of its range. */
  through: string;
  state: ReplayState;
  detail: string | null;
  isCancelling: boolean;
  startedAt: Date;
  startedBy: string;
  finishedAt: Date | null;
}
