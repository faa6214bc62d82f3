import { sql } from 'drizzle-orm';
import type { DrainProgress } from '../../port/drain.ts';
import type { Database } from '../engines/engine.ts';
import { type Claim, isLeasedTo, isOnServer, storable } from './append.ts';

/** Saves checkpoints that come with no entries. Idle taps read their counters together, so they share a commit. */
export class IdleCheckpoints {
  readonly #db: Database;
  #waiting: { rows: object[]; saved: Promise<Set<string>> } | null = null;

  constructor(db: Database) {
    this.#db = db;
  }

  /** False if the claim is lost. A log's writer must wait for this before it saves another. */
  async save(claim: Claim, node: string, { scope, checkpoint }: DrainProgress): Promise<boolean> {
    const { log, epoch, holder, server } = claim;
    const rows = this.#waiting?.rows ?? [];
    rows.push({ log, epoch, holder, server, node, scope, state: storable(checkpoint) });
    this.#waiting ??= { rows, saved: new Promise(setImmediate).then(() => this.#write(rows)) };
    return (await this.#waiting.saved).has(`${log}:${epoch}`);
  }

  async #write(rows: object[]): Promise<Set<string>> {
    this.#waiting = null;
    const saved = (await this.#db.execute(sql`
      with held as (
        select key, logs.epoch, node, scope, state from tapline.logs
        join jsonb_to_recordset(${JSON.stringify(rows)}::text::jsonb)
          as given (log integer, epoch bigint, holder text, server text, node text, scope text, state text)
          on key = given.log and logs.epoch = given.epoch
        where ${isLeasedTo(sql`holder`, false)} and ${isOnServer(sql`server`)} order by key for no key update of logs),
      saved as (
        insert into tapline.checkpoints (log, node, scope, state) select key, node, scope, state::jsonb from held
        on conflict (log, node) do update set scope = excluded.scope, state = excluded.state)
      select key || ':' || epoch as claim from held`)) as { claim: string }[];
    return new Set(saved.map(({ claim }) => claim));
  }
}
