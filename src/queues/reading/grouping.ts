import { createHash } from 'node:crypto';
import { checkedText, MAX_WHERE_LENGTH } from '../../message/filter/filter.ts';
import { evaluatorOf } from '../../message/filter/matcher.ts';
import type { Decoding } from '../../model/decoding.ts';
import { Failure } from '../../model/failure.ts';
import type { Maybe } from '../../model/input.ts';
import type { MessageOrigin } from '../../model/message.ts';
import type { QueuedMessage } from '../../port/queues.ts';

const MAX_VALUE_LENGTH = 1000;
/** What differs between two errors of one cause: UUIDs, and numbers of four digits or more. */
const VARYING = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{4,}/gi;

export interface Label extends Pick<MessageOrigin, 'address' | 'queue' | 'reason' | 'error'> {
  value: string | null;
}

export interface Membership {
  label: Label;
  /** The error, without what varies. */
  pattern: string | null;
  /** Equal for the messages of one group, and for no others. */
  identity: string;
}

type Grouped = QueuedMessage & { node: string; queue: string; decode?: Decoding | undefined };

/** Null if a message's value cannot be known. */
export type Grouping = (message: Grouped) => Membership | null;

const NO_LABEL: Label = { address: null, queue: null, reason: null, error: null, value: null };

/** A copy, since a slice would keep the whole text in memory. */
const shortened = (text: Maybe<string>): string | null =>
  typeof text === 'string' ? Buffer.from(text.slice(0, MAX_VALUE_LENGTH)).toString() : null;

function checkedEvaluator(by: string): ReturnType<typeof evaluatorOf> {
  try {
    return evaluatorOf(checkedText(by, 'by', MAX_WHERE_LENGTH));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure(error.code, error.message.replace('`where`', '`by`'), { field: 'by' });
  }
}

const byCause: Grouping = ({ origin }) => {
  const { address = null, queue = null, reason = null, error } = origin ?? {};
  const label = { address, queue, reason, error: shortened(error), value: null };
  const pattern = label.error?.replace(VARYING, '…') ?? null;
  return { label, pattern, identity: JSON.stringify([address, queue, reason, pattern]) };
};

/** By origin, reason and error, or else by the value of an expression. */
export function groupingBy(by: Maybe<string>): Grouping {
  if (!by?.trim()) return byCause;
  const evaluate = checkedEvaluator(by);
  return (message) => {
    const found = evaluate(message, message);
    if (found === undefined) return null;
    const value = shortened(found);
    return { label: { ...NO_LABEL, value }, pattern: null, identity: JSON.stringify([value]) };
  };
}

/** It goes into links, so it is short and quotes nothing of a message. */
export function groupKeyOf({ identity }: Membership): string {
  return createHash('sha256').update(identity).digest('hex').slice(0, 32);
}
