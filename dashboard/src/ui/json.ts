const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
/** Deeper levels are not indented further, so the result stays in proportion to the text. */
const MAX_INDENT = 20;

/** Lays JSON out without changing a token: parsing and printing would round 64-bit numbers. Undefined if it is not JSON. */
export function indentJson(text: string): string | undefined {
  try {
    JSON.parse(text);
  } catch {
    return;
  }
  let depth = 0;
  const newline = (): string => `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;
  const parts = (text.match(TOKENS) ?? []).map((token) => {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if (token === '{' || token === '[' || token === ',') return token + newline();
    if (token === '}' || token === ']') return newline() + token;
    return token === ':' ? ': ' : token;
  });
  return parts.join('');
}
