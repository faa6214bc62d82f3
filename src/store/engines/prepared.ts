import type { Database } from './engine.ts';

/** For a frequent query with placeholders. It is built once for each database, since that costs more than running it. */
export function prepared<Query>(build: (db: Database) => { prepare(name: string): Query }): (db: Database) => Query {
  const built = new WeakMap<Database, Query>();
  return (db) => {
    if (!built.has(db)) built.set(db, build(db).prepare(''));
    return built.get(db) as Query;
  };
}
