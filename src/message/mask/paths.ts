import { ANY_ELEMENT, type Step } from '../json-path.ts';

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
  /** What is left inside an array that the path does not mention. A number there names a member, not an element. */
  asMember?: Rest;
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

function restAt(entry: string, step: Step, next: Rest): Rest {
  const rest: Rest = { entry, step, next };
  if (step === ANY_ELEMENT) return rest;
  rest.asMember = rest;
  return isKey(step) ? rest : { ...rest };
}

export class MaskPaths {
  readonly atTop: Rest[] = [];
  readonly #anywhere: Rest[] = [];
  readonly #onMatch: (entry: string) => void;

  constructor(paths: readonly MaskPath[], onMatch: (entry: string) => void) {
    this.#onMatch = onMatch;
    for (const { entry, steps, isAtTop } of paths) {
      const end: Rest = { entry, step: undefined };
      const whole = steps.reduceRight<Rest>((next, step) => restAt(entry, step, next), end);
      (isAtTop ? this.atTop : this.#anywhere).push(whole);
    }
  }

  /** What is left of the paths at a member, or at an element by its number. */
  descend(above: readonly Rest[], key: string | number, isArray: boolean): Rest[] {
    const parts = partsOf(String(key));
    const rests = parts.reduce((before, part, at) => {
      const after = this.#past(before, part, typeof key === 'number');
      const isBeforeArray = at + 1 < parts.length ? !isKey(parts[at + 1]) : isArray;
      // Producers often send one value in place of an array of one.
      if (isKey(part) && !isBeforeArray)
        for (const { step, next } of after) if (next && (step === ANY_ELEMENT || step === '0')) after.add(next);
      return [...after];
    }, above);
    // `[*]` also takes a dotted key as one.
    return [...new Set([...rests, ...above.flatMap(({ step, next }) => (step === ANY_ELEMENT && next) || [])])];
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

  #past(above: readonly Rest[], part: string, isElement: boolean): Set<Rest> {
    const rests = new Set<Rest>();
    for (const rest of above) {
      const { step, next, asMember } = rest;
      if (step === undefined) rests.add(rest);
      else if (asMember && INDEX.test(part)) rests.add(asMember);
      const isTaken = step === ANY_ELEMENT || (step === part && !(isElement && rest === asMember));
      if (next && isTaken) rests.add(next);
    }
    for (const { step, next } of this.#anywhere) if (next && step === part) rests.add(next);
    return rests;
  }

  #matched(rests: readonly Rest[]): boolean {
    for (const { entry } of rests) this.#onMatch(entry);
    return rests.length > 0;
  }
}
