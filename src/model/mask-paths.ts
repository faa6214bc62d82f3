import { ANY_ELEMENT, type Step } from './json-path.ts';

// A mask's path hides its value wherever its keys follow one another. A walk through a body carries, for each value,
// what is left of every path that has begun above it; any path can also begin at any key.

export interface MaskPath {
  /** The mask's entry, in words. */
  entry: string;
  steps: Step[];
  /** It has no key, as `[1]` has none, and so begins only at the top of a body. */
  isAtTop: boolean;
}

/** What is left of a path. */
export interface Rest {
  entry: string;
  /** Undefined at the end. */
  step: Step | undefined;
  next?: Rest;
}

const INDEX = /^\d+$/;
const SEPARATOR = /[.[\]]/;

/** Through upper case first, so that ß is ss and ς is σ. */
function foldCase(text: string): string {
  return text.toUpperCase().toLowerCase();
}

/** `Cards[0].number` is three keys. */
function partsOf(key: string): string[] {
  const folded = foldCase(key);
  const parts = SEPARATOR.test(folded) ? folded.split(SEPARATOR).filter(Boolean) : [];
  return parts.length > 0 ? parts : [folded];
}

function isKey(step: Step | undefined): step is string {
  return typeof step === 'string' && !INDEX.test(step);
}

/** A `[*]` before the first key says nothing, since a path begins anywhere. */
export function bodyPath(entry: string, written: readonly Step[]): MaskPath {
  const steps = written.flatMap((step): Step[] => (step === ANY_ELEMENT ? [step] : partsOf(step)));
  const isAtTop = !steps.some(isKey);
  return { entry, isAtTop, steps: isAtTop ? steps : steps.slice(steps.findIndex((step) => step !== ANY_ELEMENT)) };
}

export function headerPath(entry: string, name: string): MaskPath {
  return { entry, isAtTop: false, steps: partsOf(name) };
}

function keysOf(rest: Rest | undefined): string[] {
  return rest ? [...(isKey(rest.step) ? [rest.step] : []), ...keysOf(rest.next)] : [];
}

export class MaskPaths {
  readonly atTop: Rest[] = [];
  readonly #anywhere: Rest[] = [];
  readonly #onMatch: (entry: string) => void;

  constructor(paths: readonly MaskPath[], onMatch: (entry: string) => void) {
    this.#onMatch = onMatch;
    for (const { entry, steps, isAtTop } of paths) {
      const end: Rest = { entry, step: undefined };
      const whole = steps.reduceRight<Rest>((next, step) => ({ entry, step, next }), end);
      (isAtTop ? this.atTop : this.#anywhere).push(whole);
    }
  }

  /** What is left of the paths at a member or an element. */
  descend(above: readonly Rest[], key: string, isArray: boolean): Rest[] {
    const parts = partsOf(key);
    let rests = above;
    for (const part of parts) rests = this.#past(rests, part);
    // `[*]` also takes a dotted key as one.
    const all = new Set([...rests, ...above.flatMap(({ step, next }) => (step === ANY_ELEMENT && next) || [])]);
    if (isArray || !parts.some(isKey)) return [...all];
    // Producers often send one value in place of an array of one.
    for (const { step, next } of all) if (next && (step === ANY_ELEMENT || step === '0')) all.add(next);
    return [...all];
  }

  /** Whether a path ends here. */
  hides(rests: readonly Rest[]): boolean {
    return this.#matched(rests.filter(({ step }) => step === undefined));
  }

  /** Whether a path leads into a value that cannot be read. */
  leadsInto(rests: readonly Rest[]): boolean {
    return this.#matched(rests);
  }

  /** Whether text that cannot be parsed has all the keys that are left of some path. */
  isNamedIn(text: string, rests: readonly Rest[]): boolean {
    const folded = foldCase(text);
    const isNamed = (rest: Rest): boolean => keysOf(rest).every((key) => folded.includes(key));
    return this.#matched([...rests, ...this.#anywhere].filter(isNamed));
  }

  #past(above: readonly Rest[], part: string): Rest[] {
    const isIndex = INDEX.test(part);
    const rests = new Set(above.filter(({ step }) => step === undefined || (isIndex && isKey(step))));
    for (const { step, next } of above) if (next && (step === part || step === ANY_ELEMENT)) rests.add(next);
    for (const { step, next } of this.#anywhere) if (next && step === part) rests.add(next);
    return [...rests];
  }

  #matched(rests: readonly Rest[]): boolean {
    for (const { entry } of rests) this.#onMatch(entry);
    return rests.length > 0;
  }
}
