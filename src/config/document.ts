import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
} from 'yaml';
import type { Path, Problem } from './problems.ts';

const NOT_UTF8 = 'this is not UTF-8. Save the file as UTF-8.';
const QUOTE = 'Put a value that starts with punctuation, or has ": " in it, in quotes.';

/** The parser's own messages quote the text at fault, which may be a secret. */
const SYNTAX_MESSAGES: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash inside double quotes must be doubled.',
  BAD_INDENT: 'the indentation does not fit the lines before, or a bracket is not closed.',
  BLOCK_AS_IMPLICIT_KEY: `expected one key and its value. Check the indentation of this line and the next. ${QUOTE}`,
  DUPLICATE_KEY: 'this key is already set in the same mapping.',
  MISSING_CHAR: 'a closing quote or bracket, a comma, a dash or a colon and its space is missing.',
  MULTILINE_IMPLICIT_KEY: 'expected "key: value", with a space after the colon.',
  MULTIPLE_DOCS: 'expected one YAML document, and here starts another.',
  TAB_AS_INDENT: 'YAML is indented with spaces, not tabs.',
};

/** What pasting brings along. The parser stumbles over it somewhere else, or for another reason. */
const PASTED_TEXT: [RegExp, string][] = [
  [/^ *\u00A0|^[ -]*\w+:?\u00A0/m, 'this line has a no-break space where a plain space belongs.'],
  [/^```/m, 'remove the Markdown fence (```).'],
  [/^[ \t]*\/[/*]/m, 'a comment starts with #, also in JSON.'],
];

/**
 * An unquoted `${NAME}` would end a `{ … }` mapping at its brace. So the parser gets two Unicode noncharacters in
 * place of those braces, which keeps every position, and the values get their braces back.
 */
const REFERENCE = /\$\{(\w+)\}/g;
const HIDDEN_REFERENCE = /\$\uFDD0(\w+)\uFDD1/g;

export type ConfigDocument =
  { problems: Problem[] } | { value: unknown; lineOf(path: Path): number; isQuoted(path: Path): boolean };

/** Reads YAML, and so JSON. Every scalar stays text: as a number, a password such as 0123 would lose its spelling. */
export function readDocument(bytes: Buffer): ConfigDocument {
  const lines = new LineCounter();
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, '\n').replace(REFERENCE, '$$\uFDD0$1\uFDD1');
  if (text.includes('\0')) return { problems: [{ path: [], line: 1, message: NOT_UTF8 }] };
  const document = parseDocument(text, { schema: 'failsafe', merge: true, lineCounter: lines, logLevel: 'error' });
  const lineAt = (offset = 0): number => Math.max(1, lines.linePos(offset).line);

  const problems: Problem[] = [];
  const complain = (offset: number | undefined, message = `this is not valid YAML or JSON. ${QUOTE}`): void => {
    const line = lineAt(offset);
    if (!problems.some((problem) => problem.line === line)) problems.push({ path: [], line, message });
  };
  for (const [pattern, message] of document.errors.length > 0 ? PASTED_TEXT : []) {
    const offset = text.search(pattern);
    if (offset >= 0) complain(offset, message);
  }
  for (const { code, pos } of [...document.errors, ...document.warnings]) complain(pos[0], SYNTAX_MESSAGES[code]);

  visit(document, {
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      if (target && !ancestors.includes(target)) return;
      complain(alias.range?.[0], `an alias (*) needs an anchor (&) that ends before it. ${QUOTE}`);
    },
    Scalar(role, scalar) {
      if (typeof scalar.value !== 'string') return;
      if (scalar.value.includes('\uFFFD')) complain(scalar.range?.[0], NOT_UTF8);
      const isNull = role !== 'key' && scalar.type === 'PLAIN' && /^(|~|null|Null|NULL)$/.test(scalar.value);
      scalar.value = isNull ? null : scalar.value.replace(HIDDEN_REFERENCE, '$${$1}');
    },
  });
  if (problems.length > 0) return { problems };

  try {
    return {
      value: document.toJS(),
      lineOf: (path) => lineAt(locate(document, path).offset),
      isQuoted(path) {
        const { node } = locate(document, path);
        return isScalar(node) && node.type !== 'PLAIN';
      },
    };
  } catch {
    return {
      problems: [{ path: [], message: 'an alias (*) is used too often, or a merge (<<) is not of a mapping.' }],
    };
  }
}

/** The key of a mapping, be it its own or one that it merges. */
function pairIn(document: Document, given: unknown, key: PropertyKey): Pair | undefined {
  const node = isAlias(given) ? given.resolve(document) : given;
  if (!isMap(node)) return undefined;
  const own = node.items.find((item) => isScalar(item.key) && item.key.value === key);
  const merged = node.items
    .filter((item) => isScalar(item.key) && item.key.source === '<<')
    .flatMap(({ value }) => (isSeq(value) ? value.items : value));
  return own ?? merged.map((each) => pairIn(document, each, key)).find(Boolean);
}

/** The value at the path, and where its key or entry starts. When it is missing, those of the nearest one around it. */
function locate(document: Document, path: Path): { node: unknown; offset: number | undefined } {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = pairIn(document, node, key);
    const start = isSeq(node) && typeof key === 'number' ? node.items[key] : pair?.key;
    if (!isNode(start)) break;
    offset = start.range?.[0];
    node = pair ? pair.value : start;
  }
  return { node: isAlias(node) ? node.resolve(document) : node, offset };
}
