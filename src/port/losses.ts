import type { Gap } from '../model/log.ts';

/** A gap, but for its times. */
export type Loss = Omit<Gap, 'from' | 'to'>;

/** An install reaches its first reading sooner than this, unless something went wrong. */
export const INSTALL_MS = 60_000;
/** A repair takes less, and gives one gap. An absence that lasts is reported now, and again when it ends. */
export const REPORT_ABSENCE_AFTER_MS = 15_000;

export function uncounted(reason: Gap['reason'], detail: string): Loss {
  return { reason, missed: null, accuracy: 'UNKNOWN', detail };
}
