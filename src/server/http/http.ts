import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ExecutionResult, GraphQLError } from 'graphql';
import { createYoga, type GraphQLParams, isAsyncIterable, type Plugin } from 'graphql-yoga';
import type { Caller } from '../../access/authenticate.ts';
import { ERROR_CODES, Failure } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import type { LimitSettings } from '../../model/settings.ts';
import { toClientError } from '../errors.ts';
import type { Gate } from '../guards/admission.ts';
import type { Operations } from '../operations.ts';
import { withEventIds } from './event-ids.ts';
import { LargeBodies } from './large-bodies.ts';
import { refusalStatus } from './respond.ts';
import type { Hold, Transfers } from './transfers.ts';

export interface TransportOptions {
  operations: Operations;
  admission: Gate;
  transfers: Transfers;
  limits: LimitSettings;
  logger: Logger;
  /** Aborted when the server starts to close. */
  closing: AbortSignal;
}

interface Exchange {
  req: IncomingMessage;
  res: ServerResponse;
  /** Aborted when the response has ended or its connection is gone. */
  ended: AbortController;
}

/** Yoga reads `extensions.http` and leaves it out of the response. `spec` means "but 200 for application/json". */
interface HttpAdvice {
  status: number;
  spec?: boolean;
  headers?: Record<string, string>;
}

type Stringified = ExecutionResult & { stringify?: (result: ExecutionResult) => string };

const TOO_LARGE: HttpAdvice = { status: 413 };

/** GraphQL over HTTP and SSE. Yoga reads the request and writes the response; `operations` does what lies between. */
export function createHttpTransport(options: TransportOptions): (req: IncomingMessage, res: ServerResponse) => void {
  const { operations, admission, transfers, limits, logger, closing } = options;
  const bodies = new LargeBodies(limits, operations.schema());
  const large = new WeakSet<IncomingMessage>();
  const callers = new WeakMap<IncomingMessage, Caller>();
  /** Of the event that is being sent. */
  const eventIds = new WeakMap<IncomingMessage, string | undefined>();

  async function callerOf(req: IncomingMessage): Promise<Caller> {
    const caller = callers.get(req) ?? (await admission.admit(req.headers.authorization, req.socket.remoteAddress));
    callers.set(req, caller);
    return caller;
  }

  /** It lasts until the exchange has ended. */
  async function holdOf({ req, ended }: Exchange): Promise<Hold> {
    return transfers.holdFor((await callerOf(req)).principal.id, ended.signal);
  }

  async function answer(
    { query = '', variables, operationName, extensions }: GraphQLParams,
    { req, res, ended }: Exchange,
  ): Promise<ExecutionResult | AsyncIterable<ExecutionResult>> {
    if (typeof (operationName ?? '') !== 'string')
      throw new Failure('INVALID_INPUT', 'operationName must be a string.');
    if (large.has(req)) bodies.requireSmallDocument(query);
    let advice: HttpAdvice = { status: 400, spec: true };
    const outcome = await operations.run({
      query,
      variables,
      operationName,
      extensions,
      resumeAfter: String(req.headers['last-event-id'] ?? '') || undefined,
      caller: await callerOf(req),
      signal: ended.signal,
      admit(type, rootFields) {
        if (large.has(req)) {
          advice = TOO_LARGE;
          bodies.requireFileFields(rootFields);
        }
        if (type !== 'mutation' || req.method === 'POST') return;
        advice = { status: 405, headers: { allow: 'POST' } };
        throw new Failure('INVALID_INPUT', 'A mutation needs a POST request.');
      },
    });
    if (outcome.kind === 'refused') return { errors: outcome.errors.map((error) => advise(error, advice)) };

    // Cutting the connection, with no `complete` event, tells the client that the stream did not end by itself.
    const cut = (): void => {
      res.destroy();
      ended.abort();
    };
    const hold = await holdOf({ req, res, ended });
    // Yoga calls `stringify` in place of `JSON.stringify`.
    const held = (result: Stringified): Stringified => ({
      ...result,
      stringify(shown) {
        const json = (result.stringify ?? JSON.stringify)(shown);
        hold.sending(json.length, cut);
        return json;
      },
    });
    if (outcome.kind === 'result') {
      res.setTimeout(limits.maxStallMs);
      return held(outcome.value);
    }

    const stream = outcome.value;
    if (closing.aborted) cut();
    else if (!ended.signal.aborted) closing.addEventListener('abort', cut, { signal: ended.signal });
    res.setHeader('x-accel-buffering', 'no');
    let stall: NodeJS.Timeout | undefined;
    res.once('close', () => clearTimeout(stall));
    function show(result: ExecutionResult): ExecutionResult {
      // An error that ends the stream is about an event that was not delivered.
      eventIds.set(req, result.errors && !result.data ? undefined : stream.eventId());
      return held(result);
    }
    return asEvents(stream, show, (awaitsClient) => {
      clearTimeout(stall);
      if (!awaitsClient) hold.release();
      if (awaitsClient && !ended.signal.aborted) stall = setTimeout(cut, limits.maxStallMs);
    });
  }

  /** Gives our codes to what was thrown before an operation could run. */
  function translate(error: GraphQLError): GraphQLError {
    const { code, http } = error.extensions as { code?: string; http?: HttpAdvice };
    if (code !== undefined && code in ERROR_CODES) return error;
    const cause =
      error.originalError instanceof SyntaxError
        ? new Failure('INVALID_INPUT', 'The parameters "variables" and "extensions" must be JSON.')
        : error;
    const shown = toClientError(cause, 'request', logger);
    return advise(
      shown,
      shown.extensions.code === 'LIMIT_EXCEEDED' ? TOO_LARGE : { status: 400, ...http, spec: false },
    );
  }

  const plugin: Plugin<object, Exchange> = {
    async onRequestParse({ serverContext, requestParser, setRequestParser, fetchAPI }) {
      const { req } = serverContext;
      // An unknown caller's body is not worth reading.
      await callerOf(req);
      if (!requestParser || req.method !== 'POST') return;
      setRequestParser(async ({ url, headers }) => {
        const { bytes, isLarge } = await bodies.read(req, await holdOf(serverContext));
        if (isLarge) large.add(req);
        return requestParser(new fetchAPI.Request(url, { method: 'POST', headers, body: bytes }));
      });
    },
    onParams({ params: given, setParams, setParamsHandler }) {
      // Yoga refuses a request without a query.
      if (given?.extensions?.persistedQuery) setParams({ ...given, query: given.query ?? '' });
      setParamsHandler(({ params, context }) => answer(params, context));
    },
    onResultProcess({ result, setResult, resultProcessor, setResultProcessor, serverContext: { req } }) {
      if (isAsyncIterable(result) && resultProcessor)
        setResultProcessor(
          withEventIds(resultProcessor, () => eventIds.get(req)),
          'text/event-stream',
        );
      if (isAsyncIterable(result) || Array.isArray(result) || !result.errors) return;
      setResult({ ...result, errors: result.errors.map(translate) });
    },
  };
  const yoga = createYoga<Exchange>({
    plugins: [plugin],
    // The routes have chosen, perhaps under another server's prefix.
    graphqlEndpoint: '*',
    maxRequestBodySize: false,
    cors: false,
    graphiql: false,
    landingPage: false,
    logging: false,
    maskedErrors: false,
    multipart: false,
  });

  return (req, res) => {
    const ended = new AbortController();
    res.once('close', () => ended.abort());
    void yoga(req, res, { req, res, ended });
  };
}

function advise(error: GraphQLError, fallback: HttpAdvice): GraphQLError {
  const byCode: Record<string, HttpAdvice> = {
    FORBIDDEN: { status: 403, spec: fallback.spec ?? false },
    PERSISTED_QUERY_NOT_FOUND: { status: 200 },
    INTERNAL: { status: 500, spec: fallback.spec ?? false },
  };
  error.extensions.http = refusalStatus(error) ?? byCode[String(error.extensions.code)] ?? fallback;
  return error;
}

/**
 * SSE has no error event: a stream that fails sends its error as a result, and completes. The next result is asked
 * for once the connection has room, so from one until then the stream waits for the client.
 */
function asEvents(
  stream: AsyncIterableIterator<ExecutionResult>,
  show: (result: ExecutionResult) => ExecutionResult,
  onWait: (awaitsClient: boolean) => void,
): AsyncIterable<ExecutionResult> {
  const iterator: AsyncIterator<ExecutionResult> = {
    ...stream,
    async next() {
      onWait(false);
      const step = await stream.next().catch((error: GraphQLError) => ({ value: { errors: [error] } }));
      onWait(true);
      return step.value ? { value: show(step.value) } : step;
    },
  };
  return { [Symbol.asyncIterator]: () => iterator };
}
