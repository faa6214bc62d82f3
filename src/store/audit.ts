import type { Engine } from './engine.ts';

export class AuditRecords {
  constructor(_engine: Engine, _onChurn: (bytes: number) => void) {}
}
