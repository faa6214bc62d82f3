import { createHash } from 'node:crypto';
import { backupTooLarge, MAX_BACKUP_BYTES } from '../model/backup.ts';
import { readUpTo } from './read-file.ts';
import { CommandError } from './terminal.ts';

export function sha256Of(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export async function readBackupFile(path: string): Promise<Buffer> {
  const bytes = await readUpTo(path, MAX_BACKUP_BYTES);
  if (bytes) return bytes;
  throw new CommandError(`${path} is too large. ${backupTooLarge().message}`);
}
