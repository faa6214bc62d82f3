import type { IncomingMessage, ServerResponse } from 'node:http';
import { Failure } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import { toClientError } from '../errors.ts';
import type { Admission } from '../guards/admission.ts';
import { sendError } from './respond.ts';

export type RenderMetrics = () => Promise<{ type: string; text: string }>;

const STATUS: Record<string, number> = { FORBIDDEN: 403, INVALID_INPUT: 405 };

/** `GET /metrics`, for any role. The caller has checked Host and Origin. */
export function createMetricsRoute(
  render: RenderMetrics,
  admission: Admission,
  logger: Logger,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  return async ({ headers, socket, method }, response) => {
    try {
      const { principal } = await admission.admit(headers.authorization, socket.remoteAddress);
      if (principal.narrowing) {
        throw new Failure(
          'FORBIDDEN',
          `Metrics name every broker and tap, and the grant of ${principal.id} is narrowed.`,
        );
      }
      if (method !== 'GET' && method !== 'HEAD') {
        response.setHeader('allow', 'GET, HEAD');
        throw new Failure('INVALID_INPUT', 'Read metrics with GET /metrics.');
      }
      const { type, text } = await render();
      response.writeHead(200, { 'content-type': type }).end(text);
    } catch (error) {
      const shown = toClientError(error, 'execution', logger);
      sendError(response, shown, STATUS[String(shown.extensions.code)] ?? 500);
    }
  };
}
