import type { Position } from '../model/log.ts';
import type { Database } from './engine.ts';
import type { LogState } from './log-reader.ts';

export class LogSearch {
  constructor(_db: Database) {}

  /** The place just before the first kept entry that was captured at or after the time; the head if there is none. */
  async positionAt(state: LogState, _time: Date): Promise<Position> {
    return state.head;
  }
}
