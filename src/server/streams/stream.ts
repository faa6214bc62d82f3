import type { ExecutionResult } from 'graphql';
import type { Caller } from '../../access/authenticate.ts';
import type { Failure } from '../../model/failure.ts';

type Step = IteratorResult<ExecutionResult>;

interface StreamOptions {
  caller: Caller;
  /** Aborted when the client is gone. */
  signal: AbortSignal;
  /** Closes the source. It is called once, however the stream ends, and does not reject. */
  close(): Promise<unknown>;
  showResult(result: ExecutionResult): ExecutionResult;
  showError(error: unknown): Error;
}

const DONE = { done: true, value: undefined } as const;

/**
 * A subscription's results, for as long as its client is there and its token holds.
 * Not a generator: one that is waiting would not pass `return()` on until its next value.
 */
export function guardStream(
  nextResult: () => Promise<Step>,
  { caller, signal, close, showResult, showError }: StreamOptions,
): AsyncIterableIterator<ExecutionResult> {
  const over = new AbortController();
  let closed: Promise<unknown> | undefined;
  /** Kept until the client has been told. */
  let lapse: Failure | undefined;
  let interrupt: ((step: Step) => void) | undefined;

  async function release(): Promise<Step> {
    over.abort();
    closed ??= close();
    await closed;
    return DONE;
  }

  if (signal.aborted) void release();
  else signal.addEventListener('abort', release, { signal: over.signal });
  caller.watch(over.signal, (failure) => {
    lapse = failure;
    interrupt?.(DONE);
    void release();
  });

  function pull(): Promise<Step> {
    return new Promise((resolve, reject) => {
      interrupt = resolve;
      nextResult().then(resolve, reject);
    });
  }

  return {
    async next() {
      let step: Step;
      try {
        step = closed ? DONE : await pull();
      } catch (error) {
        if (!closed) {
          await release();
          throw showError(error);
        }
        step = DONE;
      }
      if (lapse) {
        const shown = showError(lapse);
        lapse = undefined;
        throw shown;
      }
      // The client may have given the id of an operation that it ended to another.
      return step.done || closed ? release() : { value: showResult(step.value) };
    },
    return: release,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
