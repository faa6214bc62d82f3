import type { Database } from './engine.ts';

export class UnattendedRecords {
  constructor(_db: Database) {}
}
