import { createClient } from 'graphql-ws/client';
import type { TypedDocumentString } from '../generated/graphql.ts';
import { ENDPOINT, NO_ANSWER, type Problem, reportErrors } from './client.ts';
import { credentials } from './session.ts';

const PING_MS = 10_000;
/** A connection that has said nothing for this long is taken for dead. */
const SILENCE_MS = 25_000;

/**
 * Runs a subscription on a socket of its own, and resolves when it ends: with a problem, unless it completed or was
 * aborted. It does not retry, because graphql-ws would resend the first variables and not the last cursor.
 */
export function subscribe<Data, Variables extends Record<string, unknown>>(
  document: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  onData: (data: Data) => void,
  signal: AbortSignal,
): Promise<Problem | undefined> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve(undefined);
    let isOver = false;
    let heardAt = performance.now();
    const client = createClient({
      url: ENDPOINT.href.replace(/^http/, 'ws'),
      connectionParams: credentials,
      retryAttempts: 0,
      keepAlive: PING_MS,
      on: { message: () => (heardAt = performance.now()) },
    });
    const watchdog = setInterval(() => performance.now() - heardAt > SILENCE_MS && end(NO_ANSWER), PING_MS);
    const abort = (): void => end(undefined);
    signal.addEventListener('abort', abort);

    const unsubscribe = client.subscribe<Data>(
      { query: document.toString(), variables },
      {
        next({ data, errors }) {
          if (isOver) return;
          if (errors) end(reportErrors(errors));
          else if (data) onData(data);
        },
        // Anything but a list of GraphQL errors is the socket's end.
        error: (cause) => isOver || end(Array.isArray(cause) ? reportErrors(cause) : NO_ANSWER),
        complete: () => end(undefined),
      },
    );

    function end(problem: Problem | undefined): void {
      if (isOver) return;
      isOver = true;
      clearInterval(watchdog);
      signal.removeEventListener('abort', abort);
      // With its only subscription gone, the client closes the socket.
      unsubscribe();
      resolve(problem);
    }
  });
}
