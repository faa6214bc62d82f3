import type { Fleet } from '../brokers/fleet.ts';
import type { Logger } from '../model/logger.ts';
import type { UnattendedRecords } from '../store/unattended.ts';

export class TopicSubscriptions {
  constructor(_parts: { fleet: Fleet; records: UnattendedRecords; logger: Logger; intervalMs: number }) {}

  async run(_signal: AbortSignal): Promise<void> {}
}
