/** A comment, CDATA, an instruction, a doctype, a tag, or text. */
const TOKEN =
  /<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!DOCTYPE[^>[]*(?:\[.*?\]\s*)?>|<[^\s!?<>"'][^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*)*>|[^<]+/gsy;
const BLANK = /^[ \t\r\n]*$/;
/** Deeper levels are not indented further, so the result stays in proportion to the text. */
const MAX_INDENT = 20;

interface Opened {
  name: string;
  /** Where it starts, in the text and in the lines. */
  offset: number;
  line: number;
  /** White space in it is content, so it stays as it was written. */
  isText: boolean;
}

/** Lays XML out, changing only the white space between elements. Undefined unless its tags pair up. */
export function indentXml(text: string): string | undefined {
  const lines: string[] = [];
  const open: Opened[] = [];
  const add = (line: string): number => lines.push('  '.repeat(Math.min(open.length, MAX_INDENT)) + line);
  let [end, roots] = [0, 0];
  for (const { 0: token, index: offset } of text.matchAll(TOKEN)) {
    end = offset + token.length;
    const parent = open.at(-1);
    const [, slash, name] = /^<(\/?)([^\s!?/>]+)/.exec(token) ?? [];
    if (BLANK.test(token)) continue;
    if (!token.startsWith('<') || token.startsWith('<![')) {
      if (!parent) return;
      parent.isText = true;
    } else if (slash) {
      if (!parent || parent.name !== name) return;
      open.pop();
      const isWhole = parent.isText || lines.length === parent.line + 1;
      if (isWhole) lines.length = parent.line;
      add(isWhole ? text.slice(parent.offset, end) : token);
    } else {
      const line = add(token) - 1;
      if (name && !parent) roots++;
      if (name && !token.endsWith('/>'))
        open.push({ name, offset, line, isText: /\sxml:space\s*=\s*.preserve/.test(token) });
    }
  }
  return end === text.length && open.length === 0 && roots === 1 ? lines.join('\n') : undefined;
}
