import { setTimeout as delay } from 'node:timers/promises';

/** Longer than any timeout that a recovery may have to wait for: a broker drops a silent client after a minute. */
const PATIENCE_MS = 120_000;

/** Repeats an assertion until it holds. */
export async function until<Result>(what: string, assertion: () => Result | Promise<Result>, patienceMs = PATIENCE_MS) {
  for (const deadline = Date.now() + patienceMs; ; await delay(100)) {
    try {
      return await assertion();
    } catch (error) {
      if (Date.now() > deadline) throw new Error(`Waited ${patienceMs / 1000} s for ${what}: ${error.message}`);
    }
  }
}
