import type { IncomingMessage, ServerResponse } from 'node:http';
import pLimit from 'p-limit';
import type { Caller } from '../../access/authenticate.ts';
import { requireRole } from '../../access/roles.ts';
import type { Backups } from '../../backup/backups.ts';
import { backupTooLarge, MAX_BACKUP_BYTES } from '../../model/backup.ts';
import { Failure } from '../../model/failure.ts';
import type { Download } from '../../store/backups.ts';
import type { TransportOptions } from './http.ts';
import { readBody } from './large-bodies.ts';
import { requireMethod, sendError, sendJson } from './respond.ts';
import type { Hold } from './transfers.ts';

export type BackupFiles = Pick<Backups, 'upload' | 'download'>;

type Route = (request: IncomingMessage, response: ServerResponse, path: string) => Promise<void>;

interface Transfer {
  request: IncomingMessage;
  response: ServerResponse;
  caller: Caller;
  hold: Hold;
}

const PATH = /^\/backups(?:\/([^/]+))?$/;
/** How many are parsed, sealed or opened at once. No slot ever waits for a client. */
const FILES_AT_ONCE = 2;
/** A client that stalls for this long is cut off. */
const STALLED_MS = 30_000;

export function isBackupPath(path: string): boolean {
  return PATH.test(path);
}

function formatOf({ url = '' }: IncomingMessage): Download['format'] {
  const format = new URLSearchParams(/\?.*/.exec(url)?.[0]).get('format') ?? 'json';
  if (format === 'json' || format === 'xml') return format === 'xml' ? 'XML' : 'ORIGINAL';
  throw new Failure('INVALID_INPUT', '`format` must be json or xml.', { field: 'format' });
}

/** `POST /backups` and `GET /backups/:id`. The caller has checked Host and Origin. */
export function createBackupRoutes(
  backups: BackupFiles,
  { admission, transfers, logger }: Omit<TransportOptions, 'operations'>,
): Route {
  const limit = pLimit(FILES_AT_ONCE);

  async function upload({ request, response, caller, hold }: Transfer): Promise<void> {
    response.setTimeout(STALLED_MS);
    const bytes = await readBody(request, hold, { free: 0, limit: MAX_BACKUP_BYTES });
    if (!bytes) throw backupTooLarge();
    response.setTimeout(0);
    const { id, kind, sha256, size, contents } = await limit(async () => {
      caller.confirm();
      return backups.upload(bytes, caller.principal);
    });
    const { summary, isVhost, vhost, omitted, containsCredentials } = contents;
    response.setHeader('location', `backups/${id}`);
    sendJson(response, 201, { id, summary, kind, sha256, size, isVhost, vhost, omitted, containsCredentials });
  }

  function download({ request, response, caller, hold }: Transfer, id: string): Promise<void> {
    const format = formatOf(request);
    const address = request.socket.remoteAddress ?? null;
    return limit(async () => {
      if (request.socket.destroyed) return;
      caller.confirm();
      const bytes = await backups.download(id, format, caller.principal, address);
      const extension = format === 'XML' ? 'xml' : 'json';
      response.setTimeout(STALLED_MS).writeHead(200, {
        'content-type': `application/${extension}`,
        'content-length': bytes.length,
        'content-disposition': `attachment; filename="tapline-${id}.${extension}"`,
      });
      hold.sending(bytes.length, () => response.destroy());
      response.end(bytes);
    });
  }

  return async (request, response, path) => {
    const ended = new AbortController();
    response.once('close', () => ended.abort());
    try {
      const caller = await admission.admit(request.headers.authorization, request.socket.remoteAddress);
      requireRole(caller.principal, 'admin');
      const [, id] = PATH.exec(path) ?? [];
      const remedy = 'Upload with POST /backups, and download with GET /backups/<id>.';
      requireMethod(response, [id === undefined ? 'POST' : 'GET'], remedy);
      const hold = transfers.holdFor(caller.principal.id, ended.signal);
      const transfer = { request, response, caller, hold };
      await (id === undefined ? upload(transfer) : download(transfer, id));
    } catch (error) {
      // What is left is discarded, so that the client gets as far as reading the answer.
      request.resume();
      sendError(response, error, logger);
    }
  };
}
