import { and, eq } from 'drizzle-orm';
import type { Position } from '../model/log.ts';
import type { Database } from './engine.ts';
import type { LogState } from './log-reader.ts';
import { entries } from './tables.ts';

export class LogSearch {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** The place just before the first kept entry that was captured at or after the time; the head if there is none. */
  async positionAt(state: LogState, time: Date): Promise<Position> {
    let found = state.trimmed;
    for (let low = found.sequence, high = state.head.sequence; low < high; ) {
      const sequence = Math.ceil((low + high) / 2);
      const [row] = await this.#db
        .select({ messages: entries.messages, capturedAt: entries.capturedAt })
        .from(entries)
        .where(and(eq(entries.log, state.key), eq(entries.sequence, sequence)));
      if (row && row.capturedAt >= time) high = sequence - 1;
      else low = sequence;
      // A row that retention has deleted meanwhile leaves the answer earlier, where reading gives a gap.
      if (row && low === sequence) found = { sequence, messages: row.messages };
    }
    return found;
  }
}
