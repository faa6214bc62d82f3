import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import type { Caller } from '../access/authenticate.ts';
import { requireRole } from '../access/roles.ts';
import type { Backups } from '../backup/backups.ts';
import { backupTooLarge, type Download, MAX_BACKUP_BYTES } from '../model/backup.ts';
import { type ErrorCode, Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { Slots } from '../model/slots.ts';
import type { Admission } from './admission.ts';
import { toClientError } from './errors.ts';
import { sendError, sendJson } from './respond.ts';

export type BackupFiles = Pick<Backups, 'upload' | 'download'>;

type Route = (request: IncomingMessage, response: ServerResponse, path: string) => Promise<void>;

const PATH = /^\/backups(?:\/([^/]+))?$/;
/** Each holds up to 64 MiB, and its text. The others wait unread. */
const TRANSFERS_AT_ONCE = 2;
/** A client that stalls for this long loses its slot. */
const STALLED_MS = 30_000;

const STATUS: Partial<Record<ErrorCode, number>> = {
  INVALID_INPUT: 400,
  UNSUPPORTED: 400,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  REFUSED: 409,
  LIMIT_EXCEEDED: 413,
};

export function isBackupPath(path: string): boolean {
  return PATH.test(path);
}

function formatOf({ url = '' }: IncomingMessage): Download['format'] {
  const format = new URLSearchParams(/\?.*/.exec(url)?.[0]).get('format') ?? 'json';
  if (format === 'json' || format === 'xml') return format === 'xml' ? 'XML' : 'ORIGINAL';
  throw new Failure('INVALID_INPUT', '`format` must be json or xml.', { field: 'format' });
}

async function readBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > MAX_BACKUP_BYTES) break;
      chunks.push(chunk);
    }
  } catch {
    throw new Failure('INVALID_INPUT', 'The request ended before its body did.');
  }
  if (size > MAX_BACKUP_BYTES) throw backupTooLarge();
  return Buffer.concat(chunks);
}

/** `POST /backups` and `GET /backups/:id`. The caller has checked Host and Origin. */
export function createBackupRoutes(backups: BackupFiles, admission: Admission, logger: Logger): Route {
  const slots = new Slots(TRANSFERS_AT_ONCE);

  async function upload(request: IncomingMessage, response: ServerResponse, caller: Caller): Promise<void> {
    if (Number(request.headers['content-length']) > MAX_BACKUP_BYTES) throw backupTooLarge();
    const { id, kind, sha256, size, contents } = await slots.take(async () => {
      response.setTimeout(STALLED_MS);
      const bytes = await readBody(request);
      response.setTimeout(0);
      caller.confirm();
      return backups.upload(bytes, caller.principal);
    });
    const { summary, isVhost, vhost, omitted, containsCredentials } = contents;
    response.setHeader('location', `backups/${id}`);
    sendJson(response, 201, { id, summary, kind, sha256, size, isVhost, vhost, omitted, containsCredentials });
  }

  function download(request: IncomingMessage, response: ServerResponse, caller: Caller, id: string): Promise<void> {
    const format = formatOf(request);
    const address = request.socket.remoteAddress ?? null;
    return slots.take(async () => {
      if (request.socket.destroyed) return;
      caller.confirm();
      const bytes = await backups.download(id, format, caller.principal, address);
      const extension = format === 'XML' ? 'xml' : 'json';
      response.setTimeout(STALLED_MS).writeHead(200, {
        'content-type': `application/${extension}`,
        'content-length': bytes.length,
        'content-disposition': `attachment; filename="tapline-${id}.${extension}"`,
      });
      // A client that leaves early is no failure of ours.
      await finished(response.end(bytes)).catch(() => undefined);
    });
  }

  return async (request, response, path) => {
    try {
      const caller = await admission.admit(request.headers.authorization, request.socket.remoteAddress);
      requireRole(caller.principal, 'admin');
      const [, id] = PATH.exec(path) ?? [];
      const allowed = id === undefined ? 'POST' : 'GET';
      if (request.method !== allowed) {
        response.setHeader('allow', allowed);
        throw new Failure('INVALID_INPUT', 'Upload with POST /backups, and download with GET /backups/<id>.');
      }
      await (id === undefined ? upload(request, response, caller) : download(request, response, caller, id));
    } catch (error) {
      // What is left is discarded, so that the client gets as far as reading the answer.
      request.resume();
      const shown = toClientError(error, 'execution', logger);
      const status = response.hasHeader('allow') ? 405 : (STATUS[shown.extensions.code as ErrorCode] ?? 500);
      sendError(response, shown, status);
    }
  };
}
