import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 120_000;

type Finding<Found> = Found | false | undefined;

/** Waits for what is about to happen, and gives what `look` found. */
export async function until<Found>(
  what: string,
  look: () => Finding<Found> | Promise<Finding<Found>>,
  pollMs = 20,
): Promise<Found> {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(pollMs)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Waited in vain until ${what}.`);
}
