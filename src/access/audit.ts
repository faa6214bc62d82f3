import type { Logger } from '../model/logger.ts';
import type { AuditRecords } from '../store/audit.ts';

export interface AuditParts {
  records: AuditRecords;
  retentionMs: number;
  logger: Logger;
}

export class AuditTrail {
  constructor(_parts: AuditParts) {}

  async run(_signal: AbortSignal): Promise<void> {}
}
