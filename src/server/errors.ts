import { randomUUID } from 'node:crypto';
import { GraphQLError, isValueNode } from 'graphql';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { TooFrequent } from './guards/limits.ts';

/** While a request is read, checked and given its variables, graphql-js's own errors are the caller's fault. */
export type Phase = 'request' | 'execution';

const KEPT_AT_EACH_END = 1000;

/** The one place that decides what a caller learns of an error. What it hides, it logs. */
export function toClientError(error: unknown, phase: Phase, logger: Logger): GraphQLError {
  const located = error instanceof GraphQLError ? error : undefined;
  const place = { nodes: located?.nodes, source: located?.source, positions: located?.positions, path: located?.path };
  const cause = causeOf(error);

  if (cause instanceof Failure) {
    // Around a scalar's Failure, graphql-js adds which value of which variable it was about.
    const message = phase === 'request' && located ? shortened(located.message) : cause.message;
    const field = cause.field === null ? {} : { field: cause.field };
    const wait = cause instanceof TooFrequent ? { retryAfter: cause.retryAfterSeconds } : {};
    return new GraphQLError(message, { ...place, extensions: { code: cause.code, ...field, ...wait } });
  }
  if (located && cause instanceof GraphQLError && (phase === 'request' || isAboutArgument(cause))) {
    return new GraphQLError(shortened(located.message), { ...place, extensions: { code: 'INVALID_INPUT' } });
  }

  const errorId = randomUUID();
  logger.error({ err: cause, errorId, path: located?.path }, 'operation failed');
  return new GraphQLError("Something failed inside the gateway. Its log has the cause, under this error's errorId.", {
    ...place,
    extensions: { code: 'INTERNAL', errorId },
  });
}

/** graphql-js quotes the input whole, in each of many errors. The cause comes last. */
function shortened(message: string): string {
  if (message.length <= 2 * KEPT_AT_EACH_END) return message;
  return `${message.slice(0, KEPT_AT_EACH_END)} … ${message.slice(-KEPT_AT_EACH_END)}`;
}

function causeOf(error: unknown): unknown {
  return error instanceof GraphQLError && error.originalError ? causeOf(error.originalError) : error;
}

/** A null variable in a non-null argument is found only when its field runs. */
function isAboutArgument(error: GraphQLError): boolean {
  return error.nodes?.some(isValueNode) ?? false;
}
