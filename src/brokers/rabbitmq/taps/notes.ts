/** What the reconciler's side and the drains tell each other, because the broker keeps no trace of it. */
export class Notes {
  /** By queue name: the routes that were bound since its drain last stored an audit. */
  readonly #bound = new Map<string, Set<string>>();
  /** By tap id: the births of queues that its drain has emptied and left for a later one. */
  readonly #emptied = new Map<string, readonly string[]>();

  noteBound(queue: string, route: string): void {
    this.#bound.set(queue, (this.#bound.get(queue) ?? new Set<string>()).add(route));
  }

  bound(queue: string): string[] {
    return [...(this.#bound.get(queue) ?? [])];
  }

  forgetBound(queue: string, routes: readonly string[] = this.bound(queue)): void {
    const noted = this.#bound.get(queue);
    for (const route of routes) noted?.delete(route);
    if (noted?.size === 0) this.#bound.delete(queue);
  }

  noteEmptied(tapId: string, births: readonly string[]): void {
    if (births.length > 0) this.#emptied.set(tapId, births);
    else this.#emptied.delete(tapId);
  }

  isEmptied(tapId: string, birth: string): boolean {
    return this.#emptied.get(tapId)?.includes(birth) ?? false;
  }
}
