import type { Ingest } from '../capture/ingest.ts';
import type { Meters } from '../model/meters.ts';

export class Metrics implements Meters {
  stored(): void {}
  reconciled(): void {}
  brokerCalls(): () => void {
    return () => undefined;
  }
  async render(_sources: { ingest: Ingest; store: object; fleet: object }): Promise<{ type: string; text: string }> {
    return { type: 'text/plain', text: '' };
  }
}
