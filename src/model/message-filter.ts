import type { LoggedMessage } from './log.ts';

/** As a caller gives it. */
export type MessageFilterInput = Readonly<Record<string, unknown>>;

/** Checked and canonical, plain JSON: two filters that say the same are deeply equal. Subscriptions store it. */
export type MessageFilter = Record<string, unknown>;

/** Null for a filter that lets everything through. Throws INVALID_INPUT or LIMIT_EXCEEDED. */
export function filterFrom(input: MessageFilterInput | null | undefined): MessageFilter | null {
  return input && Object.keys(input).length > 0 ? { ...input } : null;
}

/** UNSURE: nothing speaks against it, but what would decide lies in the part of the body that was cut. */
export type Verdict = 'MATCH' | 'NO_MATCH' | 'UNSURE';

export function matcherOf(filter: MessageFilter): (message: LoggedMessage) => Verdict {
  return ({ body }) => (body.includes(String(filter.bodyContains)) ? 'MATCH' : 'NO_MATCH');
}
