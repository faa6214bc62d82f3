import { probeAddress } from '../effective.ts';

// How Artemis picks the settings for an address. It differs from how it routes: `a#` means `a.#`, and `*` also stands
// for a part of a word.

function isWildcard(match: string): boolean {
  return /[*#]/.test(match);
}

/** Why the addresses under a match cannot be worked out, or null. */
export function whyNotUnderstood(match: string): string | null {
  if (match.slice(0, -1).includes('#')) return 'The broker refuses a match with `#` anywhere but at its end.';
  return isWildcard(match) && /[\\()[\]{}+?^|]/.test(match)
    ? 'The broker reads parts of this match as a regular expression.'
    : null;
}

/** The words that an address must have; under a final `#` it may have more. */
function wordsOf(match: string): string[] {
  return match === '#' ? [] : match.replace(/\.?#$/, '').split('.');
}

/** Each `*` takes at least one character. */
function fitsWord(pattern: string, word: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return word === pattern;
  if (!word.startsWith(first)) return false;
  let end = first.length;
  for (const part of rest) {
    const at = word.indexOf(part, end + 1);
    if (at < 0) return false;
    end = at + part.length;
  }
  return word.length - last.length > end && word.endsWith(last);
}

function covers(match: string, address: readonly string[]): boolean {
  const words = wordsOf(match);
  const fitsCount = match.endsWith('#') ? address.length >= words.length : address.length === words.length;
  return fitsCount && words.every((word, index) => fitsWord(word, address[index] as string));
}

/** Negative if `a` wins. Among matches with `#` only the length counts; among the others, the first `*` loses. */
function byPrecedence(a: string, b: string): number {
  if (a.endsWith('#') !== b.endsWith('#')) return a.endsWith('#') ? 1 : -1;
  if (a.endsWith('#')) return b.length - a.length;
  const others = b.split('.');
  for (const [index, word] of a.split('.').entries()) {
    if ((word === '*') !== (others[index] === '*')) return word === '*' ? 1 : -1;
  }
  return a.length - b.length;
}

/** A set of matches, as the broker would rank them. */
export class Matches {
  readonly #exact = new Set<string>();
  /** By their first word if it is plain, or else under `*`. */
  readonly #wildcards = new Map<string, string[]>();

  constructor(matches: Iterable<string>) {
    for (const match of new Set(matches)) {
      if (!isWildcard(match)) this.#exact.add(match);
      else if (!whyNotUnderstood(match)) {
        const [first = '*'] = wordsOf(match);
        const key = first.includes('*') ? '*' : first;
        this.#wildcards
          .set(key, this.#wildcards.get(key) ?? [])
          .get(key)
          ?.push(match);
      }
    }
  }

  /** Those that apply to the address, the winner first. */
  over(address: string): string[] {
    const words = address.split('.');
    const candidates = [...new Set([words[0] as string, '*'])].flatMap((key) => this.#wildcards.get(key) ?? []);
    const wider = candidates.filter((match) => covers(match, words)).sort(byPrecedence);
    return this.#exact.has(address) ? [address, ...wider] : wider;
  }

  /** An address under the match, with as few of the others winning over it there as can be had. */
  probe(match: string): string {
    if (!isWildcard(match)) return match;
    const stem = wordsOf(match).map((word) => word.replaceAll('*', probeAddress('*')));
    const endings = match.endsWith('#') ? [['#'], ['*'], ...(stem.length > 0 ? [[]] : [])] : [[]];
    let best = { address: match, rank: Number.POSITIVE_INFINITY };
    for (const ending of endings) {
      const address = probeAddress([...stem, ...ending].join('.'));
      const over = this.over(address);
      const rank = over.filter((other) => other === address || byPrecedence(other, match) <= 0).length;
      if (rank < best.rank) best = { address, rank };
      if (rank === 1) break;
    }
    return best.address;
  }
}

/** Whether the broker has no rule for which of two matches over one address wins. */
export function areTied(a: string, b: string): boolean {
  return a !== b && isWildcard(a) && isWildcard(b) && byPrecedence(a, b) === 0;
}
