/** How often each of the table's keys occurs, zeros included, in the table's order. */
export function countBy<Key extends string>(table: Record<Key, string>, keys: readonly Key[]): Record<Key, number> {
  const counts = Object.fromEntries(Object.keys(table).map((key) => [key, 0])) as Record<Key, number>;
  for (const key of keys) counts[key]++;
  return counts;
}

/** Such as `create=2 unchanged=14`. */
export function spellCounts(counts: Record<string, number>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([key, count]) => `${key.toLowerCase()}=${count}`).join(' ') || 'no objects';
}
