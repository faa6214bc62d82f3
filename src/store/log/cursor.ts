import { cursorCodec, NUMBER } from '../../model/cursor.ts';
import { Failure } from '../../model/failure.ts';
import type { Position } from '../../model/log.ts';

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
