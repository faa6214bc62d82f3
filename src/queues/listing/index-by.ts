/** Finds the things that have a key. */
export function indexBy<Thing>(
  things: readonly Thing[],
  keysOf: (thing: Thing) => readonly string[],
): (key: string) => Thing[] {
  const index = new Map<string, Thing[]>();
  for (const thing of things) {
    for (const key of new Set(keysOf(thing))) {
      const found = index.get(key);
      if (found) found.push(thing);
      else index.set(key, [thing]);
    }
  }
  return (key) => index.get(key) ?? [];
}
