import type { IncomingMessage, ServerResponse } from 'node:http';
import { Failure } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import type { Gate } from '../guards/admission.ts';
import { requireMethod, sendError } from './respond.ts';

export type RenderMetrics = () => Promise<{ type: string; text: string }>;

/** `GET /metrics`, for any role. The caller has checked Host and Origin. */
export function createMetricsRoute(
  render: RenderMetrics,
  admission: Gate,
  logger: Logger,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  return async ({ headers, socket }, response) => {
    try {
      const { principal } = await admission.admit(headers.authorization, socket.remoteAddress);
      if (principal.narrowing) {
        throw new Failure(
          'FORBIDDEN',
          `Metrics name every broker and tap, and the grant of ${principal.id} is narrowed.`,
        );
      }
      requireMethod(response, ['GET', 'HEAD'], 'Read metrics with GET /metrics.');
      const { type, text } = await render();
      response.writeHead(200, { 'content-type': type }).end(text);
    } catch (error) {
      sendError(response, error, logger);
    }
  };
}
