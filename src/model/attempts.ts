import { pause } from './waiting.ts';

const RETRY_MS = 1000;

/** Works through the items in order. One that fails holds up no other; the failures are thrown at the end. */
export async function attemptEach<Item>(items: Iterable<Item>, work: (item: Item) => Promise<unknown>): Promise<void> {
  const failures: unknown[] = [];
  for (const item of items) await work(item).catch((error: unknown) => failures.push(error));
  if (failures.length > 1) throw new AggregateError(failures, `${failures.length} failures`);
  if (failures.length > 0) throw failures[0];
}

/** Repeats `save` until it works. Once the signal is aborted it has one last try. Never rejects. */
export async function untilSaved(
  save: () => Promise<void>,
  onFailure: (error: unknown) => void,
  signal: AbortSignal,
): Promise<void> {
  for (let isLast = false; !isLast; await pause(RETRY_MS, signal)) {
    isLast = signal.aborted;
    try {
      return await save();
    } catch (error) {
      onFailure(error);
    }
  }
}
