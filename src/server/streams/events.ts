import { type ExecutionArgs, type ExecutionResult, getNamedType } from 'graphql';
import { collectFields } from 'graphql/execution/collectFields.js';
import { buildExecutionContext } from 'graphql/execution/execute.js';
import type { Failure } from '../../model/failure.ts';
import { TooLarge } from '../guards/response-size.ts';

/** What a subscription field, or its type, may say of its events in `extensions`. */
interface EventRules {
  /**
   * Events with one key must be alike in all that a resolver reads of them, for the same document and variables.
   * Null, like a field without this rule, is never shared.
   */
  eventKey?(event: unknown): string | null;
  /** What a client sends back as `Last-Event-ID`, to go on after this event. */
  eventId?(event: unknown): string;
  /** Smaller events that together say the same, in order. Null if it is as small as can be. */
  splitEvent?(event: unknown): unknown[] | null;
}

/** Those of the field that the executor will subscribe to, through fragments and directives. */
export function eventRulesOf(args: ExecutionArgs): EventRules {
  const context = buildExecutionContext(args);
  const type = args.schema.getSubscriptionType();
  if (!type || !('schema' in context)) return {};
  const { schema, fragments, variableValues, operation } = context;
  const [nodes] = collectFields(schema, fragments, variableValues, type, operation.selectionSet).values();
  const field = type.getFields()[nodes?.[0]?.name.value ?? ''];
  return field ? ({ ...getNamedType(field.type).extensions, ...field.extensions } as EventRules) : {};
}

interface EventsOptions {
  source: AsyncIterator<unknown>;
  rules: EventRules;
  execute(event: unknown): Promise<ExecutionResult | TooLarge>;
  tooLarge(): Failure;
}

/**
 * Gives the function that pulls a subscription's next result. No event is passed over: one that is too large comes in
 * parts, and one that cannot be delivered ends the stream. The source is asked only once all parts have been taken,
 * since a durable subscription takes that to mean that they were sent.
 */
export function resultsOf({
  source,
  rules,
  execute,
  tooLarge,
}: EventsOptions): () => Promise<IteratorResult<ExecutionResult>> {
  const waiting: unknown[] = [];
  return async () => {
    if (waiting.length === 0) {
      const step = await source.next();
      if (step.done) return step;
      waiting.push(step.value);
    }
    for (;;) {
      const event = waiting.shift();
      const result = await execute(event);
      if (!(result instanceof TooLarge)) {
        // The last error is the one that reached the root.
        if (result.data === null) throw result.errors?.at(-1);
        return { value: result };
      }
      const parts = rules.splitEvent?.(event);
      if (!parts) throw tooLarge();
      waiting.unshift(...parts);
    }
  };
}
