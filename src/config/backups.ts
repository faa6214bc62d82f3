import { z } from 'zod';
import type { BackupSettings } from '../model/backup.ts';
import * as value from './values.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const DEFAULT_COUNT = 30;

export const backupKeys = {
  every: value.duration('1s', '365d').optional(),
  at: value.matching('a time of day in UTC, such as 02:30', /^(?:[01]?\d|2[0-3]):[0-5]\d$/).optional(),
};

export const keepKeys = {
  count: value.integer(1, 100_000).optional(),
  age: value.duration('1s', '3650d').optional(),
  safety: value.duration('1s', '3650d').prefault('30d'),
};

type Given = z.output<z.ZodObject<typeof backupKeys>> & { keep: z.output<z.ZodObject<typeof keepKeys>> };

export function backupSettings({ every, at, keep }: Given, context: z.RefinementCtx): BackupSettings {
  const refuse = (key: string, message: string): never => {
    context.addIssue({ code: 'custom', path: [key], message });
    return z.NEVER;
  };
  const [everyMs, isScheduled] = [every ?? DAY, every !== undefined || at !== undefined];
  if (!isScheduled && (keep.count ?? keep.age) !== undefined) {
    return refuse('keep', 'count and age apply to scheduled backups only; add every or at');
  }
  if (at !== undefined && DAY % everyMs !== 0 && everyMs % DAY !== 0) {
    return refuse('every', 'with at, expected whole days, or a duration that divides a day, such as 6h');
  }
  const [hours = 0, minutes = 0] = at?.split(':').map(Number) ?? [];
  return {
    schedule: isScheduled ? { everyMs, atMs: (hours * 60 + minutes) * MINUTE } : null,
    keep: { count: keep.count ?? (keep.age ? 1 : DEFAULT_COUNT), ageMs: keep.age ?? 0, safetyMs: keep.safety },
  };
}
