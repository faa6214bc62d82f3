import type { Database } from './engine.ts';

export class Tallies {
  constructor(_db: Database) {}

  /** Retention calls this about once a second; it decides for itself when there is work. */
  async prune(_now: Date): Promise<void> {}
}
