const NAMED = 5;

/** The first few, quoted. */
export function someOf(names: readonly string[]): string {
  const quoted = names.slice(0, NAMED).map((name) => JSON.stringify(name));
  return quoted.join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '');
}
