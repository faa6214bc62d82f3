/** Artemis's default wildcards: words are split by `.`, `*` is one word and `#` is any number of them. */
export function matchesAddress(pattern: string, address: string): boolean {
  const words = address.split('.');
  // reached[n]: the pattern so far can consume exactly the first n words.
  let reached = [true, ...words.map(() => false)];
  for (const part of pattern.split('.')) {
    const before = reached;
    const first = before.indexOf(true);
    if (first < 0) return false;
    reached = before.map((_, count) =>
      part === '#' ? count >= first : before[count - 1] === true && (part === '*' || part === words[count - 1]),
    );
  }
  return reached[words.length] === true;
}
