import { Failure } from '../model/failure.ts';
import { invalid, type Maybe } from '../model/input.ts';
import type { Selection } from '../port/queues.ts';

export const DEFAULT_CAP = 1000;
export const MAX_IDS = 1000;

export interface SelectionInput {
  messageIds?: Maybe<readonly string[]>;
  filter?: Maybe<string>;
  all?: Maybe<boolean>;
  maxMessages?: Maybe<number>;
  partial?: Maybe<boolean>;
  atOnce?: Maybe<boolean>;
}

function idsFrom(given: readonly string[]): string[] {
  if (given.length === 0) throw invalid('messageIds', 'must not be empty');
  if (given.length > MAX_IDS) {
    throw new Failure('LIMIT_EXCEEDED', `\`messageIds\` may have ${MAX_IDS} ids at most.`, { field: 'messageIds' });
  }
  const bad = given.findIndex((id) => !/^[1-9]\d{0,18}$/.test(id));
  if (bad >= 0) throw invalid(`messageIds.${bad}`, "must be the broker's number for a message: its `brokerId`");
  return [...new Set(given)];
}

export function capFrom(maxMessages: Maybe<number>): number {
  if ((maxMessages ?? DEFAULT_CAP) < 1) throw invalid('maxMessages', 'must be at least 1');
  return maxMessages ?? DEFAULT_CAP;
}

/** Everything has to be asked for by name, so that a variable which was left unset takes nothing. */
export function selectionFrom({
  messageIds,
  filter = null,
  all,
  maxMessages,
  partial,
  atOnce,
}: SelectionInput): Selection {
  const isNarrowed = Boolean(messageIds) || filter !== null;
  if (all && isNarrowed) throw invalid('all', 'cannot go with `messageIds` or `filter`');
  if (!all && !isNarrowed) throw invalid('all', 'must be true, unless you give `messageIds` or `filter`');
  if (filter?.trim() === '') throw invalid('filter', 'must not be empty. To take every message, pass `all: true`');
  if (atOnce && (!all || partial || typeof maxMessages === 'number'))
    throw invalid('atOnce', 'goes with `all` alone: it can keep to no `maxMessages`');
  const ids = messageIds ? idsFrom(messageIds) : null;
  return { ids, filter, maxMessages: capFrom(maxMessages), isPartial: partial === true, isAtOnce: atOnce === true };
}
