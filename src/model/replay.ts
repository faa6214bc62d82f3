/** The headers that mark a replayed message. Without hyphens, so that a JMS selector can name them. */
export const REPLAY_HEADERS = { replay: 'tapline_replay', original: 'tapline_replay_of' } as const;

/** The id of a mended message, which keeps its `messageId`. The audit trail has both. */
export const MENDED_HEADER = 'tapline_mended';

/** Of one recorded message. It is a little under what a request that carries a file may have. */
export const MAX_LINE_BYTES = 29_000_000;
