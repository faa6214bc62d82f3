import {
  type DocumentNode,
  type ExecutionResult,
  type GraphQLError,
  type GraphQLSchema,
  getOperationAST,
  Kind,
} from 'graphql';
import { createYoga, isAsyncIterable } from 'graphql-yoga';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import type { Principal } from '../model/principal.ts';
import type { LimitSettings } from '../model/settings.ts';
import { type Phase, toClientError } from './errors.ts';
import { documentLimits, withinStack } from './limits.ts';

export interface OperationRequest {
  query: string;
  variables?: Record<string, unknown> | null | undefined;
  operationName?: string | null | undefined;
  principal: Principal;
  /** Aborted when the caller is gone; that ends a stream's source. */
  signal: AbortSignal;
  /** May throw to refuse an operation of this type, or with these root fields. Null stands for a fragment. */
  admit?: (type: string, rootFields: (string | null)[]) => void;
}

/** Every error in an outcome is fit for the caller, and so is the one that a stream may reject with. */
export type Outcome =
  | { kind: 'refused'; errors: GraphQLError[] }
  | { kind: 'result'; document: DocumentNode; value: ExecutionResult }
  | { kind: 'stream'; document: DocumentNode; value: AsyncIterableIterator<ExecutionResult> };

/** The path that every transport takes, so that limits, context and masking cannot differ between them. */
export interface Operations {
  schema: GraphQLSchema;
  run(request: OperationRequest): Promise<Outcome>;
  /** Resolves once the operations that are running, and the sources that are closing, have finished. */
  idle(): Promise<void>;
}

interface OperationsOptions {
  schema: GraphQLSchema;
  limits: LimitSettings;
  createContext: (caller: { principal: Principal }) => object;
  logger: Logger;
}

export function createOperations({ schema, limits, createContext, logger }: OperationsOptions): Operations {
  const { getEnveloped } = createYoga({
    schema,
    plugins: documentLimits(limits),
    maskedErrors: false,
    // The cache is bounded in entries but not in bytes.
    parserAndValidationCache: false,
    logging: false,
  });
  const pending = new Set<Promise<unknown>>();

  function track<T>(work: Promise<T>): Promise<T> {
    pending.add(work);
    return work.finally(() => pending.delete(work));
  }

  function mask(errors: readonly unknown[], phase: Phase): GraphQLError[] {
    return errors.map((error) => toClientError(error, phase, logger));
  }

  function maskResult(result: ExecutionResult): ExecutionResult {
    return result.errors ? { ...result, errors: mask(result.errors, 'execution') } : result;
  }

  /** Not a generator: one that is waiting would not pass `return()` on until its next value. */
  function maskStream(
    source: AsyncIterator<ExecutionResult>,
    signal: AbortSignal,
  ): AsyncIterableIterator<ExecutionResult> {
    let released: Promise<unknown> | undefined;
    const release = async (): Promise<IteratorReturnResult<undefined>> => {
      signal.removeEventListener('abort', release);
      released ??= track(Promise.resolve(source.return?.())).catch((err) =>
        logger.error({ err }, 'closing a stream failed'),
      );
      await released;
      return { done: true, value: undefined };
    };
    if (signal.aborted) void release();
    else signal.addEventListener('abort', release);

    return {
      async next() {
        try {
          const step = await source.next();
          return step.done ? await release() : { value: maskResult(step.value) };
        } catch (error) {
          // The executor has closed the source already.
          signal.removeEventListener('abort', release);
          if (released) return { done: true, value: undefined };
          released = Promise.resolve();
          throw toClientError(error, 'execution', logger);
        }
      },
      return: release,
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  async function run({
    query,
    variables,
    operationName,
    principal,
    signal,
    admit,
  }: OperationRequest): Promise<Outcome> {
    const { parse, validate, execute, subscribe } = getEnveloped({});
    const document: DocumentNode = withinStack(() => parse(query));
    const invalid: GraphQLError[] = withinStack(() => validate(schema, document));
    if (invalid.length > 0) return { kind: 'refused', errors: mask(invalid, 'request') };

    const operation = getOperationAST(document, operationName);
    if (!operation) throw new Failure('INVALID_INPUT', "operationName must name one of the document's operations.");
    const { operation: type, selectionSet } = operation;
    const rootFields = selectionSet.selections.map((each) => (each.kind === Kind.FIELD ? each.name.value : null));
    admit?.(type, rootFields);

    const contextValue = createContext({ principal });
    const args = { schema, document, operationName, variableValues: variables, contextValue };
    const result: ExecutionResult | AsyncIterable<ExecutionResult> = await (type === 'subscription'
      ? subscribe(args)
      : execute(args));
    if (isAsyncIterable<ExecutionResult>(result)) {
      return { kind: 'stream', document, value: maskStream(result[Symbol.asyncIterator](), signal) };
    }
    if ('data' in result) return { kind: 'result', document, value: maskResult(result) };
    // Without data, either the variables were wrong or, with a path, a field's `subscribe` threw.
    const errors = result.errors ?? [];
    return { kind: 'refused', errors: mask(errors, errors.some(({ path }) => path) ? 'execution' : 'request') };
  }

  return {
    schema,
    run: (request) => track(run(request).catch((error) => ({ kind: 'refused', errors: mask([error], 'request') }))),
    async idle() {
      while (pending.size > 0) await Promise.allSettled(pending);
    },
  };
}
