import { Failure } from '../../model/failure.ts';
import type { Position } from '../../model/log.ts';

// Version 1 is base64url of `1:<tap id>:<sequence>:<messages>`. The message count makes a retention gap exact
// after its rows are gone.
const VERSION_1 = /^1:([0-9a-z]+):(0|[1-9]\d{0,14}):(0|[1-9]\d{0,14})$/;

export function encodeCursor(tapId: string, { sequence, messages }: Position): string {
  return Buffer.from(`1:${tapId}:${sequence}:${messages}`, 'latin1').toString('base64url');
}

export function decodeCursor(tapId: string, cursor: string): Position {
  const [, owner, sequence, messages] = VERSION_1.exec(Buffer.from(cursor, 'base64url').toString('latin1')) ?? [];
  const position = { sequence: Number(sequence), messages: Number(messages) };
  // Node's base64 decoder skips stray characters, so only the exact spelling counts.
  if (!owner || encodeCursor(owner, position) !== cursor || position.messages > position.sequence) {
    throw new Failure('INVALID_CURSOR', 'This is not a cursor. Pass one exactly as a batch, message or gap gave it.');
  }
  if (owner !== tapId) {
    throw new Failure(
      'INVALID_CURSOR',
      'This cursor belongs to another tap, or to a deleted tap of the same name. Start again from NOW or OLDEST.',
    );
  }
  return position;
}
