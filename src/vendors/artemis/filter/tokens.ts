export interface Token {
  /** A keyword in upper case, an operator, or one of `string`, `name`, `integer`, `float` and `end`. */
  kind: string;
  text: string;
  offset: number;
}

/** Why a filter is refused. The message gives the cause and the remedy. */
export class FilterProblem extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

const KEYWORD = /^(?:NOT|AND|OR|BETWEEN|LIKE|ESCAPE|IN|IS|TRUE|FALSE|NULL|XPATH|XQUERY)$/i;

/** The broker takes the longest match; in this order that is also the first. */
const RULES: [kind: string, pattern: RegExp][] = [
  ['blank', /[ \t\n\r\f]+|--[^\n\r]*[\n\r]|\/\*.*?\*\//sy],
  ['string', /'(?:[^']|'')*'(?!')/y],
  ['name', /"(?:[^"]|"")*"(?!")|[A-Za-z_$][\w$]*/y],
  ['float', /(?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y],
  ['integer', /0[xX][\da-fA-F]+|0[0-7]*|[1-9]\d*[lL]?/y],
  ['operator', /<>|<=|>=|=(?!=)|-(?!-)|\/(?!\*)|[<>+*%(),]/y],
];

const MISTAKES: [pattern: RegExp, problem: string][] = [
  [/^'/, "this string is never closed. End it with ', and write '' for a quote inside it."],
  [/^"/, 'this quoted name is never closed. End it with ", and write "" for a quote inside it.'],
  [/^\/\*/, 'this comment is never closed. End it with */.'],
  [/^--/, 'the broker reads -- on the last line as two minus signs. Write a comment as /* … */, or two signs as - -.'],
  [/^==/, '== is not an operator. Write =.'],
  [/^!=/, '!= is not an operator. Write <>.'],
  [/^!/, '! is not an operator. Write NOT (…).'],
  [/^&/, '& is not an operator. Write AND.'],
  [/^\|/, '| is not an operator. Write OR.'],
  [/^[‘’“”`]/, "this kind of quote means nothing to the broker. Put text in straight single quotes: 'EU'."],
];

const PREFIX_REMEDIES: Record<string, string> = {
  hyphenated_props: 'Remove it, and put such names in double quotes: "order-type" = \'new\'.',
  convert_string_expressions: "Remove it, and compare a text header with text: amount = '5'.",
  no_hyphenated_props: 'Remove it: it is the default.',
  no_convert_string_expressions: 'Remove it: it is the default.',
};

/** Splits a filter as the broker does, without blanks and comments. The last token is `end`. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; offset < text.length; ) {
    const token = tokenAt(text, offset);
    offset += token.text.length;
    if (text[offset] === ':' && Object.hasOwn(PREFIX_REMEDIES, token.text)) {
      const cause = `${token.text}: works only at the very start of a filter, where the tap puts conditions of its own.`;
      throw new FilterProblem(token.offset, `${cause} ${PREFIX_REMEDIES[token.text]}`);
    }
    if (token.kind !== 'blank') tokens.push(token);
  }
  tokens.push({ kind: 'end', text: '', offset: text.length });
  return tokens;
}

function tokenAt(source: string, offset: number): Token {
  for (const [kind, pattern] of RULES) {
    pattern.lastIndex = offset;
    const text = pattern.exec(source)?.[0];
    if (text === undefined) continue;
    const isOwnKind = kind === 'operator' || (kind === 'name' && KEYWORD.test(text));
    return { kind: isOwnKind ? text.toUpperCase() : kind, text, offset };
  }
  const rest = source.slice(offset);
  const problem =
    MISTAKES.find(([pattern]) => pattern.test(rest))?.[1] ??
    `${showCharacter(rest)} is not allowed here. Put text in single quotes, and a header name with it in double quotes.`;
  throw new FilterProblem(offset, problem);
}

function showCharacter(text: string): string {
  const point = text.codePointAt(0) ?? 0;
  const character = String.fromCodePoint(point);
  if (/[\p{L}\p{N}\p{P}\p{S}]/u.test(character)) return `the character ${character}`;
  return `the character U+${point.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** The value of a `string` token. */
export function stringValue({ text }: Token): string {
  return text.slice(1, -1).replaceAll("''", "'");
}
