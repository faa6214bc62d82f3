import { FilterProblem, stringValue, type Token } from './tokens.ts';

/**
 * The broker turns each % into a backtracking `.*?`. With k of them before the pattern's end, a header of n
 * characters can cost n^k steps on the producer's thread, so only one is allowed. A final % never backtracks.
 */
export function checkLike(patternToken: Token, escapeToken: Token | undefined): void {
  const escapeCharacter = escapeToken && stringValue(escapeToken);
  // The broker spells an escaped character as \xNN, which is wrong for those with fewer or more digits.
  if (escapeToken && !/^[ -~]$/.test(stringValue(escapeToken))) {
    throw new FilterProblem(escapeToken.offset, "ESCAPE takes one printable ASCII character. Write ESCAPE '!'.");
  }
  const pattern = stringValue(patternToken);
  let wildcards = 0;
  for (let at = 0; at < pattern.length - 1; at++) {
    const next = pattern[at + 1];
    if (pattern[at] === escapeCharacter && (next === '%' || next === '_' || next === escapeCharacter)) at++;
    else if (pattern[at] === '%') wildcards++;
  }
  if (wildcards > 1) {
    throw new FilterProblem(
      patternToken.offset,
      'this pattern can hold up producers, because the broker tries every way to place its % signs. ' +
        "Use one %, and at most another at the very end; join patterns with AND: a LIKE '%x%' AND a LIKE '%y%'.",
    );
  }
}
