import { Failure } from '../../../model/failure.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES } from '../../../model/input.ts';
import { lineIn } from './xml.ts';

export interface PropertiesFile {
  name: string;
  text: string;
}

/** Starts a word that was in brackets, as in `a(b)` and `a[0]`. The broker looks those up, and creates nothing. */
export const BRACKETED = '\0';

export interface Property {
  /** The words of its key. */
  path: string[];
  /** Null removes what the path names. */
  value: string | null;
  line: string;
}

const MAX_PROPERTIES = 100_000;
const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r', f: '\f' };
/** Stands for a masked value, which only the broker can read. */
const MASKED = `\${ENC}`;

function tooLarge(message: string): Failure {
  return new Failure('LIMIT_EXCEEDED', message, { field: 'properties' });
}

function unescaped(text: string, line: string): string {
  return text.replace(/\\(u[\da-fA-F]{4}|.)/gs, (_, code: string) => {
    if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    if (code !== 'u') return ESCAPES[code] ?? code;
    const message = `The properties cannot be read at line ${line}: \`\\u\` needs four hexadecimal digits. Write a backslash as \`\\\\\`.`;
    throw new Failure('INVALID_INPUT', message, { field: 'properties' });
  });
}

function endsInEscape(text: string): boolean {
  let start = text.length;
  while (text[start - 1] === '\\') start--;
  return (text.length - start) % 2 === 1;
}

/** As `java.util.Properties` reads them. A key that is repeated has its first place and its last value. */
export function pairsIn({ name, text }: PropertiesFile): Map<string, { value: string; line: string }> {
  const pairs = new Map<string, { value: string; line: string }>();
  const lines = text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
  const at = (index: number): string => (lines[index] ?? '').replace(/^[ \t\f]+/, '');
  for (let index = 0; index < lines.length; index++) {
    if (/^(?:[#!]|$)/.test(at(index))) continue;
    const line = lineIn(name, index + 1);
    let whole = '';
    while (endsInEscape(at(index))) whole += at(index++).slice(0, -1);
    whole += at(index);
    let end = 0;
    while (end < whole.length && !'=: \t\f'.includes(whole.charAt(end))) end += whole[end] === '\\' ? 2 : 1;
    const value = whole.slice(end).replace(/^[ \t\f]*[=:]?[ \t\f]*/, '');
    pairs.set(unescaped(whole.slice(0, end), line), { value: unescaped(value, line), line });
    if (pairs.size > MAX_PROPERTIES) throw tooLarge('There are more than 100,000 properties.');
  }
  return pairs;
}

/** No key that is compared has more words than this. */
const MAX_WORDS = 6;

/** A dot ends a word, except between quotes, in brackets and in a placeholder. */
function wordsOf(key: string, quote: string): string[] {
  const words: string[] = [];
  let rest = key;
  while (rest && words.length < MAX_WORDS) {
    const close = quote && rest.startsWith(quote) ? rest.indexOf(quote, quote.length) : -1;
    const plain = /^(?:[([][^)\]]*[)\]]?|(?:\$\{[^}]*\}?|[^.([]){0,2000})/.exec(rest)?.[0] ?? '';
    words.push(close < 0 ? plain.replace(/^[([](.*).$/s, `${BRACKETED}$1`) : rest.slice(quote.length, close));
    rest = rest.slice(close < 0 ? plain.length : close + quote.length).replace(/^\./, '');
  }
  return words;
}

/** In the order in which the broker applies them. */
export function readProperties(files: readonly PropertiesFile[]): Property[] {
  if (files.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0) > MAX_FILE_BYTES)
    throw tooLarge(FILE_TOO_LARGE);
  const properties = files.flatMap((file) => {
    if (/^\s*\{/.test(file.text))
      throw new Failure('INVALID_INPUT', `${file.name}: Properties in JSON are not read.`, { field: 'properties' });
    const pairs = pairsIn(file);
    const quote = pairs.get('key.surround')?.value ?? '"';
    const removal = pairs.get('remove.value')?.value ?? '-';
    return [...pairs].map(([key, { value, line }]) => ({
      path: wordsOf(key, quote),
      value: value === removal ? null : /^ENC\(.*\)$/s.test(value) ? MASKED : value,
      line,
    }));
  });
  if (properties.length > MAX_PROPERTIES) throw tooLarge('There are more than 100,000 properties.');
  return properties;
}
