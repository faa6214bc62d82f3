/** The characters with which a broker writes patterns of addresses. */
export interface Wildcards {
  delimiter: string;
  singleWord: string;
  anyWords: string;
}

export const STOCK_WILDCARDS: Wildcards = { delimiter: '.', singleWord: '*', anyWords: '#' };

function charactersOf({ delimiter, singleWord, anyWords }: Wildcards): string[] {
  return [delimiter, singleWord, anyWords];
}

export function isSameSyntax(a: Wildcards, b: Wildcards): boolean {
  return a.delimiter === b.delimiter && a.singleWord === b.singleWord && a.anyWords === b.anyWords;
}

/** Characters trade places, so no two texts become one, and the reverse call gives the text back. */
function respelt(text: string, from: Wildcards, to: Wildcards): string {
  if (isSameSyntax(from, to)) return text;
  const [ours, theirs] = [charactersOf(from), charactersOf(to)];
  const before = [...ours, ...theirs.filter((each) => !ours.includes(each))];
  const after = [...theirs, ...ours.filter((each) => !theirs.includes(each))];
  return text.replace(/./gs, (character) => after[before.indexOf(character)] ?? character);
}

/** An address or pattern as a stock broker would spell it, so that one set of rules serves every syntax. */
export function toStock(text: string, wildcards: Wildcards): string {
  return respelt(text, wildcards, STOCK_WILDCARDS);
}

export function fromStock(text: string, wildcards: Wildcards): string {
  return respelt(text, STOCK_WILDCARDS, wildcards);
}

export function hasWildcard(text: string, { singleWord, anyWords }: Wildcards): boolean {
  return text.includes(singleWord) || text.includes(anyWords);
}

export function describeWildcards({ delimiter, singleWord, anyWords }: Wildcards): string {
  return `\`${delimiter}\` between words, \`${singleWord}\` for one word and \`${anyWords}\` for any number`;
}
