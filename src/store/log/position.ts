import { Failure } from '../../model/failure.ts';
import type { LogExtent, Position } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import { decodeCursor } from './cursor.ts';

/** The place that a cursor names in the tap's log. `field` is the input that gave it, where there are several. */
export function positionOf(tap: Tap, { head }: LogExtent, cursor: string, field?: string): Position {
  const position = decodeCursor(tap.id, cursor);
  if (position.sequence <= head.sequence && position.messages <= head.messages) return position;
  const message = field
    ? `\`${field}\` lies past the tap's newest entry.`
    : "This cursor lies past the tap's newest entry, as it would after the store was restored. Start again from NOW or OLDEST.";
  throw new Failure('INVALID_CURSOR', message, field ? { field } : {});
}
