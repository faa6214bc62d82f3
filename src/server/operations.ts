import {
  createSourceEventStream,
  type DocumentNode,
  type ExecutionArgs,
  type ExecutionResult,
  type GraphQLError,
  type GraphQLSchema,
  getOperationAST,
  Kind,
} from 'graphql';
import { createYoga } from 'graphql-yoga';
import type { Caller } from '../access/authenticate.ts';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { remember } from '../model/memo.ts';
import type { Principal } from '../model/principal.ts';
import type { LimitSettings } from '../model/settings.ts';
import { documentCache, PersistedQueries } from './documents.ts';
import { type Phase, toClientError } from './errors.ts';
import { estimateCost } from './guards/cost.ts';
import { documentLimits, limitExceeded, responseTooLarge, tooDeep, withinStack } from './guards/limits.ts';
import { executeWithin, meterFields, TooLarge } from './guards/response-size.ts';
import { Channels, type Member } from './streams/channels.ts';
import { eventRulesOf, resultsOf } from './streams/events.ts';
import { guardStream } from './streams/stream.ts';

interface OperationRequest {
  query: string;
  variables?: Record<string, unknown> | null | undefined;
  operationName?: string | null | undefined;
  extensions?: unknown;
  /** The id of the last event that a client got, before it reconnected. */
  resumeAfter?: string | undefined;
  caller: Caller;
  /** Aborted when the caller is gone; that ends a stream's source. */
  signal: AbortSignal;
  /** May throw to refuse an operation of this type, or with these root fields. Null stands for a fragment. */
  admit?: (type: string, rootFields: (string | null)[]) => void;
}

/** Every error in an outcome is fit for the caller, and so is the one that a stream may reject with. */
export type Outcome =
  | { kind: 'refused'; errors: GraphQLError[] }
  | { kind: 'result'; document: DocumentNode; value: ExecutionResult }
  | { kind: 'stream'; document: DocumentNode; value: Results };

/** `eventId` is that of its latest result. */
export type Results = AsyncIterableIterator<ExecutionResult> & { eventId(): string | undefined };

/** The path that every transport takes, so that limits, context and masking cannot differ between them. */
export interface Operations {
  schema(): GraphQLSchema;
  run(request: OperationRequest): Promise<Outcome>;
  /** Resolves once the operations that are running, and the sources that are closing, have finished. */
  idle(): Promise<void>;
}

/** Each error about a variable makes a copy of its value. */
const EXECUTION = { maxCoercionErrors: 5 };

/** One schema, at one path. */
export interface Endpoint<C extends object = object> {
  /** The present one. */
  schema(): GraphQLSchema;
  /** Called for each operation, and each event of a subscription. It must not read the principal's id. */
  createContext(caller: { principal: Principal; resumeAfter?: string | undefined }): C;
  /** The text of a document that the configuration lists. */
  document?(id: string): string | undefined;
}

export function createOperations(endpoint: Endpoint, limits: LimitSettings, logger: Logger): Operations {
  const { createContext } = endpoint;
  const { getEnveloped } = createYoga({
    plugins: documentLimits(limits),
    maskedErrors: false,
    // The cache is bounded in entries but not in bytes.
    parserAndValidationCache: false,
    logging: false,
  });
  const stateOf = remember((schema: GraphQLSchema) => {
    meterFields(schema);
    return { documents: documentCache(), channels: new Channels() };
  }, new WeakMap());
  const persisted = new PersistedQueries(endpoint.document);
  const pending = new Set<Promise<unknown>>();
  /** How many each principal has open. */
  const subscriptions = new Map<string, number>();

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

  /** Takes one of the principal's places for subscriptions, and returns how to give it back. */
  function reserve({ id }: Principal): () => void {
    const count = subscriptions.get(id) ?? 0;
    if (count >= limits.maxSubscriptionsPerPrincipal) throw limitExceeded(limits, 'maxSubscriptionsPerPrincipal');
    subscriptions.set(id, count + 1);
    return () => {
      const left = (subscriptions.get(id) ?? 0) - 1;
      if (left > 0) subscriptions.set(id, left);
      else subscriptions.delete(id);
    };
  }

  /** Each execution has a context of its own, so none keeps what an earlier one knew. */
  function executeAs(principal: Principal, args: ExecutionArgs): Promise<ExecutionResult | TooLarge> {
    return executeWithin(limits.maxResponseBytes, { ...args, contextValue: createContext({ principal }) });
  }

  async function open(
    args: ExecutionArgs,
    { query, variables, operationName, resumeAfter, caller, signal }: OperationRequest,
  ): Promise<ExecutionResult | Results> {
    const { principal } = caller;
    const { channels } = stateOf(args.schema);
    const unreserve = reserve(principal);
    let member: Member | undefined;
    const release = (): void => {
      unreserve();
      member?.leave();
    };
    try {
      const rules = eventRulesOf(args);
      if (rules.eventKey) member = withinStack(() => channels.join({ query, variables, operationName }, principal));
      // Each subscriber has a source of its own, so its rule, audit event, position and pace are its own too.
      const source = await createSourceEventStream({
        ...args,
        contextValue: createContext({ principal, resumeAfter }),
      });
      if (!(Symbol.asyncIterator in source)) {
        release();
        return source;
      }
      const events = source[Symbol.asyncIterator]();
      let latest: string | undefined;
      const next = resultsOf({
        source: events,
        rules,
        execute(rootValue) {
          latest = rules.eventId?.(rootValue);
          const execute = (as: Principal): Promise<ExecutionResult | TooLarge> => executeAs(as, { ...args, rootValue });
          return member ? member.resultOf(rules.eventKey?.(rootValue) ?? null, execute) : execute(principal);
        },
        tooLarge: () => limitExceeded(limits, 'maxResponseBytes'),
      });
      const close = async (): Promise<unknown> => {
        release();
        return events.return?.();
      };
      const results = guardStream(next, {
        caller,
        signal,
        close: () => track(close()).catch((err) => logger.error({ err }, 'closing a stream failed')),
        showResult: maskResult,
        showError: (error) => toClientError(error, 'execution', logger),
      });
      return Object.assign(results, { eventId: () => latest });
    } catch (error) {
      release();
      throw error;
    }
  }

  async function run(request: OperationRequest): Promise<Outcome> {
    const { variables, operationName, caller, admit } = request;
    const [schema, query] = [endpoint.schema(), persisted.textOf(request.query, request.extensions)];
    const { documents } = stateOf(schema);
    let document = documents.get(query);
    if (!document) {
      // Not its executor, which orders an object's keys by when their resolvers finish rather than by the selection.
      const { parse, validate } = getEnveloped({});
      document = withinStack<DocumentNode>(() => parse(query));
      const invalid: GraphQLError[] = withinStack(() => validate(schema, document));
      if (invalid.length > 0) return { kind: 'refused', errors: mask(invalid, 'request') };
      documents.set(query, document);
    }

    const operation = getOperationAST(document, operationName);
    if (!operation) throw new Failure('INVALID_INPUT', "operationName must name one of the document's operations.");
    const { operation: type, selectionSet } = operation;
    const rootFields = selectionSet.selections.map((each) => (each.kind === Kind.FIELD ? each.name.value : null));
    admit?.(type, rootFields);

    if (estimateCost(schema, document, operation, variables ?? {}) > limits.maxCost) {
      throw limitExceeded(limits, 'maxCost');
    }
    // A body can take long to arrive.
    caller.confirm();

    const args = { schema, document, operationName, variableValues: variables, options: EXECUTION };
    const result = await (type === 'subscription'
      ? open(args, { ...request, query })
      : executeAs(caller.principal, args));
    if (result instanceof TooLarge) {
      const errors = mask([responseTooLarge(limits, result.mutations)], 'execution');
      return { kind: 'result', document, value: { errors, data: null } };
    }
    if (Symbol.asyncIterator in result) return { kind: 'stream', document, value: result };
    if ('data' in result) return { kind: 'result', document, value: maskResult(result) };
    // Without data, either the variables were wrong or, with a path, a field's `subscribe` threw.
    const errors = result.errors ?? [];
    if (errors[0] instanceof RangeError) throw tooDeep();
    return { kind: 'refused', errors: mask(errors, errors.some(({ path }) => path) ? 'execution' : 'request') };
  }

  return {
    schema: endpoint.schema,
    run: (request) => track(run(request).catch((error) => ({ kind: 'refused', errors: mask([error], 'request') }))),
    async idle() {
      while (pending.size > 0) await Promise.allSettled(pending);
    },
  };
}
