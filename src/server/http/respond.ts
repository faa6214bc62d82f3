import type { ServerResponse } from 'node:http';
import type { GraphQLError } from 'graphql';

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

export function sendError(response: ServerResponse, error: GraphQLError, otherwise: number): void {
  const { status = otherwise, headers = {} } = refusalStatus(error) ?? {};
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  sendJson(response, status, { errors: [error] });
}
