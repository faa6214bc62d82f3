import { ENDPOINT, NO_ANSWER, type Problem, reportErrors, type WireError } from '../api/client.ts';
import { credentials } from '../api/session.ts';
import type { BackupRowFragment } from '../generated/graphql.ts';
import { download } from '../ui/download.ts';

const TIMEOUT_MS = 300_000;

/** The token goes in a header, so a plain link will not do. It never rejects. */
async function transfer<Result>(
  path: string,
  init: RequestInit,
  read: (response: Response) => Promise<Result>,
): Promise<{ result?: Result; problem?: Problem }> {
  try {
    const options = { headers: credentials(), cache: 'no-store', signal: AbortSignal.timeout(TIMEOUT_MS) } as const;
    const response = await fetch(new URL(path, ENDPOINT), { ...options, ...init });
    if (response.ok) return { result: await read(response) };
    // A proxy's refusal is not the gateway's JSON.
    const { errors }: { errors?: WireError[] } = await response.json().catch(() => ({}));
    const message = `The transfer was refused with HTTP status ${response.status}.`;
    return { problem: errors ? reportErrors(errors) : { code: 'REFUSED', message } };
  } catch {
    return { problem: NO_ANSWER };
  }
}

/** Saves the bytes as they come, and only once all have. */
export async function saveBackup(
  { id, broker }: BackupRowFragment,
  format: 'json' | 'xml',
): Promise<Problem | undefined> {
  const path = `backups/${encodeURIComponent(id)}?format=${format}`;
  const { result, problem } = await transfer(path, {}, (response) => response.blob());
  if (result) download(`tapline-${broker ?? 'upload'}-${id}.${format}`, result);
  return problem;
}

export function uploadBackup(file: File): Promise<{ result?: { id: string }; problem?: Problem }> {
  return transfer('backups', { method: 'POST', body: file }, (response) => response.json());
}
