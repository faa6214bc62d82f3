import { cursorCodec, NUMBER } from '../../model/cursor.ts';
import { Failure } from '../../model/failure.ts';
import type { LogExtent, Position } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';

const NOT_A_CURSOR = 'This is not a cursor. Pass one exactly as a batch, message or gap gave it.';

/** The tap's id, the sequence and the message count, which makes a retention gap exact after its rows are gone. */
const codec = cursorCodec('1', [/[0-9a-z]+/, NUMBER, NUMBER], NOT_A_CURSOR);

export function encodeCursor(tapId: string, { sequence, messages }: Position): string {
  return codec.encode(tapId, sequence, messages);
}

export function decodeCursor(tapId: string, cursor: string): Position {
  const [owner, sequence, messages] = codec.decode(cursor);
  const position = { sequence: Number(sequence), messages: Number(messages) };
  if (position.messages > position.sequence) throw new Failure('INVALID_CURSOR', NOT_A_CURSOR);
  if (owner !== tapId) {
    throw new Failure(
      'INVALID_CURSOR',
      'This cursor belongs to another tap, or to a deleted tap of the same name. Start again from NOW or OLDEST.',
    );
  }
  return position;
}

/** The place that a cursor names in the tap's log. `field` is the input that gave it, where there are several. */
export function positionOf(tap: Tap, { head }: LogExtent, cursor: string, field?: string): Position {
  const position = decodeCursor(tap.id, cursor);
  if (position.sequence <= head.sequence && position.messages <= head.messages) return position;
  const message = field
    ? `\`${field}\` lies past the tap's newest entry.`
    : "This cursor lies past the tap's newest entry, as it would after the store was restored. Start again from NOW or OLDEST.";
  throw new Failure('INVALID_CURSOR', message, field ? { field } : {});
}
