/** Wakes loops early. A wake with nobody waiting is kept for the next wait, so none is missed between two waits. */
export class Alarm {
  #isRung = false;
  readonly #sleepers = new Set<() => void>();

  ring(): void {
    this.#isRung = this.#sleepers.size === 0;
    for (const wake of this.#sleepers) wake();
  }

  /** Resolves on a ring, after the time, or on abort, whichever comes first. */
  async wait(timeoutMs: number, signal?: AbortSignal): Promise<void> {
    const wasRung = this.#isRung;
    this.#isRung = false;
    if (wasRung || signal?.aborted) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        this.#sleepers.delete(wake);
        resolve();
      };
      const delayMs = Math.min(Math.max(timeoutMs, 0), 2 ** 31 - 1);
      const timer = timeoutMs === Number.POSITIVE_INFINITY ? undefined : setTimeout(wake, delayMs);
      signal?.addEventListener('abort', wake);
      this.#sleepers.add(wake);
    });
  }
}

export function pause(durationMs: number, signal?: AbortSignal): Promise<void> {
  return new Alarm().wait(durationMs, signal);
}

/** The work's result, or undefined if it takes longer. The work goes on either way. */
export async function within<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result | undefined> {
  const done = new AbortController();
  try {
    return await Promise.race([work, pause(timeoutMs, done.signal).then(() => undefined)]);
  } finally {
    done.abort();
  }
}

/** A generator that is waiting would not see `return` until its next value, so that also aborts its signal. */
export function stoppable<Value>(
  start: (signal: AbortSignal) => AsyncGenerator<Value, void>,
): AsyncIterableIterator<Value> {
  const stop = new AbortController();
  const values = start(stop.signal);
  const stream: AsyncIterableIterator<Value> = {
    next: () => values.next(),
    return: () => {
      stop.abort();
      return values.return();
    },
    [Symbol.asyncIterator]: () => stream,
  };
  return stream;
}
