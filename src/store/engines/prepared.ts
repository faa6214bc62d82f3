import { remember } from '../../model/memo.ts';
import type { Database } from './engine.ts';

/** For a frequent query with placeholders. It is built once for each database, since that costs more than running it. */
export function prepared<Query>(build: (db: Database) => { prepare(name: string): Query }): (db: Database) => Query {
  return remember((db: Database) => build(db).prepare(''), new WeakMap());
}
