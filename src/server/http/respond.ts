import type { ServerResponse } from 'node:http';
import type { GraphQLError } from 'graphql';
import { type ErrorCode, Failure } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import { toClientError } from '../errors.ts';

const STATUS: Partial<Record<ErrorCode, number>> = {
  INVALID_INPUT: 400,
  UNSUPPORTED: 400,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  REFUSED: 409,
  LIMIT_EXCEEDED: 413,
};

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json; charset=utf-8' }).end(JSON.stringify(body));
}

/** The status and headers for a caller who was not let in, which are the same on every path. */
export function refusalStatus({
  extensions,
}: GraphQLError): { status: number; headers: Record<string, string> } | undefined {
  const { code, retryAfter } = extensions;
  if (retryAfter !== undefined) return { status: 429, headers: { 'retry-after': String(retryAfter) } };
  if (code === 'UNAUTHENTICATED') return { status: 401, headers: { 'www-authenticate': 'Bearer' } };
  return code === 'ISSUER_UNREACHABLE' ? { status: 503, headers: {} } : undefined;
}

/** `sendError` answers what it throws with 405. */
export function requireMethod(response: ServerResponse, allowed: readonly string[], remedy: string): void {
  if (allowed.includes(response.req.method ?? '')) return;
  response.setHeader('allow', allowed.join(', '));
  throw new Failure('INVALID_INPUT', remedy);
}

/** For the paths that are not GraphQL's. */
export function sendError(response: ServerResponse, error: unknown, logger: Logger): void {
  const shown = toClientError(error, 'execution', logger);
  const usual = response.hasHeader('allow') ? 405 : (STATUS[shown.extensions.code as ErrorCode] ?? 500);
  const { status = usual, headers = {} } = refusalStatus(shown) ?? {};
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  sendJson(response, status, { errors: [shown] });
}
