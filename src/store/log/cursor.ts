import { cursorCodec, fromOpaque, NUMBER } from '../../model/cursor.ts';
import { Failure } from '../../model/failure.ts';
import type { LogExtent, Position } from '../../model/log.ts';
import { eraOf, type Forked, forkBefore } from './forks.ts';

const NOT_A_CURSOR = 'This is not a cursor. Pass one exactly as a batch, message or gap gave it.';

/** The tap's id, the sequence and the message count, which makes a retention gap exact after its rows are gone. */
const PARTS = [/[0-9a-z]+/, NUMBER, NUMBER];
const codec = cursorCodec('1', PARTS, NOT_A_CURSOR);
/** After a fork, the era follows. */
const forkedCodec = cursorCodec('2', [...PARTS, NUMBER], NOT_A_CURSOR);

export function encodeCursor(tap: Forked, { sequence, messages }: Position): string {
  const era = eraOf(tap, sequence);
  return era ? forkedCodec.encode(tap.id, sequence, messages, era) : codec.encode(tap.id, sequence, messages);
}

/**
 * A cursor of an entry that a failover lost gives the fork, so that reading goes on with the gap and all that came
 * since. Where it is the `field` that bounds a range, no other place can stand in for it.
 */
export function decodeCursor(tap: Forked, cursor: string, field?: string): Position {
  const [owner, sequence, messages, era = 0] = (fromOpaque(cursor)?.[0] === '2' ? forkedCodec : codec).decode(cursor);
  const position = { sequence: Number(sequence), messages: Number(messages) };
  if (position.messages > position.sequence) throw new Failure('INVALID_CURSOR', NOT_A_CURSOR);
  if (owner !== tap.id) {
    throw new Failure(
      'INVALID_CURSOR',
      'This cursor belongs to another tap, or to a deleted tap of the same name. Start again from NOW or OLDEST.',
    );
  }
  const fork = forkBefore(tap, Number(era), position.sequence);
  if (!fork || !field) return fork ?? position;
  throw new Failure('INVALID_CURSOR', `\`${field}\` names an entry that a failover of the store has lost.`, { field });
}

/** The place that a cursor names in the tap's log. `field` is the input that gave it, where there are several. */
export function positionOf(tap: Forked, { head }: LogExtent, cursor: string, field?: string): Position {
  const position = decodeCursor(tap, cursor, field);
  if (position.sequence <= head.sequence && position.messages <= head.messages) return position;
  const message = field
    ? `\`${field}\` lies past the tap's newest entry.`
    : "This cursor lies past the tap's newest entry, as it would after the store was restored. Start again from NOW or OLDEST.";
  throw new Failure('INVALID_CURSOR', message, field ? { field } : {});
}
