import { Budget } from '../../../model/budget.ts';
import { Failure } from '../../../model/failure.ts';
import { STOCK_WILDCARDS } from '../../../model/wildcards.ts';
import { probeAddress } from '../settings/effective.ts';

// How Artemis picks the settings for an address, in the stock syntax. It differs from how it routes: `a#` means `a.#`, and `*` also stands
// for a part of a word.

const MAX_LENGTH = 1000;
/** Ranking runs on the gateway's one thread, and wildcards can make each match meet every other. */
const MAX_STEPS = 3_000_000;
const TOO_MANY = "Too many of the file's wildcard matches overlap. Compare it in parts.";

function isWildcard(match: string): boolean {
  return /[*#]/.test(match);
}

/** Why the addresses under a match cannot be worked out, or null. */
export function whyNotUnderstood(match: string): string | null {
  if (match.length > MAX_LENGTH) return `The match is longer than ${MAX_LENGTH} characters.`;
  if (match.slice(0, -1).includes('#'))
    return 'The broker refuses a match with the wildcard for any words anywhere but at its end.';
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
  const first = pattern.slice(0, pattern.indexOf('*'));
  const last = pattern.slice(pattern.lastIndexOf('*') + 1);
  if (!word.startsWith(first) || !word.endsWith(last)) return false;
  let end = first.length;
  for (const part of pattern.split('*').slice(1, -1)) {
    const at = word.indexOf(part, end + 1);
    if (at < 0) return false;
    end = at + part.length;
  }
  return word.length - last.length > end;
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

/** The wildcard matches that begin with the same words. */
interface Branch {
  /** Those that have no further word. */
  ending: string[];
  plain: Map<string, Branch>;
  starred: Map<string, Branch>;
}

function newBranch(): Branch {
  return { ending: [], plain: new Map(), starred: new Map() };
}

/** A set of matches, as the broker would rank them. */
export class Matches {
  readonly #exact = new Set<string>();
  readonly #root = newBranch();
  readonly #steps = new Budget(MAX_STEPS, new Failure('LIMIT_EXCEEDED', TOO_MANY, { field: 'xml' }));

  constructor(matches: Iterable<string>) {
    for (const match of new Set(matches)) {
      if (!isWildcard(match)) this.#exact.add(match);
      else if (!whyNotUnderstood(match)) this.#add(match);
    }
  }

  /** Those that apply to the address, the winner first. */
  over(address: string): string[] {
    const wider: string[] = [];
    let branches = [this.#root];
    for (const word of address.split('.')) {
      wider.push(...branches.flatMap(({ ending }) => ending.filter((match) => match.endsWith('#'))));
      branches = branches.flatMap(({ plain, starred }) => {
        this.#steps.spend(1 + starred.size);
        const next = [plain.get(word) ?? []].flat();
        for (const [pattern, branch] of starred) if (fitsWord(pattern, word)) next.push(branch);
        return next;
      });
    }
    wider.push(...branches.flatMap(({ ending }) => ending));
    this.#steps.spend(wider.length * 10);
    wider.sort(byPrecedence);
    return this.#exact.has(address) ? [address, ...wider] : wider;
  }

  /** An address under the match, with as few of the others winning over it there as can be had. */
  probe(match: string): string {
    if (!isWildcard(match)) return match;
    const stem = wordsOf(match).map((word) => word.replaceAll('*', probeAddress('*', STOCK_WILDCARDS)));
    const endings = match.endsWith('#') ? [['#'], ['*'], ...(stem.length > 0 ? [[]] : [])] : [[]];
    let best = { address: match, rank: Number.POSITIVE_INFINITY };
    for (const ending of endings) {
      const address = probeAddress([...stem, ...ending].join('.'), STOCK_WILDCARDS);
      const over = this.over(address);
      const rank = over.filter((other) => other === address || byPrecedence(other, match) <= 0).length;
      if (rank < best.rank) best = { address, rank };
      if (rank === 1) break;
    }
    return best.address;
  }

  #add(match: string): void {
    let branch = this.#root;
    for (const word of wordsOf(match)) {
      const children = word.includes('*') ? branch.starred : branch.plain;
      branch = children.get(word) ?? newBranch();
      children.set(word, branch);
    }
    branch.ending.push(match);
  }
}

/** Whether the broker has no rule for which of two matches over one address wins. */
export function areTied(a: string, b: string): boolean {
  return a !== b && isWildcard(a) && isWildcard(b) && byPrecedence(a, b) === 0;
}
