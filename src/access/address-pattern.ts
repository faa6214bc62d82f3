import { STOCK_WILDCARDS, toStock, type Wildcards } from '../model/wildcards.ts';

function matchesWords(pattern: string, words: readonly string[], isOneWord: (word: string) => boolean): boolean {
  // reached[n]: the pattern so far can consume exactly the first n words.
  let reached = [true, ...words.map(() => false)];
  for (const part of pattern.split('.')) {
    const before = reached;
    const first = before.indexOf(true);
    if (first < 0) return false;
    const takes = (word: string): boolean => (part === '*' ? isOneWord(word) : part === word);
    reached = before.map((_, count) =>
      part === '#' ? count >= first : before[count - 1] === true && takes(words[count - 1] as string),
    );
  }
  return reached[words.length] === true;
}

/** In the stock syntax, words are split by `.`, `*` is one word and `#` is any number of them. */
export function matchesAddress(pattern: string, address: string, wildcards: Wildcards = STOCK_WILDCARDS): boolean {
  return matchesWords(toStock(pattern, wildcards), toStock(address, wildcards).split('.'), () => true);
}

/** True only if `outer` matches all that `inner` does. It compares word by word, so `*.#` is not seen to hold `#.a`. */
export function containsPattern(outer: string, inner: string, wildcards: Wildcards = STOCK_WILDCARDS): boolean {
  return matchesWords(toStock(outer, wildcards), toStock(inner, wildcards).split('.'), (word) => !word.includes('#'));
}
