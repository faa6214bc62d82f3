import { type DecodingInput, decodingFrom } from '../../message/decode/spec.ts';
import { checkedText, filterFrom, type MessageFilterInput } from '../../message/filter/filter.ts';
import { matcherOf, type Verdict } from '../../message/filter/matcher.ts';
import type { Decoding } from '../../model/decoding.ts';
import { Failure } from '../../model/failure.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import type { QueuedMessage } from '../../port/queues.ts';
import { MAX_IDS } from '../selection.ts';
import { groupingBy, groupKeyOf } from './grouping.ts';
import { keyOf } from './key.ts';

/** With where it is, and how its body is to be read. */
export interface PlacedMessage extends QueuedMessage {
  broker: string;
  node: string;
  queue: string;
  decode?: Decoding | undefined;
}

export interface ChoiceInput {
  ids?: Maybe<readonly string[]>;
  filter?: Maybe<MessageFilterInput>;
  group?: Maybe<string>;
  by?: Maybe<string>;
  decode?: Maybe<DecodingInput>;
}

export interface Choice {
  decode: Decoding | undefined;
  verdictOn(message: PlacedMessage): Verdict;
  /** Whether it leaves any message out. */
  isNarrowed: boolean;
  /** The ids that no message so far has had. */
  missingIds: Set<string>;
}

function idsFrom(given: Maybe<readonly string[]>): Set<string> | null {
  if (given?.length === 0) throw invalid('ids', 'must not be empty');
  if (given && given.length > MAX_IDS)
    throw new Failure('LIMIT_EXCEEDED', `\`ids\` may have ${MAX_IDS} ids at most.`, { field: 'ids' });
  return given ? new Set(given.map((id, index) => checkedText(id, `ids.${index}`))) : null;
}

function groupFrom({ group, by }: ChoiceInput): Choice['verdictOn'] | null {
  if (typeof group !== 'string') return null;
  if (!/^[\da-f]{32}$/.test(group)) throw invalid('group', 'is not the `key` of a group');
  const grouping = groupingBy(by);
  return (message) => {
    const member = grouping(message);
    return member ? (groupKeyOf(member) === group ? 'MATCH' : 'NO_MATCH') : 'UNSURE';
  };
}

export function choiceFrom(input: ChoiceInput): Choice {
  const [ids, filter, isInGroup] = [idsFrom(input.ids), filterFrom(input.filter), groupFrom(input)];
  if (filter?.capturedFrom !== undefined || filter?.capturedBefore !== undefined)
    throw invalid('filter', 'cannot ask when a waiting message was captured. Use `sentAt` or `origin.at` in `where`');
  const [matches, missingIds] = [filter && matcherOf(filter), new Set(ids)];
  function isNamed(message: PlacedMessage): boolean {
    const named = [message.envelope.messageId ?? null, keyOf(message)].filter((id) => id !== null && ids?.has(id));
    for (const id of named) missingIds.delete(id as string);
    return named.length > 0;
  }
  return {
    decode: decodingFrom(input.decode) ?? undefined,
    isNarrowed: Boolean(ids || filter || isInGroup),
    missingIds,
    verdictOn(message) {
      if (ids && !isNamed(message)) return 'NO_MATCH';
      const membership = isInGroup?.(message) ?? 'MATCH';
      if (membership === 'NO_MATCH') return membership;
      const verdict = matches?.(message, message) ?? 'MATCH';
      // A header that the broker cut could decide it either way.
      if (matches && message.glimpse?.cutHeaders.length) return 'UNSURE';
      return verdict === 'MATCH' ? membership : verdict;
    },
  };
}
