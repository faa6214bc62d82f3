import { setImmediate } from 'node:timers/promises';

const TURN_MS = 15;

/** Lets other work run during a long loop. One body can take many milliseconds to decode. */
export class Turn {
  #endsAt = performance.now() + TURN_MS;

  get isOver(): boolean {
    return performance.now() >= this.#endsAt;
  }

  async next(): Promise<void> {
    await setImmediate();
    this.#endsAt = performance.now() + TURN_MS;
  }
}

export async function mapInTurns<Item, Result>(items: readonly Item[], map: (item: Item) => Result): Promise<Result[]> {
  const turn = new Turn();
  const results: Result[] = [];
  for (const item of items) {
    results.push(map(item));
    if (turn.isOver) await turn.next();
  }
  return results;
}
