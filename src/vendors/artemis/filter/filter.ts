import { FilterGrammar } from './grammar.ts';
import { FilterProblem, type Token, tokenize } from './tokens.ts';

export const MAX_FILTER_LENGTH = 4096;

/**
 * Checks a user's filter for a divert, which the broker evaluates on the producer's thread.
 * The returned `filter` has the same tokens without comments, and is one whole condition: it is safe in `… AND (filter)`.
 */
export function checkFilter(text: string): { filter: string } | { problem: string } {
  const source = text.replace(/^\uFEFF/, '');
  try {
    if (source.length > MAX_FILTER_LENGTH) {
      const problem = `a filter may have at most ${MAX_FILTER_LENGTH} characters. Shorten it, with IN or LIKE for example.`;
      throw new FilterProblem(MAX_FILTER_LENGTH, problem);
    }
    const halfCharacter = source.search(/\p{Surrogate}/u);
    if (halfCharacter >= 0) {
      throw new FilterProblem(halfCharacter, 'half a surrogate pair cannot be sent to the broker. Remove it.');
    }
    const tokens = tokenize(source);
    if (tokens.length === 1) throw new FilterProblem(0, 'the filter is empty. Leave it out to take every message.');
    new FilterGrammar(tokens).check();
    return { filter: spell(tokens.slice(0, -1)) };
  } catch (error) {
    if (!(error instanceof FilterProblem)) throw error;
    return { problem: `At ${position(source, error.offset)}: ${error.message}` };
  }
}

/** One space stands for whatever lay between two tokens, so that no two of them can fuse. */
function spell(tokens: Token[]): string {
  let filter = '';
  let end = tokens[0]?.offset;
  for (const { text, offset } of tokens) {
    filter += offset === end ? text : ` ${text}`;
    end = offset + text.length;
  }
  return filter;
}

function position(source: string, offset: number): string {
  const lines = source.slice(0, offset).split(/\r\n|\r|\n/);
  const character = `character ${[...(lines.at(-1) ?? '')].length + 1}`;
  return lines.length > 1 ? `line ${lines.length}, ${character}` : character;
}
