import { Failure } from '../model/failure.ts';
import { checkText, invalid, type Maybe } from '../model/input.ts';
import { checkedText } from './filter/filter.ts';

/** A spec's list of header names or paths: each in its one spelling, once, and sorted. */
export function namesFrom(
  field: string,
  given: Maybe<readonly string[]>,
  most: number,
  spell: (text: string, field: string) => string,
): string[] {
  if (given && given.length > most)
    throw new Failure('LIMIT_EXCEEDED', `\`${field}\` may have ${most} entries at most.`, { field });
  const spelled = (given ?? []).map((text, index) => {
    const place = `${field}.${index}`;
    checkText(place, text);
    return spell(checkedText(text, place), place);
  });
  return [...new Set(spelled)].sort();
}

/** A name that looks as if it matched something, and would not, is refused. */
export function headerName(name: string, field: string): string {
  if (name === '' || name !== name.trim()) throw invalid(field, 'must not be empty, nor have a space at either end');
  if (name.includes('*')) throw invalid(field, 'must be a whole name: there are no wildcards');
  return name.toLowerCase();
}
